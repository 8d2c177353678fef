// Reading operands, and turning them into the engine's arguments.
#include "operands.hpp"

#include "types.hpp"

namespace cukiln::python {
namespace {

Argument integer_from(nb::handle value) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return number;
  if (std::uint64_t large = 0; nb::try_cast(value, large)) return large;
  throw Unusable{"is an integer that does not fit in 64 bits",
                 "pass a value in range, or a float for a floating-point parameter"};
}

std::span<std::byte> host_bytes(const Array& array) {
  return {static_cast<std::byte*>(array.address), array.bytes()};
}

}  // namespace

std::string Operands::name_of(const Operand& operand) const {
  if (!operand.name.empty()) return operand.name;
  return "argument " + std::to_string(operand.position) + " of '" + callee_ + "'";
}

Operands::Placed& Operands::placed() {
  if (!placed_) placed_ = Held(Placed{});
  return *placed_;
}

std::size_t Operands::add(nb::handle value, const Layout* wanted, std::size_t position,
                          std::string name) {
  const auto number = operands_.size();
  auto& operand = operands_.emplace_back();
  operand.position = position;
  operand.name = std::move(name);
  naming([&] { return name_of(operands_[number]); }, [&] { read(number, value, wanted); });
  return number;
}

std::size_t Operands::add_argument(nb::handle value, const Layout* wanted, std::size_t position) {
  return add(value, wanted, position, {});
}

std::vector<std::size_t> Operands::add_arguments(nb::handle values, const Signature& signature) {
  const auto tuple = nb::borrow<nb::tuple>(values);
  std::vector<std::size_t> numbers(tuple.size());
  // With another count, that is what the engine has to say.
  const bool has_types = numbers.size() == signature.parameters.size();
  operands_.reserve(operands_.size() + numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = add_argument(PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(i)),
                              has_types ? signature.parameters[i].layout.get() : nullptr, i);
  }
  return numbers;
}

std::size_t Operands::add_value(nb::handle value, const Layout* wanted, std::string name) {
  return add(value, wanted, 0, std::move(name));
}

std::size_t Operands::add_array(nb::handle value, std::optional<DataType> type, bool is_written,
                                std::string name) {
  auto array = read_array(*engine_, value, name.c_str());
  if (type && array.type != *type && array.type != DataType()) {
    refuse("invalid-argument",
           name + " has elements of '" + array.type.layout().name + "', but '" + callee_ +
               "' takes '" + type->layout().name + "'",
           "convert the array, or make the kernel for its type");
  }
  if (is_written && array.read_only)
    refuse("invalid-argument", name + " is read-only", "pass memory that may be written");
  take_array(operands_.emplace_back(Operand{.name = std::move(name)}), std::move(array), nullptr,
             is_written);
  return operands_.size() - 1;
}

void Operands::read(std::size_t number, nb::handle value, const Layout* wanted) {
  auto& operand = operands_[number];
  auto& result = operand.value;
  auto* const object = value.ptr();
  if (PyFloat_CheckExact(object)) return void(result.emplace(PyFloat_AsDouble(object)));
  if (PyLong_CheckExact(object)) return void(result.emplace(integer_from(value)));
  if (PyBool_Check(object)) return void(result.emplace(object == Py_True));
  if (value.is_none()) return void(result.emplace(nullptr));
  const auto facts = facts_about(value);
  switch (facts.kind) {
    case ValueKind::integer: result = integer_from(value); break;
    case ValueKind::real: result.emplace(PyFloat_AsDouble(object)); break;
    case ValueKind::typed_value: {
      static constinit Helper bytes_of("_types", "bytes_and_type_of");
      const auto pair = bytes_of(value);
      const auto bytes = nb::cast<nb::bytes>(pair[0]);
      result = Argument::from_bytes({static_cast<const std::byte*>(bytes.data()), bytes.size()},
                                    nb::cast<DataType>(pair[1]));
      break;
    }
    case ValueKind::members: read_members(number, value, wanted); break;
    case ValueKind::texture: result.emplace(*nb::inst_ptr<TextureObject>(value)->texture); break;
    case ValueKind::handle: {
      const auto& handle = *nb::inst_ptr<HandleObject>(value);
      result = *handle.argument;
      // It has a stream and a lifetime like any other.
      if (!handle.array.is_none()) add_array(handle.array, std::nullopt, false, name_of(operand));
      break;
    }
    default: {
      auto array = read_array(*engine_, value, facts);
      const bool is_written = !array.read_only && (wanted == nullptr || !wanted->read_only);
      take_array(operand, std::move(array), wanted, is_written);
    }
  }
}

