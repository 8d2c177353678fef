#include "compile/adapt/adapter.hpp"

#include <algorithm>
#include <array>

#include "compile/adapt/dialect.hpp"
#include "compile/adapt/host_macros.hpp"
#include "compile/adapt/library_parts.hpp"
#include "compile/adapt/library_tables.hpp"
#include "compile/adapt/preprocessor.hpp"
#include "compile/adapt/shared_classes.hpp"
#include "compile/adapt/unchecked.hpp"
#include "compile/request/tool_options.hpp"
#include "compile/scan/replaced_builtins.hpp"
#include "diagnostics/names.hpp"

namespace cukiln::detail {
namespace {

/// Real programs take up to a handful. Each is a run of the front end.
constexpr int most_rounds = 32;

/// Whether NVRTC reads a program as nvcc does, as far as can be told without preprocessing it.
bool is_plain(const SourceFiles& program) {
  return !HostCode::is_certain(program) && !dialect_needs_preprocessing(program) &&
         !may_have_unchecked_mistake(program) && !may_test_host_macro(program) &&
         classes_named_twice(program).empty();
}

std::vector<LogMessage> messages_of(const std::vector<PlacedError>& errors) {
  std::vector<LogMessage> messages;
  messages.reserve(errors.size());
  for (const auto& error : errors) messages.push_back(error.message);
  return messages;
}

/// The functions that a compile uses and has no body for, demangled.
std::vector<std::string> undefined_functions(const NvrtcOutput& output) {
  constexpr std::string_view start = "\n.extern .func";
  std::vector<std::string> functions;
  const std::string_view ptx = output.ptx;
  for (auto i = ptx.find(start); i != std::string_view::npos; i = ptx.find(start, i + 1)) {
    auto rest = trim(ptx.substr(i + start.size()));
    if (rest.starts_with('(')) rest = trim(rest.substr(rest.find(')') + 1));
    functions.push_back(demangle(word_at(rest, 0)));
  }
  for (const auto& error : errors_in(output.log)) {
    if (const auto function = undefined_function_of(error); !function.empty())
      functions.emplace_back(function);
  }
  return functions;
}

}  // namespace

Adapter::Adapter(const Source& source, const Options& options,
                 std::vector<std::string> toolkit_directories, const Dump& dump,
                 Dependencies& dependencies)
    : options_(options),
      wanted_(join(options.kernels, " ")),
      program_(source, options, std::move(toolkit_directories), dump, dependencies),
      library_(program_),
      must_preprocess_(!is_plain(program_)) {
  library_.read(nullptr);
}

void Adapter::forget_preprocessing() {
  rewritten_.reset();
  host_code_.reset();
  launches_.clear();
  builtin_powers_.clear();
  thrust_names_.clear();
  code_.reset();
}

std::optional<NvrtcOutput> Adapter::prepare(const Preprocess& preprocess) {
  if (!must_preprocess_ || !can_preprocess_ || code_) return std::nullopt;
  program_.keep_in_memory();
  const Outline no_code;
  library_.read(&no_code);
  Preprocessor preprocessor(program_);
  NvrtcInput marked{preprocessor.marked_texts(), {}, {}, program_.include_directories()};
  const auto first_header = "--pre-include=" + marked.texts.back().name;
  marked = with_library(std::move(marked));
  marked.arguments.push_back(first_header);
  // Only in its mode for GCC does the front end have __COUNTER__ and push_macro. That mode cannot
  // compile, as it reports two errors without a place, but it does preprocess.
  marked.arguments.insert(marked.arguments.end(),
                          {"-Xcudafe=--gnu_version=120200", "-U__GNUC__", "-U__GNUG__"});
  auto output = preprocess(std::move(marked));
  const auto errors = errors_in(output.log);
  const auto has_place = [](const LogMessage& error) { return error.line > 0; };
  if (output.ptx.empty() || std::any_of(errors.begin(), errors.end(), has_place)) {
    output.ptx.clear();
    if (std::any_of(errors.begin(), errors.end(), has_place))
      output.log = without_placeless_errors(output.log);
    return output;
  }
  code_ = preprocessor.read(output.ptx);
  if (!code_) {  // The compiler will say which bracket is at fault.
    can_preprocess_ = false;
    library_.read(nullptr);
    return std::nullopt;
  }
  note({"the source is preprocessed"});
  if (has_host_code_ || HostCode::is_in(*code_)) find_host_code();
  rewrite();
  return std::nullopt;
}

void Adapter::find_host_code() {
  has_host_code_ = true;
  Roots roots{.needed = tokens_in(wanted_), .keep_unused = asks_for_default_device(options_)};
  // A host that names its kernels should not wait for others.
  if (options_.kernels.empty()) launches_ = launched_instances(*code_);
  for (const auto& launch : launches_) roots.guessed.merge(tokens_in(launch.name));
  host_code_.emplace(program_, *code_, std::move(roots));
  note({"host code is left out"});
}

void Adapter::rewrite() {
  const auto& outline = code_->outline;
  auto& edits = edits_ = TokenEdits(outline.code.size());
  respell(*code_, edits);
  for (const auto call : builtin_powers_)
    edits.replace({call, call + 1}, std::string(replacement_of_builtin("pow")));
  if (host_code_) host_code_->write(edits);

  std::string kept;
  thrust_names_.clear();
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    kept.append(edits.text_before(i)).append(edits.is_removed(i) ? "" : outline.at(i)) += ' ';
    if (outline.at(i) == "thrust" && !edits.is_removed(i))
      thrust_names_.insert(!host_code_ || host_code_->is_device_code(i) ? outline.at(i + 2) : "");
  }
  const auto kept_outline = outline_of(kept);
  library_.read(&kept_outline);
  rewritten_.emplace(program_, *code_, edits,
                     [this](std::string_view header) { return header_for(header); });
}

