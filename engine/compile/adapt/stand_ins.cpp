#include "compile/adapt/stand_ins.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

using Conversion = HostClass::Source;

constexpr auto host_class_rows = std::to_array<HostClass>({
    {"string", 32, Conversion::text},
    {"vector list", 24},
    {"deque queue stack", 80},
    {"map set multimap multiset", 48},
    {"unordered_map unordered_set", 56},
    {"function", 32, Conversion::anything},
    {"shared_ptr", 16, Conversion::null},
    {"weak_ptr", 16, Conversion::anything},
    {"unique_ptr", 8, Conversion::null, false},
    {"string_view", 0, Conversion::text},
    {"ostream istream iostream ifstream ofstream fstream stringstream ostringstream istringstream "
     "basic_ostream basic_istream mutex thread mt19937 mt19937_64 exception FILE device_vector "
     "host_vector",
     0},
});

std::size_t top_level(const Outline& outline, TokenRange range, std::string_view marks) {
  auto i = range.first;
  while (i < range.end && !is_listed(outline.at(i), marks)) i = outline.after_group(i);
  return std::min(i, range.end);
}

bool has_top_level(const Outline& outline, TokenRange range, std::string_view marks) {
  return top_level(outline, range, marks) < range.end;
}

/// Whether a container has more arguments than those that its size does not depend on.
bool is_customized(const Outline& outline, std::size_t name) {
  if (outline.at(name + 1) != "<") return false;
  const auto arguments = outline.split(name + 1, outline.after_group(name + 1) - 1);
  return arguments.size() != (outline.at(name).ends_with("map") ? 2 : 1) ||
         (outline.at(name) == "vector" && outline.at(name + 2) == "bool");
}

}  // namespace

std::span<const HostClass> host_classes() {
  return host_class_rows;
}

std::string StandIns::named(const char* kind, std::string_view key, std::string_view more) const {
  return fmt::format("::__host::__{}<{}{}>", kind, number_(std::string(key)), more);
}

std::optional<StandIns::Type> StandIns::host_type_in(TokenRange range, int depth) const {
  constexpr int longest_chain = 8;
  if (const auto token = type_name_in(outline_, range)) {
    const auto name = outline_.at(*token);
    const bool is_users = !index_.named(name).empty() && outline_.at(*token - 2) != "std";
    const auto* row =
        std::find_if(host_class_rows.begin(), host_class_rows.end(),
                     [name](const HostClass& known) { return is_listed(name, known.names); });
    if (row != host_class_rows.end() &&
        (is_users ? false : absent_.contains(name) || outline_.at(*token - 2) == "std")) {
      auto known = *row;
      if (is_customized(outline_, *token)) known.size = 0;
      return Type{name, known};
    }
    if (is_users && absent_.contains(name)) {
      const auto& declaration = code_.declarations[index_.named(name)[0]];
      if (index_.names_class(name))
        return Type{name, HostClass{name, 0,
                                    index_.has_converting_constructor(name) ? Conversion::anything
                                                                            : Conversion::nothing}};
      const bool is_alias = declaration.kind == Declaration::Kind::alias &&
                            index_.named(name).size() == 1 && depth < longest_chain;
      const TokenRange target{declaration.value.value_or(declaration.heading) + 1, declaration.end};
      if (is_alias && !has_top_level(outline_, target, "* & [ ("))
        return host_type_in(target, depth + 1).value_or(Type{name});
    }
  }
  for (auto i = range.first; i < range.end; ++i) {
    if (absent_.contains(outline_.at(i)) &&
        (i == range.first || i + 1 < range.end || !outline_.code[i - 1].is_word()))
      return Type{outline_.at(i)};
  }
  return std::nullopt;
}

TokenRange StandIns::without_specifiers(TokenRange range) const {
  for (;; ++range.first) {
    range.first = std::min(outline_.after_attributes(range.first), range.end);
    const auto word = outline_.at(range.first);
    if (range.first == range.end || word == "typename" || word == "const" ||
        (!is_specifier(word) && !word.starts_with('"')))
      return range;
  }
}

