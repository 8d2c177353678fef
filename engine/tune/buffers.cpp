#include "tune/buffers.hpp"

#include <algorithm>

#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"

namespace cukiln::detail {

TunedBuffers::TunedBuffers(const Engine& engine, const TuneOptions& options,
                           const std::optional<Signature>& signature)
    : tolerance_(options.tolerance) {
  using enum ArgumentData::Role;
  for (std::size_t i = 0; i < options.other_buffers.size(); ++i) {
    const auto name = fmt::format("other_buffers[{}]", i);
    if (options.other_buffers[i].data_.role != buffer)
      fail(code::invalid_argument, name + " is not a buffer", "pass a Buffer or a View");
    add(engine, options.other_buffers[i], name, nullptr, true);
  }
  std::vector<std::size_t> raw_pointers;
  for (std::size_t i = 0; i < options.arguments.size(); ++i) {
    const auto& data = options.arguments[i].data_;
    const auto* parameter =
        signature && i < signature->parameters.size() ? &signature->parameters[i] : nullptr;
    if (parameter != nullptr && parameter->read_only) continue;
    const bool is_pointer = data.role == pointer || (data.role == handle && parameter != nullptr &&
                                                     parameter->type.kind == TypeKind::pointer);
    if (is_pointer && data.bits != 0 && !data.type->is_const) raw_pointers.push_back(i);
    if (data.role != buffer) continue;
    add(engine, options.arguments[i], fmt::format("argument {}", i), parameter,
        std::count(options.scratch.begin(), options.scratch.end(), i) == 0);
  }
  for (const auto i : raw_pointers) {
    if (covers(options.arguments[i].data_.bits)) continue;
    fail(code::invalid_argument,
         fmt::format("argument {} is a raw pointer, so what the kernel writes there could be "
                     "neither checked nor undone",
                     i),
         "pass engine.view(pointer, count), or make the parameter a pointer to const");
  }
}

std::vector<std::size_t> TunedBuffers::sizes_in(const TuneOptions& options) {
  std::vector<std::size_t> sizes;
  for (const auto* list : {&options.arguments, &options.other_buffers}) {
    for (const auto& argument : *list) {
      if (argument.data_.role == ArgumentData::Role::buffer)
        sizes.push_back(argument.memory_.bytes);
    }
  }
  return sizes;
}

void TunedBuffers::add(const Engine& engine, const Argument& argument, std::string name,
                       const Parameter* parameter, bool is_compared) {
  const auto& type = *argument.data_.type;
  if (type.is_const || argument.memory_.bytes == 0) return;
  // Bytes pass for any pointer, and anything passes for void*.
  const bool is_declared = parameter != nullptr && parameter->pointee.kind != TypeKind::unknown;
  auto& entry =
      entries_.emplace_back(Entry{std::move(name), View<std::byte>(argument.memory_),
                                  is_declared ? parameter->pointee : type.type,
                                  is_declared ? parameter->type_name : name_of(type), is_compared});
  try {
    entry.on_device = engine.allocate<std::byte>(entry.memory.size());
  } catch (const Error& error) {
    if (error.code() != code::out_of_memory) throw;
    entry.on_host = entry.memory.download();
    return;
  }
  entry.on_device.copy_from(entry.memory);
}

bool TunedBuffers::covers(std::uint64_t address) const {
  return std::any_of(entries_.begin(), entries_.end(), [address](const Entry& entry) {
    return address - reinterpret_cast<std::uintptr_t>(entry.memory.data()) < entry.memory.size();
  });
}

void TunedBuffers::restore(StreamRef stream) const {
  for (const auto& entry : entries_) {
    entry.on_host.empty() ? entry.memory.copy_from_async(entry.on_device, stream)
                          : entry.memory.upload_async(entry.on_host, stream);
  }
}

bool TunedBuffers::take_reference() {
  bool has_changed = false;
  for (auto& entry : entries_) {
    if (!entry.is_compared) continue;
    const auto& expectation = entry.expectation.emplace(entry.memory.download(), entry.element,
                                                        entry.type_name, tolerance_);
    has_changed =
        has_changed ||
        expectation.difference(entry.on_host.empty() ? entry.on_device.download() : entry.on_host);
  }
  has_reference_ = true;
  return has_changed;
}

void TunedBuffers::check() const {
  for (const auto& entry : entries_) {
    if (!entry.expectation) continue;
    const auto difference = entry.expectation->difference(entry.memory.download());
    if (!difference) continue;
    fail(code::wrong_output, fmt::format("in {}, {}", entry.name, *difference),
         "correct the kernel for these values, or leave them out; if the difference is meant, "
         "raise the tolerance or mark the buffer as scratch");
  }
}

}  // namespace cukiln::detail
