// Reading operands, and turning them into the engine's arguments.
#include "operands.hpp"

#include "torch_tensors.hpp"
#include "types.hpp"

namespace cukiln::python {
namespace {

void append_integer(std::vector<Argument>& values, nb::handle value) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return void(values.emplace_back(number));
  if (std::uint64_t large = 0; nb::try_cast(value, large)) return void(values.emplace_back(large));
  throw Unusable{"is an integer that does not fit in 64 bits",
                 "pass a value in range, or a float for a floating-point parameter"};
}

std::span<std::byte> host_bytes(const Array& array) {
  return {static_cast<std::byte*>(array.address), array.bytes()};
}

}  // namespace

Operands::Name Operands::add_name(std::string text) {
  names_.push_back(std::move(text));
  return {.text = names_.size() - 1};
}

std::string Operands::text_of(Name name) const {
  if (name.text != none) return names_[name.text];
  return "argument " + std::to_string(name.position) + " of '" + callee_ + "'";
}

void Operands::read_arguments(std::span<PyObject* const> values, const Signature& signature) {
  argument_count_ = values.size();
  // With another count, that is what the engine has to say.
  const bool has_types = argument_count_ == signature.parameters.size();
  values_.reserve(argument_count_);
  arrays_.reserve(argument_count_);
  for (std::size_t i = 0; i < argument_count_; ++i) {
    read(values[i], has_types ? signature.parameters[i].layout.get() : nullptr, {i});
  }
  read_put_off();
}

void Operands::read_argument(nb::handle value, const Layout* wanted, std::size_t position) {
  argument_count_ = 1;
  read(value, wanted, {position});
  read_put_off();
}

void Operands::read_value(nb::handle value, const Layout* wanted, const std::string& name) {
  argument_count_ = 1;
  read(value, wanted, add_name(name));
  read_put_off();
}

void Operands::read(nb::handle value, const Layout* wanted, Name name) {
  auto* const object = value.ptr();
  naming([&] { return text_of(name); },
         [&] {
           if (PyFloat_CheckExact(object))
             return void(values_.emplace_back(PyFloat_AsDouble(object)));
           if (PyLong_CheckExact(object)) return append_integer(values_, value);
           if (PyBool_Check(object)) return void(values_.emplace_back(object == Py_True));
           if (value.is_none()) return void(values_.emplace_back(nullptr));
           read_object(value, wanted, name);
         });
}

void Operands::read_object(nb::handle value, const Layout* wanted, Name name) {
  const auto facts = facts_about(value);
  switch (facts.kind) {
    case ValueKind::integer: return append_integer(values_, value);
    case ValueKind::real: values_.emplace_back(PyFloat_AsDouble(value.ptr())); return;
    case ValueKind::members: return read_members(value, wanted, name);
    case ValueKind::texture:
      values_.emplace_back(*nb::inst_ptr<TextureObject>(value)->texture);
      return;
    case ValueKind::typed_value: {
      static constinit Helper bytes_of("_types", "bytes_and_type_of");
      const auto pair = bytes_of(value);
      const auto bytes = nb::cast<nb::bytes>(pair[0]);
      values_.push_back(
          Argument::from_bytes({static_cast<const std::byte*>(bytes.data()), bytes.size()},
                               nb::cast<DataType>(pair[1])));
      return;
    }
    case ValueKind::handle: {
      const auto& handle = *nb::inst_ptr<HandleObject>(value);
      values_.push_back(*handle.argument);
      // It has a stream and a lifetime like any other.
      if (!handle.array.is_none()) add_array(handle.array, std::nullopt, false, text_of(name));
      return;
    }
    default: break;
  }
  arrays_.push_back({read_array(*engine_, value, facts), name, values_.size()});
  values_.emplace_back(nullptr);
  auto& used = arrays_.back();
  take(used, wanted, !used.array.read_only && (wanted == nullptr || !wanted->read_only));
}

void Operands::read_members(nb::handle value, const Layout* wanted, Name name) {
  if (wanted == nullptr) {
    throw Unusable{"is matched to the members of its parameter, which is not known",
                   "pass one argument for each parameter, and name an overload by its parameters"};
  }
  static constinit Helper leaves_of("_structs", "leaves_of");
  put_off_.push_back(
      {leaves_of(value, nb::cast(wanted, nb::rv_policy::reference)), structs_.size(), name});
  structs_.push_back({values_.size(), wanted->size});
  values_.emplace_back(nullptr);
}

