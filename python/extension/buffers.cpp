// Buffer and Variable.
#include <nanobind/stl/pair.h>

#include <bit>

#include "operands.hpp"
#include "options.hpp"
#include "types.hpp"

namespace cukiln::python {
namespace {

using Memory = BufferObject::Memory;

Memory owning(Buffer<std::byte> buffer) {
  auto owner = std::make_shared<Buffer<std::byte>>(std::move(buffer));
  return {*owner, owner};
}

/// `make` takes the number of bytes, and gives the Memory.
template <class Make>
BufferObject make_buffer(const EngineObject& owner, nb::handle shape, nb::handle dtype,
                         const Make& make) {
  BufferObject buffer{.engine = owner.engine, .dtype = nb::borrow(dtype)};
  buffer.type = naming("dtype", [&] { return type_from(dtype); });
  auto bytes = buffer.type.size();
  const auto extents = PyIndex_Check(shape.ptr()) != 0 ? nb::make_tuple(shape) : nb::tuple(shape);
  for (const auto given : extents) {
    std::size_t extent = 0;
    if (PyIndex_Check(given.ptr()) == 0 || !nb::try_cast(given, extent) ||
        __builtin_mul_overflow(bytes, extent, &bytes)) {
      refuse("invalid-argument",
             std::string("no buffer can have the shape ") + nb::repr(shape).c_str(),
             "give integers that are not negative, and that fit in memory");
    }
    buffer.shape.push_back(extent);
  }
  buffer.memory = hold([&] { return make(*owner.engine, bytes); });
  return buffer;
}

void require_same_elements(const BufferObject& buffer, const Array& array) {
  const auto bytes = buffer.memory->bytes.size();
  const bool has_types = buffer.type != DataType() && array.type != DataType();
  if (array.bytes() == bytes && (!has_types || array.type == buffer.type)) return;
  refuse("invalid-argument",
         "cannot copy " + std::to_string(array.count) + " of '" + array.type.layout().name +
             "' to " + std::to_string(bytes / buffer.type.size()) + " of '" +
             buffer.type.layout().name + "'",
         "give both sides the same dtype and size");
}

/// Without a stream, a copy comes after all the work on the device, in any framework's streams.
void upload_bytes(const BufferObject& self, std::span<const std::byte> host,
                  std::optional<StreamRef> stream) {
  unlocked([&] {
    if (!stream) self.engine->synchronize();
    self.memory->bytes.upload_async(host, stream.value_or(StreamRef()));
    self.engine->stream(stream.value_or(StreamRef()).handle()).synchronize();
  });
}

void copy_from(const BufferObject& self, const ArrayLike& source, const StreamLike& given) {
  const auto stream = stream_from(given);
  const auto& target = self.memory->bytes;
  if (const BufferObject* other = nullptr; nb::try_cast(source, other) && other != nullptr) {
    require_same_elements(self, read_array(*other->engine, source, "the source"));
    return unlocked([&] {
      stream ? target.copy_from_async(other->memory->bytes, *stream)
             : target.copy_from(other->memory->bytes);
    });
  }
  const auto array = read_array(*self.engine, source, "the source");
  require_same_elements(self, array);
  if (array.on_host)
    return upload_bytes(self, {static_cast<const std::byte*>(array.address), array.bytes()},
                        stream);
  const std::string callee = "copy_from";
  Operands operands(self.engine, callee);
  const auto from = operands.add_array(source, std::nullopt, false, "the source");
  operands.add_array(nb::find(self), std::nullopt, true, "the target");
  operands.run(stream,
               [&](StreamRef queue) { target.copy_from_async(operands.memory(from), queue); });
}

nb::object upload(const EngineObject& owner, const ArrayLike& source) {
  const auto array = read_array(*owner.engine, source, "the array");
  const auto described =
      helper("_arrays", "shape_and_dtype")(source, array.count, dtype_of(array.type));
  const std::span host(static_cast<const std::byte*>(array.address),
                       array.on_host ? array.bytes() : 0);
  auto buffer = nb::cast(
      make_buffer(owner, described[0], described[1], [&](const Engine& engine, std::size_t bytes) {
        return owning(array.on_host ? engine.upload(host) : engine.allocate<std::byte>(bytes));
      }));
  if (!array.on_host)
    copy_from(nb::cast<const BufferObject&>(buffer), source, nb::borrow<StreamLike>(nb::none()));
  return buffer;
}

NumpyArray download(const BufferObject& self, const StreamLike& given) {
  const auto stream = stream_from(given);
  const auto pair = naming("the buffer", [&] {
    return helper("_types", "empty_array")(self.shape, self.dtype, self.memory->bytes.size());
  });
  auto* host = std::bit_cast<std::byte*>(nb::cast<std::uintptr_t>(pair[1]));
  unlocked([&] {
    const auto& bytes = self.memory->bytes;
    if (!stream) self.engine->synchronize();
    bytes.download_async({host, bytes.size()}, stream.value_or(StreamRef()));
    self.engine->stream(stream.value_or(StreamRef()).handle()).synchronize();
  });
  return nb::borrow<NumpyArray>(nb::object(pair[0]));
}

BufferObject slice(const BufferObject& self, const nb::slice& rows) {
  const auto [first, end, step, count] = rows.compute(self.shape.empty() ? 0 : self.shape[0]);
  if (step != 1 || self.shape.empty())
    refuse("invalid-argument", "a part of a buffer is a run of its rows", "leave the step out");
  auto part = self;
  part.shape[0] = count;
  const auto& [bytes, owner] = *self.memory;
  const auto row = count > 0 ? bytes.size() / self.shape[0] : 0;
  part.memory = Held(Memory{bytes.subview(first * row, count * row), owner});
  return part;
}

void set_variable(const VariableObject& self, const Anything& value) {
  using enum ValueKind;
  if (const auto kind = facts_about(value).kind;
      !value.is_none() && kind != integer && kind != real && kind != typed_value && kind != members)
    return copy_from(self, nb::borrow<ArrayLike>(value), nb::borrow<StreamLike>(nb::none()));
  const auto type = self.shape.empty() ? self.type : array_of(self.type, self.shape[0]);
  Operands operands(self.engine, self.name);
  const auto name = "the value of '" + self.name + "'";
  operands.read_value(value, &type.layout(), name);
  if (operands.staging() != nullptr || !operands.device_arrays().empty()) {
    refuse("invalid-argument", name + " has an array, which a variable cannot keep alive",
           "give ctypes.c_void_p(address), and keep the array yourself");
  }
  std::vector<std::byte> bytes(type.size());
  unlocked([&] {
    operands.place();
    operands.arguments()[0].store(type, bytes, name);
  });
  upload_bytes(self, bytes, std::nullopt);
}

std::uintptr_t address_of(const BufferObject& self) {
  return reinterpret_cast<std::uintptr_t>(unlocked([&] { return self.memory->bytes.data(); }));
}

nb::object export_tensor(const BufferObject& self, const nb::kwargs& keywords) {
  const auto type = dlpack_type_of(self.type == DataType() ? number_type("uint8") : self.type);
  if (self.engine->device().emulated || !type)
    throw nb::buffer_error("only a GPU's buffer of numbers can be shared; use download()");
  unlocked([&] { self.engine->synchronize(); });  // So it is ready for any stream.
  const nb::ndarray<nb::array_api> tensor(std::bit_cast<void*>(address_of(self)), self.shape.size(),
                                          self.shape.data(), nb::find(self), nullptr, *type,
                                          dlpack::cuda, self.engine->device().index);
  nb::dict passed;
  for (const auto& [key, value] : keywords) {
    if (!key.equal(nb::str("stream"))) passed[key] = value;
  }
  return nb::cast(tensor).attr("__dlpack__")(**passed);
}

void bind_buffer_classes(nb::module_& module) {
  using Self = BufferObject;
  nb::class_<Self>(
      module, "Buffer",
      "Device memory. Dropping it does not wait: it is freed after the work that uses it.")
      .def_prop_ro(
          "shape",
          [](const Self& self) {
            return nb::typed<nb::tuple, int, nb::ellipsis>(nb::tuple(nb::cast(self.shape)));
          })
      .def_prop_ro(
          "dtype", [](const Self& self) { return nb::borrow<Anything>(self.dtype); },
          "As it was given.")
      .def_prop_ro("nbytes", [](const Self& self) { return self.memory->bytes.size(); })
      .def_prop_ro("address", &address_of, "The device pointer.")
      .def("__len__", [](const Self& self) { return self.shape.empty() ? 1 : self.shape[0]; })
      .def("__getitem__", &slice, "A view of some rows, which keeps the buffer alive.")
      .def("download", &download, "stream"_a = nb::none(),
           "A NumPy copy, after all the work on the device, or after that in `stream`.")
      .def("copy_from", &copy_from, "source"_a, "stream"_a = nb::none(),
           "Copies an array of the same dtype and size. It waits if that is on the host.")
      .def(
          "zero",
          [](const Self& self, const StreamLike& given) {
            const auto stream = stream_from(given);
            unlocked([&] { self.memory->bytes.zero_async(stream.value_or(StreamRef())); });
          },
          "stream"_a = nb::none(), "Queues a fill with zeros.")
      .def(
          "__array__",
          [](const Self& self, const DTypeLike&, std::optional<bool> copy) {
            if (copy == false) throw nb::value_error("NumPy can only have a copy of a Buffer");
            return download(self, nb::borrow<StreamLike>(nb::none()));
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", &export_tensor, nb::sig("def __dlpack__(self, **options: Any) -> Any"))
      .def("__dlpack_device__",
           [](const Self& self) {
             return std::pair<int, int>(dlpack::cuda, self.engine->device().index);
           })
      .def_prop_ro("__cuda_array_interface__", [](const Self& self) {
        if (self.engine->device().emulated)
          throw nb::attribute_error("the emulator's memory is not CUDA's");
        return nb::borrow<Anything>(
            helper("_types", "cuda_interface")(address_of(self), self.shape, self.dtype));
      });

  nb::class_<VariableObject, Self>(module, "Variable", "A `__device__` or `__constant__` variable.")
      .def(
          "get",
          [](const VariableObject& self) {
            return nb::borrow<Anything>(
                nb::object(download(self, nb::borrow<StreamLike>(nb::none()))[nb::tuple()]));
          },
          "A NumPy scalar or array, after all the work on the device.")
      .def("set", &set_variable, "value"_a.none(),
           "Takes what a launch would take for its type, or an array of all its elements.");

  nb::class_<UntypedObject>(module, "Untyped", "Wraps an array, so that it passes for any pointer.")
      .def(
          "__init__",
          [](UntypedObject* self, ArrayLike array) { new (self) UntypedObject{std::move(array)}; },
          "array"_a);
}

}  // namespace

VariableObject variable_of(const ModuleObject& module, const std::string& name, nb::handle dtype) {
  VariableObject variable{
      {.engine = module.engine, .dtype = nb::borrow(dtype), .is_variable = true}, name};
  variable.type = naming("dtype", [&] { return type_from(dtype); });
  variable.memory = hold([&] { return Memory{module.module->variable(name, variable.type)}; });
  if (const auto count = variable.memory->bytes.size() / variable.type.size(); count != 1)
    variable.shape = {count};
  return variable;
}

void bind_buffers(nb::module_& module, EngineClass& engine) {
  bind_buffer_classes(module);
  module.def(
      "_address_of",
      [](const nb::ndarray<nb::ro>& bytes) {
        return reinterpret_cast<std::uintptr_t>(bytes.data());
      },
      nb::sig("def _address_of(view: memoryview, /) -> int"));
  const auto allocator = [](auto make) {
    return [make](const EngineObject& self, const ShapeLike& shape, const DTypeLike& dtype) {
      return make_buffer(self, shape, dtype, [make](const Engine& owner, std::size_t bytes) {
        return owning((owner.*make)(bytes));
      });
    };
  };
  engine
      .def("allocate",
           allocator(static_cast<Buffer<std::byte> (Engine::*)(std::size_t) const>(
               &Engine::allocate<std::byte>)),
           "shape"_a, "dtype"_a.none(),
           "Uninitialized device memory. A dtype of None is bytes, which pass for any pointer.")
      .def("zeros", allocator(&Engine::zeros<std::byte>), "shape"_a, "dtype"_a.none())
      .def("allocate_managed", allocator(&Engine::allocate_managed<std::byte>), "shape"_a,
           "dtype"_a.none(), "Uninitialized memory that the host may use too, through its address.")
      .def("upload", &upload, "array"_a, nb::sig("def upload(self, array: ArrayLike) -> Buffer"),
           "A device copy of an array.")
      .def(
          "view",
          [](const EngineObject& self, std::uintptr_t address, const ShapeLike& shape,
             const DTypeLike& dtype) {
            return make_buffer(
                self, shape, dtype, [address](const Engine& owner, std::size_t bytes) {
                  return owning(owner.register_memory(std::bit_cast<std::byte*>(address), bytes));
                });
          },
          "address"_a, "shape"_a, "dtype"_a.none(),
          "Device memory that the caller allocated and keeps.")
      .def(
          "release_memory",
          [](const EngineObject& self) { unlocked([&] { self.engine->release_memory(); }); },
          "Waits for the device, and gives the memory of all that was dropped back to the driver.")
      .def(
          "reserve_l2",
          [](const EngineObject& self, std::size_t bytes) {
            unlocked([&] { self.engine->reserve_l2(bytes); });
          },
          "size"_a, "Sets so many bytes of L2 aside for the `l2_window` of launches.");
}

}  // namespace cukiln::python
