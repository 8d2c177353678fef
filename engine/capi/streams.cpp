// The C API's streams and events.
#include "capi/objects.hpp"

struct cukiln_stream {
  cukiln::Stream stream;
};

struct cukiln_event {
  cukiln::Event event;
};

namespace capi = cukiln::capi;

cukiln_error* cukiln_stream_create(const cukiln_engine* engine, cukiln_stream** stream) {
  return capi::deliver(
      stream, [&] { return new cukiln_stream{capi::required(engine, "engine")->engine.stream()}; });
}

cukiln_error* cukiln_stream_wrap(const cukiln_engine* engine, void* queue, cukiln_stream** stream) {
  return capi::deliver(stream, [&] {
    return new cukiln_stream{
        capi::required(engine, "engine")->engine.stream(static_cast<CUstream_st*>(queue))};
  });
}

void* cukiln_stream_handle(const cukiln_stream* stream) {
  return stream != nullptr ? stream->stream.handle() : nullptr;
}

cukiln_error* cukiln_stream_synchronize(const cukiln_stream* stream) {
  return capi::guarded([&] { capi::required(stream, "stream")->stream.synchronize(); });
}

cukiln_error* cukiln_stream_done(const cukiln_stream* stream, int* done) {
  return capi::deliver(done,
                       [&] { return capi::required(stream, "stream")->stream.done() ? 1 : 0; });
}

cukiln_error* cukiln_stream_record(const cukiln_stream* stream, cukiln_event** event) {
  return capi::deliver(
      event, [&] { return new cukiln_event{capi::required(stream, "stream")->stream.record()}; });
}

cukiln_error* cukiln_stream_wait(const cukiln_stream* stream, const cukiln_event* event) {
  return capi::guarded([&] {
    capi::required(stream, "stream")->stream.wait(capi::required(event, "event")->event);
  });
}

void cukiln_stream_free(cukiln_stream* stream) {
  delete stream;
}

void* cukiln_event_handle(const cukiln_event* event) {
  return event != nullptr ? event->event.handle() : nullptr;
}

cukiln_error* cukiln_event_synchronize(const cukiln_event* event) {
  return capi::guarded([&] { capi::required(event, "event")->event.synchronize(); });
}

cukiln_error* cukiln_event_done(const cukiln_event* event, int* done) {
  return capi::deliver(done, [&] { return capi::required(event, "event")->event.done() ? 1 : 0; });
}

cukiln_error* cukiln_event_milliseconds(const cukiln_event* start, const cukiln_event* end,
                                        double* milliseconds) {
  return capi::deliver(milliseconds, [&] {
    return capi::required(end, "end")
        ->event.milliseconds_since(capi::required(start, "start")->event);
  });
}

void cukiln_event_free(cukiln_event* event) {
  delete event;
}
