// The fake driver's streams and events, and the calls that wait for them.
#include <cstdlib>
#include <map>
#include <utility>
#include <vector>

#include "device/cuda/api.hpp"
#include "support/fake_driver.hpp"

namespace {

namespace cuda = cukiln::detail::cuda;

struct FakeStream {
  int* context;
  unsigned long long id;
};
struct FakeEvent {
  const void* stream = nullptr;
};

struct Objects {
  unsigned long long streams_made = 0;
  std::map<void*, std::size_t> sizes;
  std::vector<std::pair<void (*)(void*), void*>> in_graphs;
};

Objects& objects() {
  static auto* all = new Objects;  // Static engines end later than it would.
  return *all;
}

[[nodiscard]] std::unique_lock<std::mutex> lock_fake() {
  return std::unique_lock(fake_driver().mutex);
}

int wait_for_all() {
  const auto lock = lock_fake();
  if (!std::exchange(fake_driver().busy, {}).empty()) ++fake_driver().waits;
  return fake_driver().fault;
}

int wait_for(const void* stream) {
  const auto lock = lock_fake();
  if (fake_driver().busy.erase(stream) > 0) ++fake_driver().waits;
  return fake_driver().fault;
}

}  // namespace

void FakeDriver::end_graphs() {
  for (const auto& [tell, data] : std::exchange(objects().in_graphs, {})) tell(data);
}

extern "C" {

int cuCtxGetCurrent(int** context);

int cuStreamCreate(FakeStream** stream, unsigned) {
  const auto lock = lock_fake();
  *stream = new FakeStream{nullptr, ++objects().streams_made};
  return cuCtxGetCurrent(&(*stream)->context);
}
int cuStreamDestroy_v2(FakeStream* stream) {
  delete stream;
  return 0;
}
int cuStreamGetCtx(FakeStream* stream, int** context) {
  *context = stream->context;
  return 0;
}
int cuStreamGetId(FakeStream* stream, unsigned long long* id) {
  *id = stream != nullptr ? stream->id : 0;
  return 0;
}
int cuStreamIsCapturing(void* stream, int* status) {
  *status = stream != nullptr && stream == fake_driver().captured ? 1 : 0;
  return 0;
}
int cuStreamGetCaptureInfo_v2(void* stream, int* status, std::uint64_t* id, void** graph, void*,
                              void*) {
  cuStreamIsCapturing(stream, status);
  *id = 1;
  *graph = *status != 0 ? stream : nullptr;
  return 0;
}
int cuUserObjectCreate(void**, void* data, void (*tell)(void*), unsigned, unsigned) {
  objects().in_graphs.emplace_back(tell, data);
  return 0;
}

int cuEventCreate(FakeEvent** event, unsigned) {
  *event = static_cast<FakeEvent*>(std::calloc(1, sizeof(FakeEvent)));  // Tests count `new`.
  return 0;
}
int cuEventDestroy_v2(FakeEvent* event) {
  std::free(event);
  return 0;
}
int cuEventRecord(FakeEvent* event, void* stream) {
  event->stream = stream;
  return 0;
}
int cuEventQuery(FakeEvent* event) {
  const auto lock = lock_fake();
  return fake_driver().busy.contains(event->stream) ? cuda::not_ready : fake_driver().fault;
}

int cuCtxSynchronize() {
  return wait_for_all();
}
int cuStreamSynchronize(void* stream) {
  return wait_for(stream);
}
int cuEventSynchronize(FakeEvent* event) {
  return wait_for(event->stream);
}
int cuModuleUnload(void*) {
  --fake_driver().modules;
  return wait_for_all();
}
int cuArrayDestroy(void*) {
  return wait_for_all();
}

int cuMemAlloc_v2(void** address, std::size_t size) {
  const auto lock = lock_fake();
  auto& state = fake_driver();
  if (size > FakeDriver::memory_bytes - state.allocated_bytes) return cuda::out_of_memory;
  *address = std::malloc(size);
  objects().sizes[*address] = size;
  state.allocated_bytes += size;
  ++state.allocations;
  return 0;
}
int cuMemFreeAsync(void* address, void*) {
  const auto lock = lock_fake();
  fake_driver().allocated_bytes -= objects().sizes.extract(address).mapped();
  --fake_driver().allocations;
  std::free(address);
  return 0;
}
int cuMemFree_v2(void* address) {
  cuMemFreeAsync(address, nullptr);
  return wait_for_all();
}
int cuMemPoolCreate(void** pool, const void*) {
  *pool = &objects();
  return 0;
}
int cuMemAllocFromPoolAsync(void** address, std::size_t size, void*, void*) {
  return cuMemAlloc_v2(address, size);
}

}  // extern "C"
