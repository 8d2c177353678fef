// Two chemicals that spread and react (the Gray-Scott model). Edit this while the example runs.

// Try 0.030 and 0.062 for spots, or 0.014 and 0.045 for waves.
__constant__ float feed = 0.055F;
__constant__ float kill = 0.062F;

__device__ unsigned steps_taken;  // It keeps counting through edits.

__global__ void seed(float2* field, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const bool is_drop = (x / 4 * 7 + y / 4 * 13) % 29 == 0;
  field[y * width + x] = is_drop ? make_float2(0.5F, 0.5F) : make_float2(1, 0);
}

__global__ void step(cudaTextureObject_t before, float2* field, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  if (x == 0 && y == 0) ++steps_taken;
  const auto sample = [&](float across, float down) {
    return tex2D<float2>(before, (x + across) / width, (y + down) / height);
  };
  // The filter averages the four cells around each corner, so four samples take in nine cells.
  const float2 here = sample(0.5F, 0.5F);
  float2 flow = make_float2(-here.x, -here.y);
  for (int corner = 0; corner < 4; ++corner) {
    const float2 around = sample(corner % 2, corner / 2);
    flow.x += around.x / 4;
    flow.y += around.y / 4;
  }
  const float reaction = here.x * here.y * here.y;
  field[y * width + x] = make_float2(here.x + 0.6F * flow.x - reaction + feed * (1 - here.x),
                                     here.y + 0.3F * flow.y + reaction - (feed + kill) * here.y);
}

// Colors are 0xRRGGBB.
__global__ void shade(const float2* field, unsigned* colors, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float heat = __saturatef(2.8F * field[i].y);
  const unsigned red = 255 * heat;
  const unsigned green = 220 * heat * heat;
  const unsigned blue = 70 * (1 - heat);
  colors[i] = red << 16 | green << 8 | blue;
}
