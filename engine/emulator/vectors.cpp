#include "emulator/vectors.hpp"

namespace cukiln::detail::emulator {
namespace {

VectorUnit widest_vector_unit() {
#if CUKILN_VECTOR_VERSIONS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
    return VectorUnit::portable;
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                 __builtin_cpu_supports("avx512bw")
             ? VectorUnit::avx512
             : VectorUnit::avx2;
#else
  return VectorUnit::portable;
#endif
}

}  // namespace

VectorUnit& vector_unit() {
  static VectorUnit unit = widest_vector_unit();
  return unit;
}

}  // namespace cukiln::detail::emulator
