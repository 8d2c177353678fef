#include "compile/build/curand_unit.hpp"

#include <algorithm>
#include <set>

#include "compile/build/rounds.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

struct Wrapper {
  const Undefined* needed;
  std::string name;
  std::vector<std::string> parameters;
};

/// A name with C linkage is the same for all generators, so only the declaration's types can tell.
std::vector<std::string> declared_parameters(const Undefined& needed, const std::string& name) {
  std::vector<std::string> names;
  bool names_generator = false;
  for (const auto& layout : needed.declaration->type.value_or(FunctionType{}).parameters) {
    names.push_back(layout->name);
    names_generator |= layout->name.starts_with("curandState") && layout->element != nullptr;
  }
  if (names_generator || needed.kernel == nullptr) return names;
  const auto& origin = needed.unit->origin;
  fail(at(
      origin.place(origin.sources ? needed.use : needed.declaration->position),
      {.code = code::symbol_mismatch,
       .message = fmt::format(
           "'{}' has C linkage, and its declaration does not tell which generator is meant", name),
       .fix = origin.sources ? "declare its state as cuRAND does, such as curandStateXORWOW* or "
                               "curandStatePhilox4_32_10*"
                             : "use its C++ symbol, which for XORWOW's curand_uniform is "
                               "_Z14curand_uniformP17curandStateXORWOW"}));
}

std::optional<Wrapper> wrapper_for(const Undefined& needed) {
  if (needed.declaration->kind != Symbol::Kind::function) return std::nullopt;
  auto function = split_function(demangle(needed.declaration->name));
  const auto name =
      function.name.substr(0, function.name.find('<'));  // Sobol's skipahead is a template.
  if (name != "curand" && name != "curand4" && !name.starts_with("curand_") &&
      !name.starts_with("skipahead"))
    return std::nullopt;
  if (!function.parameters) function.parameters = declared_parameters(needed, name);
  // What goes into the source must be plain words and types.
  const auto is_plain = [](std::string_view text, std::string_view also) {
    return std::all_of(text.begin(), text.end(), [also](char c) {
      return is_word_character(c) || contains(also, {&c, 1});
    });
  };
  if (!function.parameters || !is_plain(name, "") || !is_plain(join(*function.parameters), " *,"))
    return std::nullopt;
  return Wrapper{&needed, name, *function.parameters};
}

/// Wrapper i is on line i + 1. The header's functions are renamed, to leave their symbols free.
std::string wrapper_source(const std::vector<Wrapper>& wrappers) {
  std::string text;
  for (const auto& wrapper : wrappers) {
    std::vector<std::string> declarations;
    std::vector<std::string> arguments;
    for (const auto& type : wrapper.parameters) {
      arguments.push_back(fmt::format("a{}", arguments.size()));
      declarations.push_back(type + " " + arguments.back());
    }
    text += fmt::format("extern \"C\" __device__ auto {}({}) {{ return inline_{}({}); }}\n",
                        wrapper.needed->declaration->name, join(declarations), wrapper.name,
                        join(arguments));
  }
  return text;
}

Source renaming_header(const std::vector<Wrapper>& wrappers) {
  std::set<std::string> names;
  for (const auto& wrapper : wrappers) names.insert(wrapper.name);
  std::string text;
  for (const auto& name : names) text += fmt::format("#define {0} inline_{0}\n", name);
  text += "#include <curand_kernel.h>\n";
  for (const auto& name : names) text += fmt::format("#undef {}\n", name);
  return {"cukiln_curand.cuh", text};
}

/// A state that is declared by hand need only have the right size.
void forget_members_of_states(Unit& unit) {
  const LayoutPool pool;
  for (auto& symbol : unit.symbols) {
    if (!symbol.type) continue;
    for (auto& parameter : symbol.type->parameters) {
      const auto* state = parameter->element;
      if (state == nullptr || state->kind != Layout::Kind::structure) continue;
      parameter = pool.share(
          pool.pointer_to(pool.add({Layout::Kind::opaque, state->name, state->size}), false));
    }
  }
}

}  // namespace

std::optional<Unit> build_curand_unit(const std::vector<Undefined>& undefined,
                                      const Options& options, CodeSettings settings,
                                      const BuildContext& context) {
  settings.is_linked = true;
  std::vector<Wrapper> wrappers;
  std::set<std::string> symbols;
  for (const auto& needed : undefined) {
    auto wrapper = wrapper_for(needed);
    if (wrapper && symbols.insert(needed.declaration->name).second)
      wrappers.push_back(std::move(*wrapper));
  }

  while (!wrappers.empty()) {
    auto library_options = code_generation_options(options);
    library_options.headers = {renaming_header(wrappers)};
    library_options.nvrtc_options.push_back("--pre-include=" + library_options.headers[0].name());
    try {
      auto unit = compile_cuda({curand_unit_name, wrapper_source(wrappers)}, library_options,
                               settings, context);
      unit.warnings.clear();  // About code that the user did not write.
      if (const auto mismatch = context.toolkit.header_mismatch())
        unit.warnings.push_back(*mismatch);
      forget_members_of_states(unit);
      return unit;
    } catch (const Error& error) {
      // A function that cuRAND does not have stays undefined, and is reported like any other.
      for (const auto line : lines_to_drop(error, curand_unit_name)) {
        if (line < wrappers.size()) wrappers[line].needed = nullptr;
      }
      if (std::erase_if(wrappers,
                        [](const Wrapper& wrapper) { return wrapper.needed == nullptr; }) == 0)
        throw;
    }
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
