#include "compile/curand.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

/// An unmangled name does not say which generator is meant, so it gets cuRAND's default.
constexpr std::array<std::string_view, 16> default_overloads{
    "curand_init(unsigned long long, unsigned long long, unsigned long long, curandState*)",
    "curand(curandState*)",
    "curand_uniform(curandState*)",
    "curand_uniform_double(curandState*)",
    "curand_normal(curandState*)",
    "curand_normal_double(curandState*)",
    "curand_normal2(curandState*)",
    "curand_normal2_double(curandState*)",
    "curand_log_normal(curandState*, float, float)",
    "curand_log_normal_double(curandState*, double, double)",
    "curand_log_normal2(curandState*, float, float)",
    "curand_log_normal2_double(curandState*, double, double)",
    "curand_poisson(curandState*, double)",
    "curand_discrete(curandState*, curandDiscreteDistribution_t)",
    "skipahead(unsigned long long, curandState*)",
    "skipahead_sequence(unsigned long long, curandState*)",
};

struct Wrapper {
  const Undefined* needed;
  std::string name;
  std::vector<std::string> parameters;
};

std::optional<Wrapper> wrapper_for(const Undefined& needed) {
  if (needed.declaration->kind != Symbol::Kind::function) return std::nullopt;
  auto function = split_function(demangle(needed.declaration->name));
  const auto name =
      function.name.substr(0, function.name.find('<'));  // Sobol's skipahead is a template.
  if (name != "curand" && name != "curand4" && !name.starts_with("curand_") &&
      !name.starts_with("skipahead"))
    return std::nullopt;
  for (const auto declaration : default_overloads) {
    if (!function.parameters && declaration.starts_with(name + "("))
      function = split_function(declaration);
  }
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

Diagnostic assumed_generator(const Wrapper& wrapper) {
  const auto& origin = wrapper.needed->unit->origin;
  return at(
      origin.place(origin.sources ? wrapper.needed->use : wrapper.needed->declaration->position),
      {.severity = Severity::warning,
       .code = code::symbol_mismatch,
       .message = fmt::format("'{}' has C linkage, which does not name a generator: it gets XORWOW",
                              wrapper.name),
       .fix = "declare it without extern \"C\" to choose the generator by its state's type"});
}

}  // namespace

std::optional<Unit> build_curand_unit(const std::vector<Undefined>& undefined,
                                      const Options& options, const CodeSettings& settings,
                                      const Workbench& bench) {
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
                               settings, bench);
      unit.warnings.clear();  // About code that the user did not write.
      if (const auto mismatch = bench.toolkit.header_mismatch()) unit.warnings.push_back(*mismatch);
      for (const auto& wrapper : wrappers) {
        if (wrapper.needed->declaration->name == wrapper.name)
          unit.warnings.push_back(assumed_generator(wrapper));
      }
      return unit;
    } catch (const Error& error) {
      // A function that cuRAND does not have stays undefined, and is reported like any other.
      const auto before = wrappers.size();
      for (const auto& diagnostic : error.diagnostics()) {
        const auto index = static_cast<std::size_t>(diagnostic.line - 1);
        if (diagnostic.severity == Severity::error && diagnostic.file == curand_unit_name &&
            index < before) {
          wrappers[index].needed = nullptr;
        }
      }
      if (std::erase_if(wrappers,
                        [](const Wrapper& wrapper) { return wrapper.needed == nullptr; }) == 0)
        throw;
    }
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
