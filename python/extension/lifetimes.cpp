#include "lifetimes.hpp"

#include <array>
#include <map>
#include <tuple>

#include "short_list.hpp"
#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

// All the state here is used with the GIL, and is never destroyed.

nb::object owner_of_memory(const Array& array) {
  static constinit Helper pin("_arrays", "pin");
  return array.kind == ValueKind::torch ? pin(array.object) : array.exported;
}

bool is_capturing(const Engine& engine, StreamRef stream) {
  if (stream.handle() == nullptr) return false;
  const BriefUnlock unlock;
  return engine.is_capturing(stream);
}

/// References to the arrays of other frameworks, which a Python thread lets go of.
class KeptArrays {
 public:
  static KeptArrays& all() {
    static auto& kept = *new KeptArrays;
    return kept;
  }

  /// Those that are new share a tracker, as each costs an event at every launch.
  void add(const Held<Engine>& engine, std::span<const Array* const> arrays, StreamRef stream) {
    Held<WorkTracker> fresh;
    // Until the new work is noted, no sweep may find them done.
    struct Noting {
      explicit Noting(Kept& entry) : kept(entry) { ++kept.noting; }
      ~Noting() { --kept.noting; }
      Kept& kept;
    };
    ShortList<Noting> all;
    ShortList<const WorkTracker*> trackers;
    for (const auto* array : arrays) {
      const Key key{array->object.ptr(), array->address, engine->context()};
      auto found = arrays_.find(key);
      if (found == arrays_.end()) {
        if (!fresh) fresh = hold([&] { return engine->track_work(); });
        found = arrays_
                    .try_emplace(
                        key, Kept{array->object, owner_of_memory(*array), array->bytes(), fresh})
                    .first;
        added_bytes_ += array->bytes();
      }
      auto& kept = all.add(found->second).kept;
      kept.number = ++noted_;
      const auto known = trackers.all();
      if (std::count(known.begin(), known.end(), &*kept.work) == 0) trackers.add(&*kept.work);
    }
    {
      const BriefUnlock unlock;
      for (const auto* tracker : trackers.all()) tracker->note(stream);
    }
    if (!fresh) return;
    if (!std::exchange(is_swept_, true)) helper("_sweeper", "wake")();
    if (const auto limit = engine->device().memory_bytes / 16; added_bytes_ > limit / 4)
      make_room(limit);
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

  bool sweep_for_thread() { return is_swept_ = sweep(); }

  /// A child of fork() cannot use the GPU, so it must not free anything there.
  void abandon() { new auto(std::exchange(arrays_, {})); }

 private:
  using Key = std::tuple<PyObject*, void*, CUctx_st*>;
  struct Kept {
    nb::object object;
    nb::object memory;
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
            {key, *kept.work, kept.number, Py_REFCNT(kept.object.ptr()) == 1 ? kept.bytes : 0});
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
  bool is_swept_ = false;  // The thread goes on until it finds none left.
};

}  // namespace

void keep_until_done(const Held<Engine>& engine, std::span<const Array> arrays, StreamRef stream) {
  ShortList<const Array*> kept;
  std::optional<bool> is_captured;
  for (const auto& array : arrays) {
    if (array.buffer != nullptr || array.on_host || array.count == 0) continue;
    if (array.kind == ValueKind::torch && array.stream == stream.handle()) {
      if (!is_captured) is_captured = is_capturing(*engine, stream);
      if (leave_to_torch(*engine, array, *is_captured)) continue;
    }
    kept.add(&array);
  }
  if (!kept.all().empty()) KeptArrays::all().add(engine, kept.all(), stream);
}

void keep_until_done(const Held<Engine>& engine, nb::handle object, StreamRef stream) {
  const Array holder{.count = 0, .object = nb::borrow(object)};
  KeptArrays::all().add(engine, std::array{&holder}, stream);
}

void release_finished_arrays() {
  KeptArrays::all().sweep();
}

void bind_lifetimes(nb::module_& module) {
  module.def("_sweep", [] { return KeptArrays::all().sweep_for_thread(); });
  module.def("_abandon_arrays", [] { KeptArrays::all().abandon(); });
}

}  // namespace cukiln::python
