#include "support/fake_driver.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "device/cuda/api.hpp"

FakeDriver& fake_driver() {
  static FakeDriver state;
  return state;
}

namespace {

using namespace cukiln::detail::cuda;

int setting(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoi(value) : otherwise;
}

std::vector<std::string> gpus() {
  const char* list = std::getenv("FAKE_GPUS");
  std::istringstream words(list != nullptr ? list : "90,80");
  std::vector<std::string> found;
  for (std::string word; std::getline(words, word, ',');) found.push_back(word);
  return found;
}

std::array<int, 4> contexts{0, 1, 2, 3};  // A context points at its GPU's number.
thread_local std::array<int*, 8> context_stack{};
thread_local int context_depth = 0;

int* current_context() {
  return context_stack.at(context_depth);
}

int succeed_with(int* result, int value) {
  *result = value;
  return 0;
}

int copy_bytes(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
  return fake_driver().fault;
}

}  // namespace

extern "C" {

int cuInit(unsigned) {
  return setting("FAKE_INIT_STATUS", 0);
}
int cuDriverGetVersion(int* version) {
  return succeed_with(version, setting("FAKE_DRIVER_VERSION", 13090));
}
int cuDeviceGetCount(int* count) {
  return succeed_with(count, static_cast<int>(gpus().size()));
}
int cuDeviceGetName(char* name, int size, int device) {
  return std::snprintf(name, size, "Fake %d", device) < 0 ? 1 : 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const auto gpu = gpus().at(device);
  const int number = std::stoi(gpu);
  std::map<int, int> values{{1, 1024},  {2, 1024},         {3, 1024},
                            {4, 64},    {5, 2147483647},   {6, 65535},
                            {7, 65535}, {12, 65536},       {14, 16},
                            {16, 100},  {21, 1000},        {22, 1000},
                            {23, 1000}, {75, number / 10}, {76, number % 10},
                            {95, 1},    {97, 100000},      {120, number >= 90 ? 1 : 0}};
  values.merge(std::map<int, int>{{51, 32},
                                  {69, 1 << 20},
                                  {81, 102400},
                                  {108, 1 << 20},
                                  {109, 4 << 20},
                                  {115, setting("FAKE_POOLS", 1)}});
  if (const auto slash = gpu.find('/'); slash != std::string::npos)
    values[16] = std::stoi(gpu.substr(slash + 1));
  return succeed_with(value, values[attribute]);
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  *bytes = FakeDriver::memory_bytes;
  return 0;
}
int cuCtxGetStreamPriorityRange(int*, int* highest) {
  return succeed_with(highest, -3);
}

int cuDevicePrimaryCtxGetState(int, unsigned*, int* active) {
  return succeed_with(active, 1);
}
int cuDevicePrimaryCtxRetain(int** context, int device) {
  *context = &contexts.at(device);
  return 0;
}
int cuCtxGetCurrent(int** context) {
  *context = current_context();
  return 0;
}
int cuCtxGetDevice(int* device) {
  return succeed_with(device, *current_context());
}
int cuCtxPushCurrent_v2(int* context) {
  context_stack.at(++context_depth) = context;
  return 0;
}
int cuCtxPopCurrent_v2(int** context) {
  *context = context_stack.at(context_depth--);
  return 0;
}

int cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t size, void*) {
  return copy_bytes(to, from, size);
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t size, void*) {
  return copy_bytes(to, from, size);
}
int cuMemcpyDtoDAsync_v2(void* to, const void* from, std::size_t size, void*) {
  return copy_bytes(to, from, size);
}
int cuMemcpyPeerAsync(void* to, int* to_context, const void* from, int* from_context,
                      std::size_t size, void*) {
  return to_context == current_context() && from_context != to_context ? copy_bytes(to, from, size)
                                                                       : invalid_value;
}
int cuMemPrefetchAsync(const void*, std::size_t, int, void*) {
  return 0;
}
int cuMemsetD8Async(void* address, unsigned char value, std::size_t size, void*) {
  std::memset(address, value, size);
  return 0;
}

int cuTexObjectCreate(TextureHandle* handle, const void*, const void*, const void*) {
  *handle = 7;
  return 0;
}
int cuTexObjectGetResourceDesc(void*, TextureHandle handle) {
  return handle == 7 ? success : invalid_value;
}

int cuModuleLoadData(void**, const void*) {
  const int status = setting("FAKE_LOAD_STATUS", 0);
  if (status == 0) ++fake_driver().modules;
  return status;
}
int cuModuleLoadDataEx(void** module, const void* code, unsigned, void*, char** values) {
  if (const char* log = std::getenv("FAKE_LOAD_LOG")) std::snprintf(values[0], 1000, "%s", log);
  return cuModuleLoadData(module, code);
}
int cuModuleGetFunction(const char** function, void*, const char* symbol) {
  static std::set<std::string> symbols;
  const std::lock_guard lock(fake_driver().mutex);
  *function = symbols.insert(symbol).first->c_str();
  return 0;
}
int cuFuncGetAttribute(int* value, FunctionAttribute attribute, void*) {
  return succeed_with(value, attribute == FunctionAttribute::max_threads                ? 1024
                             : attribute == FunctionAttribute::max_dynamic_shared_bytes ? 49152
                                                                                        : 0);
}
int cuFuncSetAttribute(void*, FunctionAttribute attribute, int value) {
  if (attribute == FunctionAttribute::max_dynamic_shared_bytes) fake_driver().shared_limit = value;
  return 0;
}
int cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, void*, void*, std::size_t, int) {
  *blocks = 200;
  return succeed_with(threads, 1024);
}

int cuOccupancyMaxPotentialClusterSize(int* blocks, void*, const void*) {
  return succeed_with(blocks, 12);
}

int cuLaunchKernelEx(const LaunchConfig* config, const char* function, void** arguments, void**) {
  auto& state = fake_driver();
  const std::lock_guard lock(state.mutex);
  ++state.launches;
  state.attributes.fill(0);
  for (unsigned i = 0; i < config->attribute_count; ++i)
    state.attributes.at(config->attributes[i].id) = config->attributes[i].value[0];
  state.grid = config->grid;
  state.block = config->block;
  state.launch_context = current_context();
  std::snprintf(state.symbol.data(), state.symbol.size(), "%s", function);
  for (int i = 0; i < state.arguments_to_record; ++i)
    std::memcpy(&state.arguments.at(i), arguments[i], 8);
  return 0;
}

}  // extern "C"
