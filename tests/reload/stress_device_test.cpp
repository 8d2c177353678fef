#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "support/live.hpp"

namespace {

class ManyReloads {
 public:
  static constexpr int edits = 1000;

  explicit ManyReloads(test::Live& live)
      : live_(live),
        is_emulated_(live.engine.device().emulated),
        module_(live.open(text_of(0))),
        first_(module_.kernel("first")),
        second_(module_.kernel("second")) {}

  void edit(int number) {
    saved_ = number;
    live_.save("k.cu", text_of(number));
    REQUIRE(live_.next().image.has_value() == is_good(number));
    if (is_good(number)) accepted_ = number;
    const auto out = live_.engine.zeros<int>(2);
    launch_and_check(out, {});  // So each good edit is swapped in.
    // The emulator remembers 16,384 freed regions, variables too. The warm-up must fill that.
    for (int i = 0; is_emulated_ && i < 128; ++i) live_.engine.allocate<char>(1);
  }

  void launch_until(const std::stop_token& stop) {
    const auto out = live_.engine.zeros<int>(2);
    const auto stream = live_.engine.stream();
    while (!stop.stop_requested()) {
      launch_and_check(out, stream);
      // The compiler needs a core too.
      if (is_emulated_) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

  void check_results() const {
    CHECK(wrong_ == 0);
    CHECK(launches_ > 2 * edits);
    CHECK(module_.variable<unsigned>("launches").get() == launches_);
  }

 private:
  static bool is_good(int number) { return number % 8 != 3 && number % 8 != 6; }
  /// Without a GPU the texts repeat, so that the cache saves time.
  int value_of(int number) const { return is_emulated_ ? number % 40 : number; }

  std::string text_of(int number) const {
    const char* mistake = number % 40 == 3 ? "oops" : "";
    return fmt::format(R"({}
      __device__ unsigned launches;
      __device__ int ballast[{}];
      __constant__ int value = {};
      __global__ void first(int* out) {{ out[0] = value + ballast[7]; atomicAdd(&launches, 1); }}
      __global__ void second(int* out{}) {{ out[1] = {}; }})",
                       mistake, is_emulated_ ? 1 << 13 : 1 << 18, value_of(number),
                       is_good(number) ? "" : ", int more", value_of(number));
  }

  /// Each kernel must run a good edit, from the last accepted to the last saved, and the second no
  /// earlier one than the first.
  void launch_and_check(const cukiln::Buffer<int>& out, cukiln::StreamRef stream) {
    int number = accepted_;
    first_({.grid = 1, .block = 1, .stream = stream}, out);
    second_({.grid = 1, .block = 1, .stream = stream}, out);
    ++launches_;
    const int last = saved_;
    for (const int value : out.download()) {
      while (number <= last && !(is_good(number) && value_of(number) == value)) ++number;
    }
    if (number > last) ++wrong_;
  }

  test::Live& live_;
  const bool is_emulated_;
  const cukiln::Module module_;
  const cukiln::Kernel first_;
  const cukiln::Kernel second_;
  std::atomic<int> saved_ = 0;
  std::atomic<int> accepted_ = 0;
  std::atomic<unsigned> launches_ = 0;
  std::atomic<int> wrong_ = 0;
};

struct Footprint {
  explicit Footprint(const cukiln::Engine& engine) {
    std::ifstream("/proc/self/statm") >> resident >> resident;
    resident *= sysconf(_SC_PAGESIZE);
    if (!engine.device().emulated) free_on_device = test::free_device_memory(engine);
  }

  long heap = static_cast<long>(mallinfo2().uordblks);  // 0 under a sanitizer.
  long resident = 0;
  long free_on_device = 0;
};

}  // namespace

TEST_CASE_FIXTURE(test::Live,
                  "1,000 edits under four launching threads: no wrong result, no growth") {
  ManyReloads reloads(*this);
  {
    std::array<std::jthread, 4> threads;
    for (auto& thread : threads)
      thread =
          std::jthread([&reloads](const std::stop_token& stop) { reloads.launch_until(stop); });
    constexpr int warm = 200;
    for (int number = 1; number <= warm; ++number) reloads.edit(number);
    const Footprint before(engine);
    for (int number = warm + 1; number <= ManyReloads::edits; ++number) reloads.edit(number);
    const Footprint after(engine);
    MESSAGE("growth: heap ", after.heap - before.heap, ", resident ",
            after.resident - before.resident, ", device ",
            before.free_on_device - after.free_on_device);
    // Threads that are in the middle of a launch account for some, and a kept module for 20 MB.
    CHECK(after.heap - before.heap < 128 << 10);
    if (before.heap != 0) CHECK(after.resident - before.resident < 8 << 20);
    CHECK(after.free_on_device >= before.free_on_device);
  }
  reloads.check_results();
}
