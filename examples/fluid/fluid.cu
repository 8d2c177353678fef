// Smoke in a box that wraps around, by the method of stable fluids. Save an edit while it runs: try
// the constants here, or the jet in `stir`.
constexpr float time_step = 0.6f;
constexpr float buoyancy = 0.05f;
constexpr float fading = 0.992f;

__device__ unsigned steps_taken;

struct Cell {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;

  __device__ bool is_outside() const { return x >= WIDTH || y >= HEIGHT; }
  __device__ int at(int right = 0, int down = 0) const {
    return (y + down + HEIGHT) % HEIGHT * WIDTH + (x + right + WIDTH) % WIDTH;
  }
};

// The jet sways with `angle`, which the host changes in each step.
__global__ void stir(float* u, float* v, float* smoke, float angle) {
  const Cell cell;
  if (cell.is_outside()) return;
  const int i = cell.at();
  v[i] = v[i] * fading - buoyancy * smoke[i];
  u[i] *= fading;
  smoke[i] *= fading;
  if (hypotf(cell.x - WIDTH / 2, cell.y - (HEIGHT - 6)) > 3) return;
  u[i] = 2 * sinf(angle);
  v[i] = -2 * cosf(angle);
  smoke[i] = 1;
}

// Each cell takes the value from where its flow has come from.
__global__ void advect(float* to, const float* from, const float* u, const float* v) {
  const Cell cell;
  if (cell.is_outside()) return;
  const float dx = fminf(fmaxf(-time_step * u[cell.at()], -8), 8);
  const float dy = fminf(fmaxf(-time_step * v[cell.at()], -8), 8);
  const int left = int(floorf(dx));
  const int top = int(floorf(dy));
  const auto row = [&](int down) {
    const float first = from[cell.at(left, down)];
    return first + (dx - left) * (from[cell.at(left + 1, down)] - first);
  };
  to[cell.at()] = row(top) + (dy - top) * (row(top + 1) - row(top));
}

__global__ void diverge(float* divergence, const float* u, const float* v) {
  const Cell cell;
  if (cell.is_outside()) return;
  divergence[cell.at()] =
      (u[cell.at(1, 0)] - u[cell.at(-1, 0)] + v[cell.at(0, 1)] - v[cell.at(0, -1)]) / 2;
}

// One round of Jacobi's method for the pressure.
__global__ void relax(float* to, const float* from, const float* divergence) {
  const Cell cell;
  if (cell.is_outside()) return;
  const float around =
      from[cell.at(1, 0)] + from[cell.at(-1, 0)] + from[cell.at(0, 1)] + from[cell.at(0, -1)];
  to[cell.at()] = (around - divergence[cell.at()]) / 4;
}

__global__ void project(float* u, float* v, const float* moved_u, const float* moved_v,
                        const float* pressure) {
  const Cell cell;
  if (cell.is_outside()) return;
  const int i = cell.at();
  u[i] = moved_u[i] - (pressure[cell.at(1, 0)] - pressure[cell.at(-1, 0)]) / 2;
  v[i] = moved_v[i] - (pressure[cell.at(0, 1)] - pressure[cell.at(0, -1)]) / 2;
  if (i == 0) ++steps_taken;
}
