#pragma once

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <initializer_list>

#include "errors.hpp"

namespace cukiln::python {

/// Reads keyword arguments, or a dict of options, into the fields of a struct. None is the default.
class Keywords {
 public:
  /// `owner` completes "an option of ...".
  Keywords(nb::handle given, const char* owner) : owner_(owner) {
    if (!nb::isinstance<nb::dict>(given))
      throw nb::type_error(("the options of " + owner_ + " must be a dict").c_str());
    given_ = nb::borrow<nb::dict>(given);
  }

  /// Null if it is left out.
  nb::handle take(const char* name) {
    known_.emplace_back(name);
    const nb::handle value = PyDict_GetItemString(given_.ptr(), name);
    return value.is_valid() && value.is_none() ? nb::handle() : value;
  }

  template <class T>
  Keywords& read(const char* name, T& field) {
    if (const auto value = take(name); value && !nb::try_cast(value, field))
      fail_value(name, value);
    return *this;
  }

  Keywords& read_path(const char* name, std::string& field) {
    std::filesystem::path path = field;
    read(name, path);
    field = path;
    return *this;
  }

  Keywords& read_paths(const char* name, std::vector<std::string>& field) {
    std::vector<std::filesystem::path> paths;
    read(name, paths);
    field.assign(paths.begin(), paths.end());
    return *this;
  }

  /// `words` are in the order of the enumeration.
  template <class Enum>
  Keywords& read_word(const char* name, Enum& field,
                      std::initializer_list<std::string_view> words) {
    std::optional<std::string> word;
    if (read(name, word); !word) return *this;
    const auto* found = std::find(words.begin(), words.end(), *word);
    if (found == words.end()) {
      std::string all;
      for (const auto choice : words) (all += all.empty() ? "" : ", ") += choice;
      refuse("invalid-option", std::string(name) + " is '" + *word + "'", "use one of: " + all);
    }
    field = static_cast<Enum>(found - words.begin());
    return *this;
  }

  /// Throws for a keyword that has not been asked for.
  void finish() const {
    for (const auto& [key, value] : given_) {
      const std::string name = nb::str(key).c_str();
      if (std::count(known_.begin(), known_.end(), name) > 0) continue;
      auto text = "'" + name + "' is no option of " + owner_ + ", which has:";
      for (const auto known : known_) (text += text.ends_with(':') ? " " : ", ") += known;
      throw nb::type_error(text.c_str());
    }
  }

  [[noreturn]] void fail_value(const char* name, nb::handle value) const {
    const auto text = "the option '" + std::string(name) + "' of " + owner_ + " cannot be " +
                      std::string(nb::repr(value).c_str()).substr(0, 200);
    throw nb::type_error(text.c_str());
  }

 private:
  std::string owner_;
  nb::dict given_;
  std::vector<std::string_view> known_;
};

}  // namespace cukiln::python
