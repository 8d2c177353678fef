#include "platform/process_static.hpp"

#include <atomic>
#include <cstdlib>

namespace cukiln::detail {
namespace {

struct StaticObject {
  const void* object;
  void (*destroy)(const void*);
  StaticObject* earlier;
};

std::atomic<StaticObject*> latest_lasting{nullptr};
bool exit_handlers_ran = false;
bool is_being_unloaded = false;

// exit runs the handlers before any destructor function. dlclose runs a plain destructor function,
// then the handlers and the destructors of static objects, and then a function with a priority.
[[gnu::destructor]] void tell_unload_from_exit() {
  is_being_unloaded = !exit_handlers_ran;
}

[[gnu::destructor(101)]] void destroy_lasting_objects() {
  if (!is_being_unloaded) return;
  for (auto* next = latest_lasting.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<StaticObject> entry(next);
    entry->destroy(entry->object);
    next = entry->earlier;
  }
}

}  // namespace

void destroy_at_unload(const void* object, void (*destroy)(const void*)) {
  // Each time, as a handler that was registered before the program began runs too late to tell.
  std::atexit([] { exit_handlers_ran = true; });
  auto* entry = new StaticObject{object, destroy, latest_lasting};
  while (!latest_lasting.compare_exchange_weak(entry->earlier, entry)) {
  }
}

}  // namespace cukiln::detail
