// The arguments whose types are not known as the host is compiled.
#include <cstring>

#include "device/arguments.hpp"
#include "device/device.hpp"
#include "diagnostics/text.hpp"
#include "types/host_layout.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::inline CUKILN_RELEASE {

void Argument::own_data() {
  auto copy = std::make_shared<std::string>(static_cast<const char*>(data_.data), data_.bits);
  data_.data = copy->data();
  kept_ = std::move(copy);
}

Argument Argument::from_bytes(std::span<const std::byte> bytes) {
  Argument argument;
  argument.data_ = {.role = Data::Role::bytes, .bits = bytes.size(), .data = bytes.data()};
  if (!bytes.empty()) argument.own_data();
  return argument;
}

Argument Argument::from_bytes(std::span<const std::byte> bytes, DataType type) {
  using enum Layout::Kind;
  const auto& layout = type.layout();
  if (bytes.size() != layout.size) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("a '{}' has {}, but there are {}", layout.name,
                             detail::counted(layout.size, "byte"), bytes.size()),
                 "pass the bytes of one value");
  }
  const auto& host = type.host_type(false);
  Argument argument;
  auto& data = argument.data_;
  const bool is_number = layout.kind != unknown && layout.kind < pointer && layout.size <= 8 &&
                         host.type.kind != TypeKind::structure;
  if (!is_number && layout.kind != pointer) {
    argument = from_bytes(bytes);
    if (layout.kind == unknown) return argument;
    data.role = Data::Role::structure;
    data.key = *host.digest | detail::key_value_bit;
    data.type = &host;
    return argument;
  }
  std::memcpy(&data.bits, bytes.data(), bytes.size());
  if (layout.kind == pointer) {
    return {std::bit_cast<const void*>(data.bits),
            layout.element->size > 0 ? DataType(*layout.element) : DataType(), layout.read_only};
  }
  if (const auto unused = 64 - 8 * layout.size; layout.kind == signed_integer)
    data.bits = static_cast<std::int64_t>(data.bits << unused) >> unused;
  data.key = detail::key_of(host.type);
  data.type = &host;
  return argument;
}

Argument::Argument(const void* address, DataType element, bool read_only) {
  const auto& host = element.host_type(read_only);
  data_.role = Data::Role::pointer;
  data_.key = detail::has_members_or_target(host.type)
                  ? *host.digest | detail::key_address_bit | (read_only ? detail::key_const_bit : 0)
                  : detail::key_of(host.type, true, read_only);
  data_.type = &host;
  data_.bits = reinterpret_cast<std::uintptr_t>(address);
}

Argument::Argument(const detail::Memory& memory, DataType element, bool read_only)
    : Argument(memory.address, element, read_only) {
  memory_ = memory;
  data_.role = Data::Role::buffer;
  if (memory.owner.identity == nullptr) data_.key = 0;
  data_.owner = memory.owner;
  data_.uses = memory.uses.get();
}

void Argument::store(DataType type, std::span<std::byte> place, std::string_view name) const {
  const auto& layout = type.layout();
  if (place.size() != layout.size) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("{} has {}, but its place has {}", name,
                             detail::counted(layout.size, "byte"), place.size()),
                 "give a place of the type's size");
  }
  Parameter parameter{
      .type_name = layout.name,
      .type = layout.kind == Layout::Kind::array || layout.kind == Layout::Kind::unknown
                  ? Type{TypeKind::structure, layout.size}
                  : detail::brief_type(layout),
      .read_only = layout.read_only,
      .layout = detail::layout_of(type.host_type(false))};
  if (layout.kind == Layout::Kind::pointer) parameter.pointee = detail::brief_type(*layout.element);
  std::uint64_t bits = 0;
  if (const auto fit = fit_argument(parameter, data_, bits); !passes(fit))
    detail::fail(explain_misfit(parameter, name, data_, fit));
  // From here on, nothing can tell which work uses it.
  if (data_.uses != nullptr) data_.uses->lose_track();
  if (data_.role == Data::Role::buffer)
    bits = reinterpret_cast<std::uintptr_t>(memory_.exposed_address());
  std::memcpy(place.data(), data_.data != nullptr ? data_.data : &bits, place.size());
}

}  // namespace cukiln::inline CUKILN_RELEASE
