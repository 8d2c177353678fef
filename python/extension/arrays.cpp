#include "arrays.hpp"

#include <algorithm>
#include <array>

#include "torch_tensors.hpp"
#include "types.hpp"

namespace cukiln::python {
namespace {

using Numbers = std::array<std::int64_t, 64>;

CUstream_st* stream_at(std::uintptr_t handle) {
  constexpr std::uintptr_t legacy_stream = 1;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return handle == legacy_stream ? nullptr : reinterpret_cast<CUstream_st*>(handle);
}

/// `strides` count in units of `step`, and are null if there are no gaps.
void set_shape(Array& array, std::span<const std::int64_t> shape, const std::int64_t* strides,
               std::int64_t step) {
  bool is_contiguous = true;
  for (auto i = shape.size(); i-- > 0;) {
    const auto expected = static_cast<std::int64_t>(array.count) * step;
    is_contiguous &= strides == nullptr || shape[i] == 1 || strides[i] == expected;
    if (shape[i] < 0 || __builtin_mul_overflow(array.count, shape[i], &array.count))
      throw Unusable{"has a shape that no array can have", "check the code that describes it"};
  }
  if (shape.size() > 1) array.last_extent = shape.back();
  if (array.count == 0) {
    array.address = nullptr;
  } else if (!is_contiguous) {
    throw Unusable{"is not contiguous in C's order, so a kernel would misread it",
                   "pass a copy, from ascontiguousarray(x) or x.contiguous(); or pass the array "
                   "that it is a view of, and the strides as numbers"};
  } else if (array.address == nullptr) {
    throw Unusable{"has no memory", "pass a real array, and not one that only traces or wraps"};
  }
}

void require_device(const Engine& engine, int index) {
  const auto& device = engine.device();
  if (device.emulated) {
    throw Unusable{"is on a GPU, but the engine is the emulator",
                   "copy it to the host, or make the engine on that GPU", "wrong-device"};
  }
  if (index == device.index) return;
  throw Unusable{"is on GPU " + std::to_string(index) + ", but the engine is on GPU " +
                     std::to_string(device.index),
                 "move it there, or use Engine(" + std::to_string(index) + ")", "wrong-device"};
}

void read_tensor(const Engine& engine, const dlpack::Tensor& tensor, Array& array) {
  const auto place = tensor.device.device_type;
  array.on_host = place == dlpack::cpu || place == dlpack::cuda_host;
  if (!array.on_host && place != dlpack::cuda && place != dlpack::cuda_managed) {
    throw Unusable{"is neither on the host nor on a CUDA device", "move it to one of those",
                   "wrong-device"};
  }
  if (!array.on_host)
    require_device(engine, place == dlpack::cuda ? tensor.device.device_id : engine.device().index);
  const auto type = type_from(tensor.dtype);
  if (!type) {
    throw Unusable{"has elements of a type that CUDA lacks",
                   "convert it, or pass a view of it as bytes"};
  }
  array.type = *type;
  if (tensor.data != nullptr) array.address = static_cast<char*>(tensor.data) + tensor.byte_offset;
  set_shape(array, {tensor.shape, static_cast<std::size_t>(tensor.ndim)}, tensor.strides, 1);
}

void read_exchanged(const Engine& engine, const dlpack::ExchangeApi& api, Array& array) {
  dlpack::Tensor tensor;
  if (api.describe(array.object.ptr(), &tensor) != 0) {
    const nb::python_error error;
    const std::string cause = nb::str(error.value()).c_str();
    throw Unusable{"is no plain array: " + cause.substr(0, cause.find('\n')),
                   "pass a dense one, in the memory of the host or of a GPU"};
  }
  read_tensor(engine, tensor, array);
  if (array.on_host || array.names_stream) return;
  void* stream = nullptr;
  if (api.current_stream(tensor.device.device_type, tensor.device.device_id, &stream) != 0)
    throw nb::python_error();
  array.stream = stream_at(reinterpret_cast<std::uintptr_t>(stream));
  array.names_stream = true;
}

/// The capsule stays unconsumed, so that its own destructor ends the export.
void read_capsule(const Engine& engine, nb::handle capsule, Array& array) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    return read_tensor(
        engine, *static_cast<dlpack::Tensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor")),
        array);
  }
  constexpr auto name = "dltensor_versioned";
  const auto* managed =
      PyCapsule_IsValid(capsule.ptr(), name) != 0
          ? static_cast<dlpack::VersionedTensor*>(PyCapsule_GetPointer(capsule.ptr(), name))
          : nullptr;
  if (managed == nullptr || managed->version.major != 1)
    throw Unusable{"gives no tensor of DLPack 0 or 1", "pass it through another framework"};
  // What a kernel wrote to a copy would be lost.
  array.read_only |= (managed->flags & (dlpack::read_only_flag | dlpack::copied_flag)) != 0;
  read_tensor(engine, managed->tensor, array);
}

