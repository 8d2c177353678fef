#pragma once

#include <string>
#include <vector>

namespace cukiln::detail {

/// A shared library opened at run time. It is never closed: CUDA's libraries do not survive that,
/// and objects with static lifetime call them until the process ends.
class Library {
 public:
  /// `name` is a path, or a name for the dynamic loader to find.
  explicit Library(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  /// Why it did not open.
  const std::string& error() const { return error_; }
  /// The file that was opened, with symbolic links resolved.
  std::string path() const;

  /// Sets `function` to the named entry point, or to null. Returns whether it exists.
  template <class Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(symbol(name));
    return function != nullptr;
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
  std::string error_;
};

/// The library or program that `address` lies in; empty if none.
std::string file_holding(const void* address);
/// The directory of that, with links resolved.
std::string directory_holding(const void* address);
/// The directory of the library or program that cukiln is part of.
const std::string& own_directory();
/// Where the loader looks for the libraries that it needs, its run path among them.
const std::vector<std::string>& library_search_path();
/// The path of a library that is loaded and whose file's name begins so; empty if none.
std::string loaded_library(const std::string& beginning);

}  // namespace cukiln::detail