std::string Adapter::header_for(std::string_view header) const {
  if (!is_host_algorithms_header(header)) return std::string(header);
  if (!header.starts_with("thrust/") || thrust_names_.empty()) return {};
  return thrust_name_for_host().empty() ? path_of_part("thrust") : std::string(header);
}

std::string_view Adapter::thrust_name_for_host() const {
  const auto name =
      std::find_if_not(thrust_names_.begin(), thrust_names_.end(), is_thrust_name_for_devices);
  return name == thrust_names_.end() ? "" : *name;
}

bool Adapter::includes(std::string_view header) const {
  return !code_ || header_for(header) == header;
}

bool Adapter::needs_cpp20() const {
  return code_ && (code_->outline.words.contains("no_unique_address") ||
                   code_->outline.words.contains("__no_unique_address__"));
}

NvrtcInput Adapter::input() {
  NvrtcInput input{
      rewritten_ ? rewritten_->texts() : program_.texts(), {}, {}, program_.include_directories()};
  if (has_host_code_ && !asks_for_default_device(options_))
    input.arguments.emplace_back("-default-device");
  return with_library(std::move(input));
}

NvrtcInput Adapter::with_library(NvrtcInput input) const {
  input.arguments.insert(input.arguments.end(), switches_.begin(), switches_.end());
  auto library = library_.texts();
  auto& prelude = library.front();
  if (host_code_) prelude.text.insert(0, "#undef __host__\n#define __host__\n");
  if (!prelude.text.empty()) input.arguments.push_back("--pre-include=" + prelude.name);
  std::set<std::string> users;
  for (const auto& text : input.texts) users.insert(text.name);
  for (auto& text : library) {
    if (!users.contains(text.name)) input.texts.push_back(std::move(text));
  }
  return input;
}

std::vector<PlacedError> Adapter::messages_in(std::string_view log) const {
  std::vector<PlacedError> placed;
  for (auto& message : parse_log(log)) {
    std::vector<std::size_t> tokens;
    const auto place = [&](std::string& file, int& line, int column) -> int {
      const auto token = rewritten_ ? rewritten_->token_at(file, line, column) : std::nullopt;
      if (!token) return column;
      tokens.push_back(*token);
      const auto& origin = code_->origins[*token];
      const auto& own = program_.files()[code_->inclusions[origin.inclusion].file];
      if (own.outline.renumbers_lines) return 0;
      file = own.reported_name();
      line = origin.line;
      return origin.column;
    };
    const bool has_caret = message.column > 0;
    if (const auto column = place(message.file, message.line, message.column); has_caret)
      message.column = column;
    const bool is_users = !tokens.empty();
    for (auto& frame : message.instantiations) place(frame.file, frame.line, 0);
    if (message.severity != Severity::error && host_code_ &&
        (is_users ? host_code_->is_altered(tokens[0]) : message.mentions("__host::")))
      continue;
    placed.push_back({std::move(message), std::move(tokens)});
  }
  return placed;
}

bool Adapter::adapt(const NvrtcOutput& output) {
  Changes changes;
  if (host_code_) changes = host_code_->restore_helpers(undefined_functions(output));
  auto errors = messages_in(output.log);
  std::erase_if(errors,
                [](const PlacedError& error) { return error.message.severity != Severity::error; });
  if (changes.empty()) changes = find_headers(errors);
  if (changes.empty() && rounds_ < most_rounds) {
    for (const auto pass :
         {&Adapter::notice_host_code, &Adapter::notice_dialect, &Adapter::supply_names,
          &Adapter::withdraw_names, &Adapter::adapt_libraries, &Adapter::repair_host_code,
          &Adapter::change_int64}) {
      if (changes.empty()) changes = (this->*pass)(errors);
    }
  }
  if (changes.empty()) return false;
  ++rounds_;
  note(changes);
  if (code_) {
    rewrite();
  } else {
    library_.read(nullptr);
  }
  return true;
}

Adapter::Changes Adapter::find_headers(const std::vector<PlacedError>& errors) {
  for (const auto& [error, tokens] : errors) {
    const auto header = missing_header_of(error);
    if (header.empty() || (!program_.reach_header(error.file) && !program_.fetch_header(header)))
      continue;
    forget_preprocessing();
    must_preprocess_ |= !is_plain(program_);
    --rounds_;  // The number of headers has a limit of its own.
    return {fmt::format("the header '{}' is found", header)};
  }
  return {};
}

