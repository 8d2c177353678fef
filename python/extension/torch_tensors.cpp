#include "torch_tensors.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>

namespace cukiln::python {
namespace {

struct KnownTensor {
  nb::handle weak_reference{};
  void* address = nullptr;
  void* implementation = nullptr;
  std::optional<CUstream_st*> recorded_in{};
};

/// It is used with the GIL, and is never destroyed.
std::span<KnownTensor> set_of(const Array& tensor) {
  constexpr std::size_t ways = 4;
  static std::array<std::array<KnownTensor, ways>, 509> sets;
  return sets[reinterpret_cast<std::uintptr_t>(tensor.object.ptr()) / 16 % sets.size()];
}

KnownTensor* find_tensor(const Array& tensor) {
  for (auto& known : set_of(tensor)) {
    if (known.address == tensor.address && known.weak_reference &&
        known.weak_reference().is(tensor.object))
      return &known;
  }
  return nullptr;
}

void remember_tensor(const Array& tensor, void* implementation) {
  const KnownTensor fresh{nb::weakref(tensor.object).release(), tensor.address, implementation};
  const auto set = set_of(tensor);
  const auto oldest = set.back();
  std::rotate(set.begin(), set.end() - 1, set.end());
  set.front() = fresh;
  oldest.weak_reference.dec_ref();
}

/// `torch::autograd::impl::bump_version(const at::Tensor&)`, or null. An `at::Tensor` is the
/// pointer to its implementation. Through Python, this takes a third of what a launch adds.
using BumpVersion = void (*)(void* const& tensor);
BumpVersion find_bump_version() {
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  return std::bit_cast<BumpVersion>(
      dlsym(library, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE"));
}

}  // namespace

void meet_tensor(Array& tensor) {
  if (const auto* known = find_tensor(tensor)) {
    tensor.is_recorded = known->recorded_in == tensor.stream;
    tensor.implementation = known->implementation;
    return;
  }
  static constinit Helper examine("_arrays", "examine_tensor");
  auto* implementation = std::bit_cast<void*>(nb::cast<std::uintptr_t>(examine(tensor.object)));
  tensor.implementation = implementation;
  if (!tensor.on_host) remember_tensor(tensor, implementation);
}

void mark_written(Array& array) {
  array.is_written = true;
  if (array.kind != ValueKind::torch) return;
  static const auto bump_version = find_bump_version();
  if (!array.implementation || bump_version == nullptr) return mark_written(array.object);
  if (*array.implementation != nullptr) bump_version(*array.implementation);
}

void mark_written(nb::handle tensor) {
  static constinit Helper increment_version("torch.autograd.graph", "increment_version");
  increment_version(tensor);
}

bool leave_to_torch(const Engine& engine, const Array& tensor, bool is_captured) {
  static constinit Helper is_in_pool("_torch_memory", "is_in_pool_of_capture");
  static constinit Helper record("_torch_memory", "record_stream");
  // The graph keeps its own pool, where `torch.compile` allows no tensor that it does not know.
  if (is_captured) return nb::cast<bool>(is_in_pool(tensor.object, engine.device().index));
  if (tensor.is_recorded) return true;
  const auto stream = reinterpret_cast<std::uintptr_t>(tensor.stream);
  if (!nb::cast<bool>(record(tensor.object, engine.device().index, stream))) return false;
  if (auto* known = find_tensor(tensor)) known->recorded_in = tensor.stream;
  return true;
}

}  // namespace cukiln::python
