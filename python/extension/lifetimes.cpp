#include "lifetimes.hpp"

#include <array>
#include <map>

namespace cukiln::python {
namespace {

// All the state here is used with the GIL, and is never destroyed.

/// A tensor that has been met. Asking PyTorch anything costs more than the rest of a launch.
struct KnownTensor {
  nb::handle weak_reference{};
  void* address = nullptr;
  std::optional<CUstream_st*> recorded_in{};
};

KnownTensor* find_tensor(const Array& tensor, bool adds) {
  constexpr std::size_t ways = 4;
  static std::array<std::array<KnownTensor, ways>, 509> sets;
  auto& set = sets[reinterpret_cast<std::uintptr_t>(tensor.object.ptr()) / 16 % sets.size()];
  for (auto& known : set) {
    if (known.weak_reference && known.address == tensor.address &&
        known.weak_reference().is(tensor.object))
      return &known;
  }
  if (!adds) return nullptr;
  const KnownTensor fresh{nb::weakref(tensor.object).release(), tensor.address};
  const auto oldest = set.back();
  std::rotate(set.begin(), set.end() - 1, set.end());
  set.front() = fresh;
  oldest.weak_reference.dec_ref();
  return set.data();
}

/// PyTorch's allocator takes over, and reuses the memory as early as it would after its own
/// kernels.
bool leave_to_torch(const Engine& engine, const Array& tensor, CUstream_st* stream) {
  if (const auto* known = find_tensor(tensor, false);
      known != nullptr && known->recorded_in == stream)
    return true;
  // What a graph captures is for its owner to keep, as with PyTorch's own kernels.
  if (stream != nullptr && unlocked([&] { return engine.is_capturing(stream); })) return true;
  static constinit Helper record("_arrays", "record_stream");
  if (!nb::cast<bool>(
          record(tensor.object, engine.device().index, reinterpret_cast<std::uintptr_t>(stream))))
    return false;
  find_tensor(tensor, true)->recorded_in = stream;
  return true;
}

/// References to the arrays of other frameworks, which a Python thread lets go of.
class KeptArrays {
 public:
  static KeptArrays& all() {
    static auto& kept = *new KeptArrays;
    return kept;
  }

  void add(const Held<Engine>& engine, nb::handle object, nb::handle exported, std::size_t bytes,
           StreamRef stream) {
    const Key key{object.ptr(), engine->context()};
    auto found = arrays_.find(key);
    const bool is_new = found == arrays_.end();
    bool is_first = false;
    if (is_new) {
      auto work = hold([&] { return engine->track_work(); });
      is_first = arrays_.empty();
      found = arrays_.try_emplace(key, Kept{nb::borrow(object), nb::borrow(exported), bytes, work})
                  .first;
    }
    // No sweep may find it done before the new work is noted, and one may run without the GIL held.
    auto& kept = found->second;
    ++kept.noting;
    kept.number = ++noted_;
    {
      const std::unique_ptr<int, void (*)(int*)> done(&kept.noting, [](int* count) { --*count; });
      unlocked([&] { kept.work->note(stream); });
    }
    if (!is_new) return;
    if (is_first) helper("_sweeper", "wake")();
    const auto limit = engine->device().memory_bytes / 16;
    if (added_bytes_ += bytes; added_bytes_ > limit / 4) make_room(limit);
  }

  /// Returns whether any are left.
  bool sweep() {
    auto entries = snapshot();
    unlocked([&entries] {
      std::erase_if(entries, [](const Entry& entry) { return !entry.work.done(); });
    });
    for (const auto& entry : entries) {
      const auto found = arrays_.find(entry.key);
      if (found == arrays_.end() || found->second.number != entry.number) continue;
      arrays_.extract(found);  // Its destructor, which may run any code, comes after the removal.
    }
    return !arrays_.empty();
  }

  /// A child of fork() cannot use the GPU, so it must not free anything there.
  void abandon() { new auto(std::exchange(arrays_, {})); }

 private:
  using Key = std::pair<PyObject*, CUctx_st*>;
  struct Kept {
    nb::object object;
    nb::object exported;
    std::size_t bytes;
    Held<WorkTracker> work;
    std::uint64_t number = 0;
    int noting = 0;
  };
  struct Entry {
    Key key;
    WorkTracker work;
    std::uint64_t number;
    std::size_t dropped_bytes;  // 0 if the program has it too.
  };

  /// In the order of their last uses.
  std::vector<Entry> snapshot() const {
    std::vector<Entry> entries;
    for (const auto& [key, kept] : arrays_) {
      if (kept.noting == 0)
        entries.push_back(
            {key, *kept.work, kept.number, Py_REFCNT(key.first) == 1 ? kept.bytes : 0});
    }
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return a.number < b.number; });
    return entries;
  }

  /// A loop that makes a temporary for each launch must not run far ahead of the GPU.
  void make_room(std::size_t limit) {
    added_bytes_ = 0;
    const auto entries = snapshot();
    std::size_t dropped = 0;
    for (const auto& entry : entries) dropped += entry.dropped_bytes;
    unlocked([&] {
      for (auto entry = entries.begin(); dropped > limit; dropped -= entry++->dropped_bytes) {
        if (entry->dropped_bytes > 0) entry->work.wait();
      }
    });
    sweep();
  }

  std::map<Key, Kept> arrays_;
  std::uint64_t noted_ = 0;
  std::size_t added_bytes_ = 0;
};

}  // namespace

void meet_tensor(const Array& tensor) {
  if (find_tensor(tensor, false) != nullptr) return;
  static constinit Helper require_resolved("_arrays", "require_resolved");
  require_resolved(tensor.object);
  if (!tensor.on_host) find_tensor(tensor, true);
}

void keep_until_done(const Held<Engine>& engine, const Array& array, StreamRef stream) {
  if (array.is_torch && array.stream == stream.handle() &&
      leave_to_torch(*engine, array, array.stream))
    return;
  KeptArrays::all().add(engine, array.object, array.exported, array.bytes(), stream);
}

void keep_until_done(const Held<Engine>& engine, nb::handle object, StreamRef stream) {
  KeptArrays::all().add(engine, object, {}, 0, stream);
}

void release_finished_arrays() {
  KeptArrays::all().sweep();
}

void bind_lifetimes(nb::module_& module) {
  module.def("_sweep", [] { return KeptArrays::all().sweep(); });
  module.def("_abandon_arrays", [] { KeptArrays::all().abandon(); });
}

}  // namespace cukiln::python
