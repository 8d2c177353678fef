#include "compile/build/local_statics.hpp"

#include <algorithm>

#include "diagnostics/names.hpp"
#include "image/symbol_names.hpp"
#include "platform/digest.hpp"

namespace cukiln::detail {
namespace {

/// The tokens that a variable's type follows from: its declaration, and those of what it names.
class DeclarationDigest {
 public:
  explicit DeclarationDigest(const SourceFiles& program) : program_(program) {}

  std::string of_static(std::string_view name) && {
    seen_.insert(name);
    for (const auto& file : program_.files()) add_static(name, file.outline.code);
    if (text_.empty()) pending_.push_back(name);  // A macro declares it.
    while (!pending_.empty()) {
      const auto word = pending_.back();
      pending_.pop_back();
      for (const auto& file : program_.files()) add_definitions(word, word == name, file);
    }
    return digest_of(text_);
  }

 private:
  void add(const SourceToken& token) {
    text_.append(token.text) += ' ';
    if (token.is_word() && !is_keyword(token.text) && seen_.insert(token.text).second)
      pending_.push_back(token.text);
  }

  void add_static(std::string_view name, const std::vector<SourceToken>& code) {
    const auto is_name = [name](const SourceToken& token) { return token.text == name; };
    for (auto start = code.begin(); start != code.end(); ++start) {
      if (start->text != "static") continue;
      const auto end = std::find_if(start, code.end(), [](const SourceToken& token) {
        return token.text == ";" || token.text == "(";
      });
      if (std::any_of(start, end, is_name))
        std::for_each(start, end, [this](const SourceToken& token) { add(token); });
    }
  }

  void add_definitions(std::string_view word, bool takes_users, const SourceFiles::File& file) {
    const auto is_word = [word](const SourceToken& token) { return token.text == word; };
    for (const auto& [name, rest] : file.outline.macros) {
      if (name != word && !(takes_users && std::any_of(rest.begin(), rest.end(), is_word)))
        continue;
      for (const auto& token : rest) add(token);
    }
    const auto& code = file.outline.code;
    const auto& partners = file.outline.partners;
    for (std::size_t i = 1; i + 1 < code.size() && !partners.empty(); ++i) {
      if (!is_word(code[i]) || !is_listed(code[i - 1].text, "struct class union enum using"))
        continue;
      for (auto k = i; k < code.size() && code[k].text != ";"; ++k) {
        for (const auto last = code[k].opens() ? partners[k] : k; k < last; ++k) add(code[k]);
        add(code[k]);
      }
    }
    for (const auto& declaration : file.declarations) {
      const auto& names = declaration.names;
      if (declaration.kind == Declaration::Kind::function || declaration.parent ||
          std::find(names.begin(), names.end(), word) == names.end())
        continue;
      for (auto k = declaration.first; k < declaration.end; ++k) add(code[k]);
    }
  }

  const SourceFiles& program_;
  std::string text_;
  Words seen_;
  std::vector<std::string_view> pending_;
};

}  // namespace

void name_local_static_types(const SourceFiles& program, Unit& unit) {
  const LayoutPool pool;
  for (auto& symbol : unit.symbols) {
    if (!is_local_static(symbol.name) || !is_users_variable(symbol) ||
        symbol.layout->kind != Layout::Kind::unknown)
      continue;
    const auto name = demangle(symbol.name);
    const auto own_name = name.substr(name.rfind(':') + 1);
    auto& layout = pool.add(*symbol.layout);
    layout.format = DeclarationDigest(program).of_static(own_name);
    symbol.layout = pool.share(layout);
  }
}

}  // namespace cukiln::detail
