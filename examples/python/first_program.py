import numpy as np

import cukiln

TEXT = """
template <class T>
__global__ void axpy(T a, const T* x, T* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""

axpy = cukiln.Engine("auto").kernel(cukiln.Source("axpy.cu", TEXT), "axpy<float>")
x, y = np.array([1, 2, 3], np.float32), np.array([10, 20, 30], np.float32)
axpy(2.0, x, y, len(x), threads=len(x))
print(y)  # [12. 24. 36.]
