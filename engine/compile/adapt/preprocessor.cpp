#include "compile/adapt/preprocessor.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "compile/adapt/library_tables.hpp"
#include "compile/adapt/origins.hpp"

namespace cukiln::detail {
namespace {

using DirectiveKind = Preprocessed::Directive::Kind;

constexpr std::string_view marker_prefix = "#pragma __cukiln_";

struct HostMacro {
  std::string_view name;
  std::string_view value;
};

// GCC 12 is a host compiler of every CUDA 12 and 13.
constexpr auto host_macros = std::to_array<HostMacro>({
    {"__NVCC__", "1"},
    {"__GNUC__", "12"},
    {"__GNUG__", "12"},
    {"__GNUC_MINOR__", "2"},
    {"__GNUC_PATCHLEVEL__", "0"},
    {"__linux__", "1"},
    {"__linux", "1"},
    {"__gnu_linux__", "1"},
    {"__unix__", "1"},
    {"__unix", "1"},
    {"__ELF__", "1"},
    {"_LP64", "1"},
#ifdef __aarch64__
    {"__aarch64__", "1"},
#else
    {"__x86_64__", "1"},
    {"__x86_64", "1"},
    {"__amd64__", "1"},
    {"__amd64", "1"},
#endif
});

/// They are macros for attributes, and are left for the compile to expand.
constexpr auto cuda_keywords =
    "__host__ __device__ __global__ __shared__ __constant__ __managed__ __forceinline__ "
    "__launch_bounds__ __cluster_dims__ __maxnreg__ __align__ __grid_constant__";

/// `pattern` for each of the host's macros, with its name as {0} and its value as {1}.
std::string for_host_macros(std::string_view pattern, const SourceFiles& program) {
  std::string text;
  for (const auto& [name, value] : host_macros) {
    if (mentions(program, name)) text += fmt::format(fmt::runtime(pattern), name, value);
  }
  return text;
}

void note_library_members(std::string_view text, Preprocessed& result) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (!is_letter(text[i])) continue;
    const auto word = word_at(text, i);
    const bool is_member = text[i - 1] == '.' || text[i - 1] == ':' || text[i - 1] == '>' ||
                           text.substr(0, i).ends_with("template ");
    if (is_member && !result.library_members.contains(word)) result.library_members.emplace(word);
    i += word.size();
  }
}

}  // namespace

bool is_host_compiler_macro(std::string_view word) {
  return std::any_of(host_macros.begin(), host_macros.end(),
                     [word](const HostMacro& macro) { return macro.name == word; });
}

std::vector<NamedText> Preprocessor::marked_texts() {
  std::vector<NamedText> texts;
  std::vector<NamedText> wrappers;
  for (std::size_t index = 0; index < program_.files().size(); ++index) {
    const auto& file = program_.files()[index];
    if (file.is_library && file.on_disk) continue;
    const bool is_marked = file.reached && !file.is_library;
    texts.push_back(
        {file.name(), is_marked ? mark_file(index, wrappers) : std::string(file.text())});
  }
  texts.insert(texts.end(), wrappers.begin(), wrappers.end());
  auto first = for_host_macros("#ifndef {0}\n#define {0} {1}\n#endif\n", program_);
  for (const auto keyword : set_of(cuda_keywords))
    first += fmt::format("#ifdef {0}\n#undef {0}\n#define {0} {0}\n#endif\n", keyword);
  texts.push_back({std::string(library_prefix) + "nvcc", first});
  return texts;
}