std::string StandIns::parameter(const Declaration& function, TokenRange range,
                                const std::optional<Type>& type) const {
  auto key = type ? std::string(type->name) : std::to_string(range.first);
  if (type && type->known) {
    // Overloads may differ in nothing but the arguments of a container.
    if (const auto open = top_level(outline_, range, "<"); open < range.end) {
      for (auto i = open; i < outline_.after_group(open); ++i) key += outline_.at(i);
    }
    const bool is_const = has_top_level(outline_, range, "const");
    const auto reference = top_level(outline_, range, "&");
    const auto plain = named("class", key);
    if (has_top_level(outline_, range, "* [")) return (is_const ? "const " : "") + plain + "*";
    if (reference < range.end && !is_const && outline_.at(reference + 1) != "&") return plain + "&";
    if (type->known->converts_from != Conversion::anything) {
      const auto source = type->known->converts_from;
      const auto value = source == Conversion::text   ? named("text", key)
                         : source == Conversion::null ? named("pointer", key)
                                                      : plain;
      return reference == range.end ? value : is_const ? "const " + value + "&" : value + "&&";
    }
  }
  // A copy of the constructor's own class is the copy constructor's, whatever this one takes.
  const bool constructs =
      function.is_special && function.name && outline_.at(*function.name) != "operator";
  return named("unknown", key, constructs ? fmt::format(", {}", outline_.at(*function.name)) : "");
}

std::vector<Patch> StandIns::for_heading(const Declaration& function, bool whole) const {
  if (!function.name || !function.parameters) return {};
  const auto name = *function.name;
  const auto open = *function.parameters;
  const auto close = outline_.partners[open];
  std::vector<Patch> patches;
  for (const auto range : outline_.split(open, close)) {
    const auto equals = top_level(outline_, range, "=");
    const TokenRange declarator{range.first, equals};
    const auto type = host_type_in(declarator);
    const auto first = outline_.at(without_specifiers(declarator).first);
    if (type || (whole && first != "." &&
                 (!is_keyword(first) || first == "const" || first == "typename"))) {
      patches.push_back({declarator, parameter(function, declarator, whole ? std::nullopt : type)});
      // Template parameters that it deduced would now keep the function from being considered.
      if (!whole && function.is_template && contains(patches.back().text, "__unknown"))
        return for_heading(function, true);
    }
    if (equals < range.end && (type || whole || host_type_in({equals + 1, range.end})))
      patches.push_back({{equals + 1, range.end}, type || whole ? "{}" : "::__host::__any()"});
  }

  auto start = name;
  while (outline_.at(start - 1) == "::") start -= 2;
  const bool converts = outline_.at(name) == "operator" &&
                        (outline_.code[name + 1].is_word() || outline_.at(name + 1) == "::") &&
                        !is_listed(outline_.at(name + 1), "new delete");
  const auto tail_end = function.body.value_or(function.value.value_or(function.end - 1));
  const auto arrow = top_level(outline_, {close + 1, tail_end}, "->");
  const auto result =
      converts ? TokenRange{name + 1, open}
      : arrow < tail_end
          ? TokenRange{arrow + 1, top_level(outline_, {arrow, tail_end}, "override final")}
          : without_specifiers({function.heading, start});
  const auto type = host_type_in({result.first, result.end + (result.first < result.end ? 1 : 0)});
  const bool wraps_name = outline_.at(close + 1) == ")";  // char (&f(int))[3]
  if (result.first < result.end && !wraps_name &&
      (type || whole || (function.deduces_type && !patches.empty()))) {
    const auto key = type ? std::string(type->name) : std::to_string(name);
    const bool is_text = type && type->known && type->known->converts_from == Conversion::text;
    const bool is_class =
        (type && type->known && (converts || outline_.at(result.end - 1) == "&")) ||
        function.is_virtual;
    auto text = named(is_class ? (is_text ? "text" : "class") : "opaque", key);
    if (has_top_level(outline_, result, "static")) text.insert(0, "static ");
    if (is_listed(outline_.at(result.end - 1), "* &")) text += outline_.at(result.end - 1);
    patches.push_back({result, text});
  }
  if (patches.empty()) return whole ? patches : for_heading(function, true);
  if (!whole) return patches;
  if (function.first < function.heading)
    patches.push_back({{function.first, function.heading}, ""});
  for (auto i = close + 1; i < std::min(arrow, tail_end) && !wraps_name;
       i = outline_.after_group(i)) {
    if (outline_.at(i) == "(" || outline_.at(i) == "throw")
      patches.push_back({{i, outline_.after_group(i)}, ""});
  }
  return patches;
}

