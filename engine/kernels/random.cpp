#include "cukiln/kernels/random.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/shipped.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

void check_random_offset(const RandomOptions& options) {
  if (options.offset <= std::uint64_t{1} << 62) return;
  detail::refuse_call(fmt::format("the offset {} is above 2^62", options.offset),
                      "use another sequence");
}

}  // namespace

template <class T>
requires std::same_as<T, float> || std::same_as<T, double> Random<T>::Random(const Engine& engine)
    : resident_threads_(std::size_t{1} * engine.device().multiprocessors *
                        engine.device().max_threads_per_multiprocessor) {
  const std::vector names{instance("fill", {type<T>(), false}),
                          instance("fill", {type<T>(), true})};
  const auto module = detail::shipped_module(engine, "random.cu", names);
  uniform_ = module.kernel(names[0]);
  normal_ = module.kernel(names[1]);
}

template <class T>
requires std::same_as<T, float> || std::same_as<T, double>
void Random<T>::uniform(const View<T>& output, const RandomOptions& options) const {
  fill(uniform_, output, 0, 1, options);
}

template <class T>
requires std::same_as<T, float> || std::same_as<T, double>
void Random<T>::normal(const View<T>& output, T mean, T deviation,
                       const RandomOptions& options) const {
  if (!std::isfinite(mean) || !std::isfinite(deviation) || deviation < 0) {
    detail::refuse_call(fmt::format("no normal distribution has a mean of {} and a deviation of {}",
                                    mean, deviation),
                        "pass finite numbers, and a deviation of 0 or more");
  }
  fill(normal_, output, mean, deviation, options);
}

template <class T>
requires std::same_as<T, float> || std::same_as<T, double>
void Random<T>::fill(const Kernel& kernel, const View<T>& output, T shift, T scale,
                     const RandomOptions& options) const {
  check_random_offset(options);
  // A thread's first pack costs the most, so each makes several once the GPU is full.
  const auto packs = detail::parts_of(output.size(), 16 / sizeof(T));
  const auto threads = std::max(packs / 8, std::min(packs, resident_threads_));
  kernel({.threads = threads, .block = 256, .stream = options.stream}, output, output.size(),
         options.seed, options.sequence, options.offset, shift, scale);
}

template class Random<float>;
template class Random<double>;

Buffer<std::byte> random_states(const Engine& engine, Generator generator, std::size_t count,
                                const RandomOptions& options) {
  check_random_offset(options);
  const auto name =
      instance("set_up_states",
               {generator == Generator::philox ? "curandStatePhilox4_32_10_t" : "curandState"});
  const auto kernel = detail::shipped_module(engine, "random.cu", {name}).kernel(name);
  const auto size = kernel.signature().parameters[0].pointee.size;
  if (count > PTRDIFF_MAX / size) {
    detail::refuse_call(fmt::format("{} states are more than can be addressed", count),
                        "check the count: a negative one turns into a huge size_t");
  }
  auto states = engine.allocate<std::byte>(count * size);
  kernel({.threads = count, .block = 128, .stream = options.stream}, states, count, options.seed,
         options.sequence, options.offset);
  engine.synchronize();
  return states;
}

}  // namespace cukiln::inline CUKILN_RELEASE
