#include "compile/source/adapter.hpp"

#include <algorithm>
#include <deque>

#include "compile/source/library_tables.hpp"
#include "compile/tool_options.hpp"

namespace cukiln::detail {
namespace {

/// Real programs take up to a handful. Each is a run of the front end.
constexpr int most_rounds = 32;

}  // namespace

Adapter::Adapter(const Source& source, const Options& options,
                 std::vector<std::string> toolkit_directories, const Dump& dump,
                 Dependencies& dependencies)
    : options_(options),
      program_(source, options, std::move(toolkit_directories), dump, dependencies),
      library_(program_) {
  if (HostCode::is_certain(program_)) find_host_code();
  read_words();
}

void Adapter::find_host_code() {
  host_code_.emplace(program_, join(options_.kernels, " "), asks_for_default_device(options_));
}

void Adapter::read_words() {
  std::deque<Outline> thinned;
  std::vector<const Outline*> outlines;
  for (const auto& file : program_.files())
    outlines.push_back(file.thinned ? &thinned.emplace_back(outline_of(*file.thinned))
                                    : &file.outline);
  library_.read(outlines);
}

NvrtcInput Adapter::input(std::optional<Spot> stray) {
  if (stray) {
    const auto& file = program_.files()[stray->file];
    auto thinned = file.thinned;
    program_.thin(stray->file,
                  thinned.value_or(file.source.content()).replace(stray->offset, 1, "@"));
    auto marked = input();
    program_.thin(stray->file, std::move(thinned));
    return marked;
  }
  NvrtcInput input{
      program_.texts(), {switches_.begin(), switches_.end()}, {}, program_.include_directories()};
  auto library = library_.texts();
  auto& prelude = library.front();
  if (host_code_) {
    if (!asks_for_default_device(options_)) input.arguments.emplace_back("-default-device");
    prelude.text.insert(0, "#undef __host__\n#define __host__\n");  // For the toolkit's headers.
  }
  if (!prelude.text.empty()) input.arguments.push_back("--pre-include=" + prelude.name);
  std::set<std::string> users;
  for (const auto& text : input.texts) users.insert(text.name);
  for (auto& text : library) {
    if (!users.contains(text.name)) input.texts.push_back(std::move(text));
  }
  return input;
}

bool Adapter::adapt(const std::vector<LogMessage>& errors) {
  for (const auto& error : errors) {
    if (const auto header = missing_header_of(error);
        !header.empty() && (program_.reach_header(error.file) || program_.fetch_header(header))) {
      if (host_code_) find_host_code();  // It points into the declarations, which are new.
      read_words();
      return true;
    }
  }
  if (++rounds_ > most_rounds) return false;
  if (!change_program(errors)) return library_.try_other_int64(errors);
  read_words();
  return true;
}

bool Adapter::change_program(const std::vector<LogMessage>& errors) {
  const auto is_about_host = [this](const LogMessage& error) {
    const auto missing = missing_name_of(error, program_.sources());
    return refuses_host_declaration(error) ||
           (missing && device_alternative(missing->name) != nullptr);
  };
  if (!host_code_ && std::any_of(errors.begin(), errors.end(), is_about_host)) {
    find_host_code();
    return true;
  }
  bool changed = library_.supply(errors);
  for (const auto& error : errors) {
    // "... is only supported with the "--device-int128" flag"
    const auto feature = between(error.text, "\"--device-", "\"");
    if (is_listed(feature, "int128 float128"))
      changed |= switches_.insert(fmt::format("--device-{}", feature)).second;
  }
  if (changed) return true;
  if (host_code_) return host_code_->restore_missed(errors) || host_code_->omit_failing(errors);
  const auto misses_std_name = [this](const LogMessage& error) {
    return missing_name_of(error, program_.sources()).value_or(MissingName{}).scope == "std";
  };
  if (std::any_of(errors.begin(), errors.end(), misses_std_name)) find_host_code();
  return host_code_.has_value();
}

}  // namespace cukiln::detail