std::span<const std::int64_t> read_numbers(nb::handle given, Numbers& numbers) {
  const auto tuple =
      PyTuple_CheckExact(given.ptr()) ? nb::borrow<nb::tuple>(given) : nb::tuple(given);
  const auto count = tuple.size();
  if (count > numbers.size()) throw Unusable{"has over 64 dimensions", "flatten it"};
  for (std::size_t i = 0; i < count; ++i)
    numbers[i] = nb::cast<std::int64_t>(
        nb::handle(PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(i))));
  return {numbers.data(), count};
}

nb::handle intern(const char* text) {
  return PyUnicode_InternFromString(text);
}

/// NumPy's array interface and CUDA's have the same keys.
void read_interface(const Engine& engine, nb::handle holder, Array& array) {
  static const nb::handle on_host = intern("__array_interface__");
  static const nb::handle on_device = intern("__cuda_array_interface__");
  static const std::array keys{intern("data"), intern("shape"), intern("strides"), intern("mask"),
                               intern("stream")};
  static constinit Helper type_in("_types", "type_in_interface");
  const nb::dict interface = nb::cast<nb::dict>(holder.attr(array.on_host ? on_host : on_device));
  std::array<nb::handle, keys.size()> values;
  std::transform(keys.begin(), keys.end(), values.begin(), [&interface](nb::handle key) {
    auto* value = PyDict_GetItem(interface.ptr(), key.ptr());
    return value != nullptr ? value : Py_None;
  });
  const auto [data, shape, strides, mask, stream] = values;
  if (!mask.is_none()) throw Unusable{"has a mask", "pass its data and its mask as two arrays"};
  array.type = nb::cast<DataType>(type_in(holder, interface));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  array.address = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(data[0]));
  array.read_only |= PyObject_IsTrue(nb::object(data[1]).ptr()) != 0;
  Numbers extents;
  Numbers steps;
  const auto sizes = read_numbers(shape, extents);
  if (!strides.is_none() && read_numbers(strides, steps).size() != sizes.size())
    throw Unusable{"has not one stride for each dimension", "check the code that describes it"};
  set_shape(array, sizes, strides.is_none() ? nullptr : steps.data(),
            static_cast<std::int64_t>(array.type.size()));
  if (array.on_host) return;

  array.names_stream = !stream.is_none();
  if (array.names_stream) array.stream = stream_at(nb::cast<std::uintptr_t>(stream));
  std::optional<int> index = engine.device().index;
  if (array.count > 0 && !engine.device().emulated)
    index = unlocked([&] { return engine.device_holding(array.address); });
  if (!index)
    throw Unusable{"is not in the memory of any GPU", "keep the array that owns its memory"};
  require_device(engine, *index);
}

/// Its attributes take a fraction of the time of either protocol.
void read_cupy(const Engine& engine, Array& array) {
  static const std::array names{intern("data"),  intern("ptr"),   intern("device_id"),
                                intern("dtype"), intern("shape"), intern("strides")};
  const auto [data, ptr, device_id, dtype, shape, strides] = names;
  const nb::object memory = array.object.attr(data);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  array.address = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(memory.attr(ptr)));
  array.type = type_from_numpy(array.object.attr(dtype));
  Numbers extents;
  Numbers steps;
  set_shape(array, read_numbers(array.object.attr(shape), extents),
            read_numbers(array.object.attr(strides), steps).data(),
            static_cast<std::int64_t>(array.type.size()));
  const int index = array.count > 0 ? nb::cast<int>(memory.attr(device_id)) : engine.device().index;
  require_device(engine, index);
  if (std::exchange(array.names_stream, true)) return;
  static constinit Helper current_stream("cupy.cuda", "get_current_stream");
  array.stream = stream_at(nb::cast<std::uintptr_t>(current_stream(index).attr(ptr)));
}