Adapter::Changes Adapter::notice_host_code(const std::vector<PlacedError>& errors) {
  const auto is_about_host = [this](const PlacedError& error) {
    const auto missing = missing_name_of(error.message, program_.sources());
    return error.message.is(MessageKind::host_declaration) ||
           error.message.is(MessageKind::dynamic_initializer) ||
           (missing && (device_alternative(missing->name) != nullptr ||
                        (missing->scope == "std" && !StandardLibrary::has_std(missing->name))));
  };
  const auto has_host_header = [this] {
    return std::any_of(program_.files().begin(), program_.files().end(), [](const auto& file) {
      return std::any_of(file.outline.includes.begin(), file.outline.includes.end(),
                         [](const auto& include) {
                           const auto* header = find_standard_header(include.name);
                           return (header != nullptr && header->host_only) ||
                                  is_host_algorithms_header(include.name);
                         });
    });
  };
  const auto is_front_end = [](const PlacedError& error) {
    return error.message.tool == LogMessage::Tool::front_end &&
           !is_in_name_expression(error.message);
  };
  if (has_host_code_ || std::none_of(errors.begin(), errors.end(), is_front_end) ||
      (std::none_of(errors.begin(), errors.end(), is_about_host) && !has_host_header()))
    return {};
  has_host_code_ = must_preprocess_ = true;
  if (code_) find_host_code();
  return {"the source has host code"};
}

Adapter::Changes Adapter::notice_dialect(const std::vector<PlacedError>& errors) {
  const auto is_syntax = [](const PlacedError& error) {
    return error.message.is(MessageKind::syntax_error);
  };
  if (must_preprocess_ || std::none_of(errors.begin(), errors.end(), is_syntax) ||
      !may_use_gnu_syntax(program_))
    return {};
  must_preprocess_ = true;
  return {"the source may use GCC's syntax"};
}

Adapter::Changes Adapter::supply_names(const std::vector<PlacedError>& errors) {
  auto changes = library_.supply(messages_of(errors));
  for (const auto& [error, tokens] : errors) {
    const auto option = option_asked_for_by(error);
    if (!option.empty() && switches_.insert(option).second) changes.push_back(option + " is added");
    if (!tokens.empty() && code_->outline.at(tokens[0]) == "pow" &&
        error.is(MessageKind::ambiguous_call) && builtin_powers_.insert(tokens[0]).second)
      changes.push_back(fmt::format("{}:{}: pow is the standard's", error.file, error.line));
  }
  return changes;
}

Adapter::Changes Adapter::withdraw_names(const std::vector<PlacedError>& errors) {
  for (const auto& [error, tokens] : errors) {
    if (!library_.withdraw_clash(error)) continue;
    if (!tokens.empty()) forget_preprocessing();  // It may have been expanded as a macro.
    return {fmt::format("{}:{}: a supplied name is taken back", error.file, error.line)};
  }
  return {};
}

Adapter::Changes Adapter::adapt_libraries(const std::vector<PlacedError>& errors) {
  const auto is_in_library = [this](const PlacedError& error) {
    return error.message.tool == LogMessage::Tool::front_end && error.tokens.empty() &&
           !is_in_name_expression(error.message) && !program_.locate(error.message);
  };
  if (std::none_of(errors.begin(), errors.end(), is_in_library) ||
      !program_.reach_skipped_headers())
    return {};
  forget_preprocessing();
  must_preprocess_ |= !is_plain(program_);
  return {"CUTLASS is adapted like the user's own headers"};
}

Adapter::Changes Adapter::repair_host_code(const std::vector<PlacedError>& errors) {
  return host_code_ ? host_code_->repair(errors) : Changes{};
}

Adapter::Changes Adapter::change_int64(const std::vector<PlacedError>& errors) {
  if (!library_.try_other_int64(messages_of(errors))) return {};
  return {"int64_t changes between long and long long"};
}

std::optional<HostCode::Exclusion> Adapter::missing_code(const NvrtcOutput& output) const {
  if (!host_code_) return std::nullopt;
  for (const auto& function : undefined_functions(output)) {
    if (auto cause = host_code_->cause_of_undefined(function)) return cause;
  }
  return std::nullopt;
}

std::optional<HostCode::Exclusion> Adapter::cause_of(const LogMessage& error) const {
  if (!host_code_) return std::nullopt;
  PlacedError placed{error};
  const auto spot = program_.locate(error);
  // A macro gives many tokens at one place.
  for (std::size_t i = 0; spot && i < code_->origins.size(); ++i) {
    if (code_->spot_of(i).file != spot->file || code_->spot_of(i).offset != spot->offset) continue;
    placed.tokens = {i};
    if (auto cause = host_code_->cause_of(placed)) return cause;
  }
  return host_code_->cause_of(placed);
}

void Adapter::note(const Changes& changes) {
  for (const auto& change : changes)
    log_ += fmt::format("cukiln, round {}, {}\n", rounds_ + 1, change);
}

}  // namespace cukiln::detail