// No leaf is a struct in turn, so the list does not grow meanwhile.
void Operands::read_put_off() {
  for (const auto& [leaves, structure, whole] : put_off_) {
    for (const auto leaf : leaves) {
      const auto* layout = nb::cast<const Layout*>(leaf[2]);
      const auto name =
          add_name("member '" + nb::cast<std::string>(leaf[0]) + "' of " + text_of(whole));
      structs_[structure].members.push_back(
          {nb::cast<std::size_t>(leaf[1]), DataType(*layout), values_.size(), name});
      read(nb::object(leaf[3]), layout, name);
    }
  }
}

std::size_t Operands::add_array(nb::handle value, std::optional<DataType> type, bool is_written,
                                const std::string& name) {
  auto array = read_array(*engine_, value, name.c_str());
  if (type && array.type != *type && array.type != DataType()) {
    refuse("invalid-argument",
           name + " has elements of '" + array.type.layout().name + "', but '" + callee_ +
               "' takes '" + type->layout().name + "'",
           "convert the array, or make the kernel for its type");
  }
  if (is_written && array.read_only)
    refuse("invalid-argument", name + " is read-only", "pass memory that may be written");
  arrays_.push_back({std::move(array), add_name(name)});
  take(arrays_.back(), nullptr, is_written);
  return arrays_.size() - 1;
}

void Operands::take(UsedArray& used, const Layout* wanted, bool is_written) {
  constexpr std::size_t most_lanes = 4;
  auto& array = used.array;
  if (array.read_only && array.type != DataType() && wanted != nullptr &&
      (wanted->name.starts_with('.') || wanted->kind == Layout::Kind::unknown)) {
    throw Unusable{"is read-only, and the kernel has no types that tell whether it writes there",
                   "if it only reads, pass cukiln.Untyped(array)"};
  }
  if (const auto* element = wanted != nullptr ? wanted->element : nullptr; element != nullptr) {
    // An array of the shape (n, 4) passes for `float4*`.
    if (element->kind == Layout::Kind::structure && array.last_extent > 1 &&
        array.last_extent <= most_lanes && element->size == array.last_extent * array.type.size()) {
      array.count /= array.last_extent;
      array.type = vector_of(array.type, array.last_extent);
    }
    // With another size the types differ, which the engine reports. A variable's address is not
    // asked for, as reloads could then no longer move it.
    if ((element->size == array.type.size() || array.type == DataType()) &&
        (array.buffer == nullptr || !array.buffer->is_variable))
      used.alignment = std::max<std::size_t>(element->alignment, 1);
  }
  if (!placed_ && (array.on_host || (gives_bounds_ && array.buffer == nullptr)))
    placed_ = Held(Placed{});
  if (array.on_host) placed_->staging.add(host_bytes(array), is_written);
  if (is_written) mark_written(array);
}

void Operands::require_device_arrays(const char* reason) const {
  for (const auto& used : arrays_) {
    if (!used.array.on_host) continue;
    refuse("invalid-argument", text_of(used.name) + " is on the host, but " + reason,
           "pass a buffer from Engine.upload, or an array that is on the GPU");
  }
}

std::vector<const Array*> Operands::device_arrays() const {
  std::vector<const Array*> arrays;
  for (const auto& used : arrays_) {
    if (!used.array.on_host) arrays.push_back(&used.array);
  }
  return arrays;
}

void Operands::place() {
  if (placed_) placed_->staging.copy_in(*engine_);
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    auto& [array, name, value, alignment, view] = arrays_[number];
    if (array.buffer == nullptr) {
      auto* const start = static_cast<std::byte*>(array.address);
      view = array.on_host && array.count > 0 ? placed_->staging.copy_of(host_bytes(array))
                                              : engine_->view(start, array.bytes());
      if (gives_bounds_ && !array.on_host)
        placed_->bounds.push_back(engine_->register_memory(start, array.bytes()));
    }
    // Unlike `data`, this leaves a buffer's uses followed.
    if (alignment > 1 && (l2_window(memory(number)).address & (alignment - 1)) != 0) {
      refuse("invalid-argument",
             text_of(name) + " does not start at a multiple of " + std::to_string(alignment) +
                 " bytes, as the kernel's type needs",
             "pass a copy, or a slice that starts on a whole element");
    }
    if (value != none) values_[value] = as_argument(number);
  }
  for (const auto& [whole, size, members] : structs_) {
    std::vector<std::byte> bytes(size);
    for (const auto& [offset, type, value, name] : members)
      values_[value].store(type, std::span(bytes).subspan(offset, type.size()), text_of(name));
    values_[whole] = Argument::from_bytes(bytes);
  }
}

const View<std::byte>& Operands::memory(std::size_t number) const {
  const auto& used = arrays_[number];
  return used.array.buffer != nullptr ? used.array.buffer->memory->bytes : used.memory;
}

Argument Operands::as_argument(std::size_t number) const {
  return {memory(number), array(number).type, array(number).read_only};
}

}  // namespace cukiln::python