std::string Preprocessor::mark_file(std::size_t index, std::vector<NamedText>& wrappers) {
  const auto& file = program_.files()[index];
  const auto text = program_.respelt(index, true);
  const auto hide = for_host_macros("#pragma push_macro(\"{0}\")\n#undef {0}\n", program_);
  const auto show = for_host_macros("#pragma pop_macro(\"{0}\")\n", program_);
  auto marked =
      fmt::format("{}file {}\n#line 1 \"{}\"\n", marker_prefix, index, file.reported_name());
  std::size_t copied = 0;
  int line = 1;
  bool continues_run = false;  // Definitions that follow each other share a header.
  for (const auto& token : tokenize(text)) {
    const auto words = token.kind == SourceToken::Kind::directive ? tokens_of_directive(token.text)
                                                                  : std::vector<SourceToken>{};
    const auto name = words.size() > 1 ? words[0].text : "";
    const auto operand =
        name.empty() ? "" : token.text.substr(offset_in(token.text, words[1].text));
    const bool is_definition = is_listed(name, "define undef");
    const bool is_computed = name == "include" && words[1].is_word();
    const bool is_library = name == "include" && !program_.is_users_header(operand);
    if (!is_definition && !is_library && name != "warning") {
      continues_run = false;
      continue;
    }
    const auto skipped =
        std::string_view(text).substr(copied, offset_in(text, token.text) - copied);
    line += count_newlines(skipped);
    marked += skipped;
    if (!std::exchange(continues_run, is_definition) || !is_definition) {
      // A computed name is looked for beside the file that has the directive.
      wrappers.push_back(
          {fmt::format("{}.{}", is_computed ? file.name() : "/__cukiln", wrapped_.size()),
           fmt::format("{}begin {}\n", marker_prefix, wrapped_.size())});
      wrapped_.push_back({.is_computed = is_computed});
      marked += fmt::format("#include \"{}\"", wrappers.back().name);
    }
    const auto kind = is_definition ? DirectiveKind::definition
                      : is_library  ? DirectiveKind::library
                                    : DirectiveKind::other;
    wrapped_.back().directives.push_back(
        {.kind = kind, .line = line, .text = std::string(token.text)});
    const bool hides = is_library && !is_computed;
    const bool is_read = !is_library || !is_host_algorithms_header(header_in(operand));
    wrappers.back().text +=
        fmt::format("{}#line {} \"{}\"\n{}\n{}", hides ? hide : "", line, file.reported_name(),
                    is_read ? token.text : "", hides ? show : "");
    if (is_library) wrappers.back().text += fmt::format("{}end 0\n", marker_prefix);
    marked.append(count_newlines(token.text), '\n');
    line += count_newlines(token.text);
    copied = offset_in(text, token.text) + token.text.size();
  }
  return marked.append(text, copied) + fmt::format("\n\n{}leave 0\n", marker_prefix);
}

class Preprocessor::Reader {
 public:
  explicit Reader(const Preprocessor& owner) : owner_(owner) {}

  std::unique_ptr<Preprocessed> read(std::string_view output) && {
    for (;;) {
      const auto marker = std::min(output.find(marker_prefix), output.size());
      if (open_.empty() || open_.back().library != nullptr) {
        note_library_members(output.substr(0, marker), *result_);
      } else {
        read_code(output.substr(0, marker));
      }
      if (marker == output.size()) break;
      output.remove_prefix(marker + marker_prefix.size());
      read_marker(take_line(output));
    }
    auto& outline = result_->outline = outline_of(result_->text);
    if (outline.code.size() != result_->origins.size() || !outline.too_deep.empty() ||
        outline.partners.size() != outline.code.size())
      return nullptr;
    result_->declarations = declarations_of(outline, MacroMarkers({}));
    find_origins(owner_.program_, *result_);
    return std::move(result_);
  }

 private:
  /// A file of the user's that is being read, or a library's header in one.
  struct Level {
    std::size_t inclusion = 0;
    const Wrapped* library = nullptr;
    int line = 1;
    std::size_t renamed = 0;
  };

