// Which stream the work on some operands goes in, and what it waits for.
#include "lifetimes.hpp"
#include "operands.hpp"

namespace cukiln::python {

StreamRef Operands::stream_of_arrays() const {
  for (const auto& used : arrays_) {
    if (used.array.names_stream) return used.array.stream;
  }
  return {};
}

Operands::Streams Operands::begin(StreamRef stream, bool is_given) {
  if (staging() != nullptr && engine_->is_capturing(stream))
    require_device_arrays("its stream is being captured");
  place();

  Streams others;
  for (const auto& used : arrays_) {
    const auto& array = used.array;
    // Our own buffers belong to the default stream, unless the caller has taken charge of the
    // order.
    if (array.stream == stream.handle() || array.on_host || (is_given && array.buffer != nullptr))
      continue;
    if (std::count(others.begin(), others.end(), array.stream) == 0) others.push_back(array.stream);
  }
  // A capture can neither wait for work outside it nor be waited for.
  if (others.empty() || engine_->is_capturing(stream)) return {};
  for (auto* other : others) {
    if (engine_->is_capturing(other)) {
      refuse("invalid-argument",
             "an array of '" + callee_ +
                 "' is in a stream that is being captured, but the work is not",
             "give that stream, or one that the capture has joined");
    }
    engine_->stream(stream.handle()).wait(engine_->stream(other).record());
  }
  return others;
}

void Operands::end(StreamRef stream, const Streams& waiting) {
  for (auto* other : waiting)
    engine_->stream(other).wait(engine_->stream(stream.handle()).record());
  // The emulator has run it already, so its fault and its output may as well come now.
  if (engine_->device().emulated) engine_->synchronize();
  if (staging() == nullptr) return;
  // The wait comes first, so that a kernel which fails leaves the arrays as they were.
  const auto queue = engine_->stream(stream.handle());
  queue.synchronize();
  placed_->staging.copy_out(stream);
  queue.synchronize();
}

void Operands::keep_arrays(StreamRef stream) const {
  for (const auto& used : arrays_) keep_until_done(engine_, {&used.array, 1}, stream);
}

}  // namespace cukiln::python
