// Stream and Event.
#include <nanobind/stl/pair.h>

#include "lifetimes.hpp"
#include "options.hpp"

namespace cukiln::python {
namespace {

struct EventObject {
  Held<Event> event;
};

std::uintptr_t stream_handle(const StreamObject& self) {
  return reinterpret_cast<std::uintptr_t>(self.stream->handle());
}

}  // namespace

void bind_streams(nb::module_& module, EngineClass& engine) {
  nb::class_<EventObject>(module, "Event", "A point in a stream.")
      .def("synchronize",
           [](const EventObject& self) { unlocked([&] { self.event->synchronize(); }); })
      .def("done",
           [](const EventObject& self) { return unlocked([&] { return self.event->done(); }); })
      .def(
          "milliseconds_since",
          [](const EventObject& self, const EventObject& start) {
            return unlocked([&] { return self.event->milliseconds_since(*start.event); });
          },
          "start"_a, "Waits for both events, and gives the device's time between them.")
      .def_prop_ro(
          "handle",
          [](const EventObject& self) {
            return reinterpret_cast<std::uintptr_t>(self.event->handle());
          },
          "The CUevent.");

  using Self = StreamObject;
  nb::class_<Self>(module, "Stream", "A queue of work that runs in order.")
      .def("synchronize", [](const Self& self) { unlocked([&] { self.stream->synchronize(); }); })
      .def("done", [](const Self& self) { return unlocked([&] { return self.stream->done(); }); })
      .def(
          "record",
          [](const Self& self) { return EventObject{hold([&] { return self.stream->record(); })}; },
          "An event that is done once the work queued so far is.")
      .def(
          "wait",
          [](const Self& self, const EventObject& event) {
            unlocked([&] { self.stream->wait(*event.event); });
          },
          "event"_a, "Work queued from now on starts after the event. The host does not wait.")
      .def_prop_ro("handle", &stream_handle, "The CUstream.")
      .def("__cuda_stream__", [](const Self& self) { return std::pair(0, stream_handle(self)); });

  engine
      .def(
          "stream",
          [](const EngineObject& self, const std::optional<StreamLike>& theirs) {
            const auto given = theirs ? stream_from(*theirs) : std::nullopt;
            return Self{hold([&] {
              return given ? self.engine->stream(given->handle()) : self.engine->stream();
            })};
          },
          "existing"_a = nb::none(), nb::keep_alive<0, 2>(),
          "A new stream, or one around that of another framework. 0 is the default stream.")
      .def(
          "synchronize",
          [](const EngineObject& self) {
            unlocked([&] { self.engine->synchronize(); });
            release_finished_arrays();
          },
          "Waits for all the work on the device. A kernel's fault is raised here.");
}

}  // namespace cukiln::python