std::vector<Patch> StandIns::for_member(const Declaration& member, std::size_t fault) const {
  const bool is_static = member.kind == Declaration::Kind::variable && member.is_static;
  if (member.kind == Declaration::Kind::variable && !is_static)
    return for_data_member(member, fault);
  const bool is_using =
      member.kind == Declaration::Kind::alias && !member.value && !member.is_typedef;
  if (member.names.empty() || is_using || member.is_specialization || member.is_friend ||
      member.kind == Declaration::Kind::enumeration ||
      (member.has_declarators && !member.is_typedef))
    return {};
  std::string text;
  for (const auto name : Words(member.names.begin(), member.names.end())) {
    const auto type = named("opaque", std::to_string(member.first));
    if (member.is_template) text += "template <class...> ";
    text += is_static ? fmt::format("static const {} {};", type, name)
                      : fmt::format("using {} = {};", name, type);
  }
  return {{{member.first, member.end}, text}};
}

std::vector<Patch> StandIns::for_data_member(const Declaration& member, std::size_t fault) const {
  if (!member.name) return {};
  const auto name = *member.name;
  auto type = without_specifiers({member.heading, name});
  std::vector<Patch> patches;
  const bool has_one_value = member.value && member.names.size() == 1;
  if (has_one_value && fault > *member.value && !host_type_in({type.first, name + 1}))
    return {{{*member.value, member.end - 1}, "= ::__host::__any()"}};
  const auto key = std::to_string(member.first);
  if (const auto group = top_level(outline_, type, "(");
      group < name && outline_.at(group + 1) == "*" && outline_.partners[group] == name + 1 &&
      member.names.size() == 1) {
    return {{{type.first, outline_.after_group(name + 2)},
             fmt::format("{}* {}", named("opaque", key), outline_.at(name))}};
  }
  if (const auto pointer = top_level(outline_, type, "* &");
      pointer < name && outline_.at(pointer - 1) != "::") {
    patches.push_back({{type.first, pointer}, named("opaque", key)});
    if (has_one_value && outline_.at(pointer) == "*")
      patches.push_back({{*member.value, member.end - 1}, "= {}"});
    return patches;
  }
  const auto found = host_type_in({type.first, name + 1});
  if (!found || !found->known || found->known->size == 0 || (member.value && !has_one_value))
    return {};
  if (outline_.at(type.first) == "const") ++type.first;
  patches.push_back(
      {type, named("object", key,
                   fmt::format(", {}, {}", found->known->size, found->known->is_copyable))});
  if (member.value) patches.push_back({{*member.value, member.end - 1}, "{}"});
  return patches;
}

std::vector<Patch> StandIns::for_statement(const Declaration& function, std::size_t fault) const {
  auto i = function.end - 1;
  if (outline_.at(i) != "}") return {};
  for (i = outline_.partners[i]; i <= fault;) {
    const auto word = outline_.at(i);
    if (is_listed(word, "{ } ; else do")) {
      ++i;
    } else if (is_listed(word, "if for while switch")) {
      i = outline_.after_group(i + (outline_.at(i + 1) == "constexpr" ? 2 : 1));
    } else if (word == "case" || word == "default") {
      i = top_level(outline_, {i, function.end}, ":") + 1;
    } else {
      const auto end = top_level(outline_, {i, function.end}, "; }");
      // What a statement declares or returns may decide a type.
      const bool is_plain = outline_.at(end) == ";" && word != "try" && !function.deduces_type &&
                            !is_listed(word, "using typedef static_assert constexpr struct");
      if (fault < end) {
        if (!is_plain) return {};
        return {{{i, end}, missing_code(number_(std::to_string(i)))}};
      }
      i = end;
    }
  }
  return {};
}

bool StandIns::specializes_for_host_class(const Declaration& specialization) const {
  if (!specialization.name) return false;
  const auto is_host_class = [this](TokenRange range) {
    const auto type = host_type_in({range.first, range.end + 1});
    return type && type->known;
  };
  const auto open = *specialization.name + 1;
  const auto types = outline_.at(open) == "<" || specialization.parameters == open
                         ? outline_.split(open, outline_.after_group(open) - 1)
                         : std::vector<TokenRange>{};
  return std::any_of(types.begin(), types.end(), is_host_class);
}

std::string tombstone(std::string_view name, std::size_t number) {
  return fmt::format(
      "inline namespace __host_a{1} {{ struct {0}; }} inline namespace __host_b{1} {{ struct {0}; "
      "}}",
      name, number);
}

std::string missing_code(std::size_t number) {
  return fmt::format("::__host::__code<{}>()", number);
}

std::optional<std::size_t> stand_in_number(std::string_view text) {
  for (const std::string_view start : {"__host::__code<", "__id="}) {
    if (const auto found = text.find(start); found != std::string_view::npos)
      return parse_unsigned(word_at(text, found + start.size()));
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
