// For a program with a pow of its own. A call that means NVRTC's pow(float, int) is ambiguous with
// these, which shows that it must be replaced.
extern "C++" {
namespace __std_other {
__device__ double pow(float, int);
__device__ double pow(double, int);
}  // namespace __std_other
using namespace __std_other;
}
