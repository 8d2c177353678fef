#include "cli/device_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/failure.hpp"
#include "cli/report.hpp"

namespace cukiln::cli {
namespace {

std::vector<ArgumentLayout> layouts_for(const std::vector<ArgumentSpec>& specs,
                                        const Signature& signature) {
  if (specs.size() != signature.parameters.size()) {
    refuse_call(fmt::format("'{}' takes {} arguments, but got {}", declaration_of(signature),
                            signature.parameters.size(), specs.size()),
                "pass one for each parameter, after '--'");
  }
  std::vector<ArgumentLayout> layouts;
  for (std::size_t i = 0; i < specs.size(); ++i)
    layouts.push_back(layout_for(specs[i], signature, i));
  return layouts;
}

}  // namespace

Kernel choose_kernel(const Module& module, const std::string& name,
                     const std::vector<ArgumentSpec>& specs) {
  auto kernel = module.kernel(name);
  try {
    kernel.signature();
    return kernel;
  } catch (const Error&) {
    std::vector<std::string> suitable;
    for (const auto& signature : module.image().kernels()) {
      if (signature.name != name && !signature.name.ends_with("::" + name)) continue;
      try {
        layouts_for(specs, signature);
        suitable.push_back(signature.symbol);
      } catch (const Error&) {  // Another overload may suit them.
      }
    }
    if (suitable.size() != 1) throw;
    return module.kernel(suitable[0]);
  }
}

DeviceArguments::DeviceArguments(const Engine& engine, const std::vector<ArgumentSpec>& specs,
                                 const Signature& signature)
    : specs_(specs), layouts_(layouts_for(specs, signature)) {
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const auto& [element, size, is_null] = layouts_[i];
    if (is_null) {
      list.emplace_back(nullptr);
    } else if (!element) {
      std::visit([this](auto value) { list.emplace_back(value); }, specs[i].numbers[0]);
    } else if (!specs[i].is_buffer() || signature.parameters[i].type.kind == TypeKind::structure) {
      list.push_back(Argument::from_bytes(bytes_of(specs[i], layouts_[i])));
    } else {
      const auto& buffer = buffers_[i] = engine.allocate<std::byte>(element->bytes_for(size));
      specs[i].form == ArgumentSpec::Form::zeros ? buffer.zero()
                                                 : buffer.upload(bytes_of(specs[i], layouts_[i]));
      list.emplace_back(buffer);
    }
  }
}

std::map<std::size_t, Array> DeviceArguments::download(
    const std::function<bool(std::size_t)>& is_wanted_whole) const {
  std::map<std::size_t, Array> arrays;
  for (const auto& [position, buffer] : buffers_) {
    const auto& element = layouts_[position].element.value();
    const auto size = layouts_[position].size;
    const auto count = is_wanted_whole(position) ? size : std::min(size, elements_shown);
    const auto& spec = specs_[position];
    arrays[position] = {
        element, spec.form == ArgumentSpec::Form::file ? spec.file.shape : std::vector{size},
        buffer.subview(0, element.bytes_for(count)).download(), spec.file.is_complex};
  }
  return arrays;
}

}  // namespace cukiln::cli