void Operands::read_members(std::size_t number, nb::handle value, const Layout* wanted) {
  if (wanted == nullptr) {
    throw Unusable{"is matched to the members of its parameter, which is not known",
                   "pass one argument for each parameter, and name an overload by its parameters"};
  }
  static constinit Helper leaves_of("_structs", "leaves_of");
  const auto whole = name_of(operands_[number]);
  operands_[number].struct_bytes = wanted->size;
  for (const auto leaf : leaves_of(value, nb::cast(wanted, nb::rv_policy::reference))) {
    const auto* layout = nb::cast<const Layout*>(leaf[2]);
    const auto path = nb::cast<std::string>(leaf[0]);
    const auto operand =
        add_value(members_.emplace_back(leaf[3]), layout, "member '" + path + "' of " + whole);
    operands_[number].members.push_back(
        {nb::cast<std::size_t>(leaf[1]), DataType(*layout), operand});
  }
}

void Operands::take_array(Operand& operand, Array array, const Layout* wanted, bool is_written) {
  constexpr std::size_t most_lanes = 4;
  if (const auto* element = wanted != nullptr ? wanted->element : nullptr; element != nullptr) {
    // An array of the shape (n, 4) passes for `float4*`.
    if (array.last_extent > 1 && array.last_extent <= most_lanes &&
        element->kind == Layout::Kind::structure &&
        element->size == array.last_extent * array.type.size()) {
      array.count /= array.last_extent;
      array.type = DataType({.kind = Layout::Kind::structure,
                             .name = array_of(array.type, array.last_extent).layout().name,
                             .size = element->size,
                             .members = {{"", &array_of(array.type, array.last_extent).layout()}}});
    }
    // Otherwise the types differ, which the engine reports.
    if (element->size == array.type.size() || array.type == DataType())
      operand.alignment = std::max<std::size_t>(element->alignment, 1);
  }
  if (array.on_host) {
    placed().staging.add(host_bytes(array), is_written);
  } else if (gives_bounds_ && array.buffer == nullptr) {
    placed();
  }
  operand.array = std::move(array);
}

void Operands::require_device_arrays(const char* reason) const {
  for (const auto& operand : operands_) {
    if (!operand.array || !operand.array->on_host) continue;
    refuse("invalid-argument", name_of(operand) + " is on the host, but " + reason,
           "pass a buffer from Engine.upload, or an array that is on the GPU");
  }
}

std::vector<const Array*> Operands::device_arrays() const {
  std::vector<const Array*> arrays;
  for (const auto& operand : operands_) {
    if (operand.array && !operand.array->on_host) arrays.push_back(&*operand.array);
  }
  return arrays;
}

void Operands::place() {
  if (placed_) placed_->staging.copy_in(*engine_);
  for (auto& operand : operands_) {
    if (!operand.array || operand.array->buffer != nullptr) continue;
    const auto& array = *operand.array;
    auto* const start = static_cast<std::byte*>(array.address);
    operand.memory = array.on_host && array.count > 0 ? placed_->staging.copy_of(host_bytes(array))
                                                      : engine_->view(start, array.bytes());
    if (gives_bounds_ && !array.on_host)
      placed_->bounds.push_back(engine_->register_memory(start, array.bytes()));
  }
}

const View<std::byte>& Operands::memory(std::size_t number) const {
  const auto& operand = operands_[number];
  const auto* buffer = operand.array.value().buffer;
  return buffer != nullptr ? buffer->memory->bytes : operand.memory;
}

Argument Operands::argument(std::size_t number) const {
  const auto& operand = operands_[number];
  if (operand.value) return *operand.value;
  if (operand.array) {
    // Unlike `data`, this leaves a buffer's uses followed.
    const auto* buffer = operand.array->buffer;
    if ((buffer == nullptr || !buffer->is_variable) &&
        l2_window(memory(number)).address % operand.alignment != 0) {
      refuse("invalid-argument",
             name_of(operand) + " does not start at a multiple of " +
                 std::to_string(operand.alignment) + " bytes, as the kernel's type needs",
             "pass a copy, or a slice that starts on a whole element");
    }
    return {memory(number), operand.array->type, operand.array->read_only};
  }
  std::vector<std::byte> bytes(operand.struct_bytes);
  for (const auto& [offset, type, member] : operand.members) {
    argument(member).store(type, std::span(bytes).subspan(offset, type.size()),
                           name_of(operands_[member]));
  }
  return Argument::from_bytes(bytes);
}

std::vector<Argument> Operands::arguments(const std::vector<std::size_t>& numbers) const {
  std::vector<Argument> list;
  list.reserve(numbers.size());
  for (const auto number : numbers) list.push_back(argument(number));
  return list;
}

}  // namespace cukiln::python