  void read_marker(std::string_view marker) {
    const auto what = word_at(marker, 0);
    const auto number = static_cast<std::size_t>(parse_count(trim(marker.substr(what.size()))));
    const auto* library = open_.empty() ? nullptr : open_.back().library;
    // A file of the user's that a library's header includes is part of that header.
    if (what == "file" && (hidden_ > 0 || (library != nullptr && !library->is_computed))) {
      ++hidden_;
    } else if (hidden_ > 0) {
      hidden_ -= what == "leave" ? 1 : 0;
    } else if (what == "file" && number < owner_.program_.files().size()) {
      if (library != nullptr) result_->directives.pop_back();
      enter(number);
    } else if (what == "begin" && number < owner_.wrapped_.size() && !open_.empty()) {
      begin(owner_.wrapped_[number]);
    } else if (!open_.empty()) {
      open_.pop_back();
    }
  }

  void enter(std::size_t file) {
    const auto inclusion = result_->inclusions.size();
    result_->inclusions.push_back({file, readings_[file]++});
    if (!open_.empty()) add({.kind = DirectiveKind::inclusion, .included = inclusion});
    open_.push_back({inclusion});
  }

  void begin(const Wrapped& wrapped) {
    for (const auto& directive : wrapped.directives) add(directive);
    if (wrapped.directives[0].kind == DirectiveKind::library)
      open_.push_back({open_.back().inclusion, &wrapped});
  }

  void add(Preprocessed::Directive directive) {
    directive.inclusion = open_.back().inclusion;
    directive.before = result_->origins.size();
    result_->directives.push_back(std::move(directive));
  }

  void read_code(std::string_view text) {
    auto& level = open_.back();
    const auto tokens = tokenize(text);
    std::size_t end = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      auto token = tokens[i].text;
      if (token == "_Pragma" && i + 3 < tokens.size() && tokens[i + 3].text == ")")
        token = {token.begin(), tokens[i += 3].text.end()};
      const auto start = offset_in(text, token);
      level.line += count_newlines(text.substr(end, start - end));
      if (tokens[i].kind == SourceToken::Kind::directive) {
        read_directive(token);
      } else if (token.starts_with("_Pragma") && token.ends_with(')')) {
        if (!contains(token, "_macro("))
          add({.kind = DirectiveKind::inline_pragma,
               .line = level.line,
               .text = std::string(token)});
      } else {
        const bool is_joined = start == end && i > 0 && follows_code_;
        result_->text.append(is_joined ? "" : " ") += token;
        result_->origins.push_back({.inclusion = level.inclusion,
                                    .line = level.line,
                                    .renamed = level.renamed,
                                    .is_joined = is_joined});
      }
      follows_code_ = token == tokens[i].text && tokens[i].kind != SourceToken::Kind::directive;
      level.line += count_newlines(token);
      end = start + token.size();
    }
  }

  void read_directive(std::string_view directive) {
    auto& level = open_.back();
    const auto words = tokens_of_directive(directive);
    const std::size_t number = !words.empty() && words[0].text == "line" ? 1 : 0;
    if (words.size() <= number) return;
    if (words[number].kind != SourceToken::Kind::number) {
      if (words.size() > 1 && !is_listed(words[1].text, "once push_macro pop_macro"))
        add({.kind = DirectiveKind::pragma, .line = level.line, .text = std::string(directive)});
      return;
    }
    level.line = parse_count(words[number].text) - 1;
    const auto& file = owner_.program_.files()[result_->inclusions[level.inclusion].file];
    if (!file.outline.renumbers_lines || words.size() == number + 1) return;
    level.renamed = result_->line_names.size();
    result_->line_names.emplace_back(words[number + 1].text);
  }

  const Preprocessor& owner_;
  std::unique_ptr<Preprocessed> result_ = std::make_unique<Preprocessed>();
  std::vector<Level> open_;
  std::map<std::size_t, std::size_t> readings_;
  int hidden_ = 0;
  bool follows_code_ = false;
};

std::unique_ptr<Preprocessed> Preprocessor::read(std::string_view output) const {
  return Reader(*this).read(output);
}

}  // namespace cukiln::detail
