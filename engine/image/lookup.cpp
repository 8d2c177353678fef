#include <algorithm>
#include <set>

#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "image/image.hpp"
#include "image/signatures.hpp"

namespace cukiln::detail {
namespace {

/// The items whose name is `wanted` or, failing that, those of the one name that is `wanted` in
/// some namespace.
template <class Item, class NameOf>
std::vector<const Item*> match_name(const std::vector<Item>& items, std::string_view wanted,
                                    const NameOf& name_of) {
  const auto plain = canonical_spelling(wanted);
  std::vector<const Item*> exact;
  std::vector<const Item*> nested;
  std::set<std::string> nested_names;
  for (const auto& item : items) {
    const auto name = canonical_spelling(name_of(item));
    if (name == plain) exact.push_back(&item);
    if (!name.ends_with("::" + plain)) continue;
    nested.push_back(&item);
    nested_names.insert(name);
  }
  return exact.empty() && nested_names.size() == 1 ? nested : exact;
}

bool has_parameters(const Signature& signature, const std::vector<std::string>& types) {
  return std::equal(types.begin(), types.end(), signature.parameters.begin(),
                    signature.parameters.end(),
                    [](const std::string& type, const Parameter& parameter) {
                      return canonical_spelling(type) == canonical_spelling(parameter.type_name);
                    });
}

[[noreturn]] void fail_unknown_kernel(const ImageData& image, const std::string& name) {
  std::vector<std::string> present;
  present.reserve(image.kernels.size());
  for (const auto& kernel : image.kernels) present.push_back(to_string(kernel.signature));
  for (const auto& pattern : image.names.templates) present.push_back(pattern + "<...>");
  Diagnostic result{
      .code = code::unknown_kernel,
      .message = fmt::format("there is no kernel '{}'", name),
      .file = image.name,
      .notes = {present.empty() ? "it has no kernels" : "it has: " + nearest_first(name, present)},
      .fix = present.empty() ? "declare the function __global__" : "use one of those names"};
  if (const auto refusal = image.names.refusals.find(name); refusal != image.names.refusals.end()) {
    result.notes.push_back("the compiler says: " + refusal->second);
  } else if (image.names.templates.contains(name.substr(0, name.find('<'))) ||
             contains(name, "<")) {
    result.fix =
        "name a template with its arguments, like 'scale<float>', and when compiling: in "
        "Engine::kernel, Options::kernels or --kernel";
  }
  fail(std::move(result));
}

}  // namespace

std::vector<const ImageKernel*> find_kernels(const ImageData& image, std::string_view name) {
  std::vector<const ImageKernel*> found;
  // The compiler knows that k<size_t> is k<unsigned long>.
  const auto lowered = image.names.symbols.find(std::string(name));
  const auto symbol =
      lowered != image.names.symbols.end() ? std::string_view(lowered->second) : name;
  for (const auto& kernel : image.kernels) {
    if (kernel.signature.symbol == symbol) found.push_back(&kernel);
  }
  if (!found.empty()) return found;

  const auto wanted = split_function(name);
  found = match_name(image.kernels, wanted.name,
                     [](const ImageKernel& kernel) { return kernel.signature.name; });
  if (wanted.parameters) {
    std::erase_if(found, [&types = *wanted.parameters](const ImageKernel* kernel) {
      return !has_parameters(kernel->signature, types);
    });
  }
  if (found.empty()) fail_unknown_kernel(image, std::string(name));
  return found;
}

const ImageVariable& find_variable(const ImageData& image, std::string_view name) {
  const auto found = match_name(image.variables, demangle(name),
                                [](const ImageVariable& variable) { return variable.name; });
  if (found.size() == 1) return *found.front();
  if (found.size() > 1) {
    fail(code::unknown_variable,
         fmt::format("several linked units each have a static variable '{}'", name),
         "give them different names");
  }
  std::vector<std::string> present;
  present.reserve(image.variables.size());
  for (const auto& variable : image.variables) present.push_back(variable.name);
  fail({.code = code::unknown_variable,
        .message = fmt::format("there is no variable '{}'", name),
        .file = image.name,
        .notes = {present.empty() ? "it has no variables"
                                  : "it has: " + nearest_first(name, present)},
        .fix = "declare it __device__ or __constant__, outside any function"});
}

}  // namespace cukiln::detail