void read_buffer(const Engine& engine, const BufferObject& buffer, Array& array) {
  const auto& owner = *buffer.engine;
  if (&owner != &engine && (owner.context() != engine.context() ||
                            owner.device().architecture != engine.device().architecture)) {
    throw Unusable{"is a buffer of another device",
                   "copy it to one of this engine's with copy_from", "wrong-device"};
  }
  array.buffer = &buffer;
  array.type = buffer.type;
  array.count = buffer.memory->bytes.size() / buffer.type.size();
  if (buffer.shape.size() > 1) array.last_extent = buffer.shape.back();
}

void read_into(const Engine& engine, nb::handle holder, TypeFacts facts, Array& array) {
  switch (facts.kind) {
    case ValueKind::torch:
      if (facts.exchange == nullptr) break;
      read_exchanged(engine, *facts.exchange, array);
      return meet_tensor(array);
    case ValueKind::exchanged: return read_exchanged(engine, *facts.exchange, array);
    case ValueKind::numpy: array.on_host = true; [[fallthrough]];
    case ValueKind::cuda_interface: return read_interface(engine, holder, array);
    case ValueKind::cupy: return read_cupy(engine, array);
    case ValueKind::buffer: return read_buffer(engine, *nb::inst_ptr<BufferObject>(holder), array);
    case ValueKind::untyped: {
      const auto& inner = nb::inst_ptr<UntypedObject>(holder)->array;
      array = read_array(engine, inner, facts_about(inner));
      array.count = array.bytes();
      array.last_extent = 0;
      array.type = {};
      return;
    }
    default: break;
  }
  static constinit Helper adapt("_arrays", "adapt");
  const auto adapted = adapt(holder);
  array.exported = adapted[0];
  array.read_only = nb::cast<bool>(adapted[1]);
  if (PyCapsule_CheckExact(array.exported.ptr()) == 0)
    return read_into(engine, array.exported, facts_about(array.exported), array);
  const nb::object stream = adapted[2];
  array.names_stream = !stream.is_none();
  if (array.names_stream) array.stream = stream_at(nb::cast<std::uintptr_t>(stream));
  read_capsule(engine, array.exported, array);
}

TypeFacts examine(nb::handle value) {
  if (nb::isinstance<BufferObject>(value)) return {ValueKind::buffer};
  if (nb::isinstance<UntypedObject>(value)) return {ValueKind::untyped};
  if (nb::isinstance<TextureObject>(value)) return {ValueKind::texture};
  if (nb::isinstance<SurfaceObject>(value) || nb::isinstance<TensorMapObject>(value))
    return {ValueKind::handle};
  const dlpack::ExchangeApi* api = nullptr;
  constexpr auto name = "dlpack_exchange_api";
  if (const auto capsule = nb::getattr(value.type(), "__dlpack_c_exchange_api__", nb::none());
      PyCapsule_IsValid(capsule.ptr(), name) != 0)
    api = static_cast<dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (api != nullptr && api->version.major != 1) api = api->earlier;
  const bool is_exchanged = api != nullptr && api->describe != nullptr;
  const auto kind = helper("_arrays", "kind_of")(value.type(), is_exchanged);
  return {static_cast<ValueKind>(nb::cast<int>(kind)), is_exchanged ? api : nullptr};
}

}  // namespace

TypeFacts facts_about(nb::handle value) {
  struct Known {
    nb::handle type;  // With a reference, so that no other type gets its address.
    TypeFacts facts;
  };
  static std::array<Known, 32> known;
  static std::size_t oldest = 0;
  for (const auto& [type, facts] : known) {
    if (type.is(value.type())) return facts;
  }
  const auto facts = examine(value);
  std::exchange(known[oldest++ % known.size()], {value.type().inc_ref(), facts}).type.dec_ref();
  return facts;
}

Array read_array(const Engine& engine, nb::handle value, TypeFacts facts) {
  Array array{.kind = facts.kind, .object = nb::borrow(value)};
  read_into(engine, value, facts, array);
  return array;
}

bool try_read_array(const Engine& engine, nb::handle value, TypeFacts facts, const Array* earlier,
                    Array& array) try {
  array.kind = facts.kind;
  array.object = nb::borrow(value);
  if (earlier != nullptr && earlier->kind == facts.kind) {
    array.stream = earlier->stream;
    array.names_stream = earlier->names_stream;
  }
  read_into(engine, value, facts, array);
  return true;
} catch (const Unusable&) {
  return false;
} catch (const nb::python_error& error) {
  if (!error.matches(helper("_diagnostics", "Unusable"))) throw;
  return false;
}

}  // namespace cukiln::python
