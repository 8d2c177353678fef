// Samples a 2D texture at an affine image of each output pixel. The texture's own filter and
// address mode apply.

// The texture coordinates of pixel (x, y) are (xx * x + xy * y + x0, yx * x + yy * y + y0).
struct PixelMap {
  float xx, xy, x0, yx, yy, y0;
};

// A thread makes `rows` pixels of one column, so that several fetches are in flight.
template <class Pixel, int rows>
__global__ void resample(cudaTextureObject_t texture, PixelMap map, Pixel* output, int width,
                         int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int top = (blockIdx.y * blockDim.y + threadIdx.y) * rows;
  if (x >= width) return;
  const float u = fmaf(map.xx, x, map.x0);
  const float v = fmaf(map.yx, x, map.y0);
  Pixel pixels[rows];
#pragma unroll
  for (int row = 0; row < rows; ++row)
    pixels[row] = tex2D<Pixel>(texture, fmaf(map.xy, top + row, u), fmaf(map.yy, top + row, v));
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    if (top + row < height) output[size_t(top + row) * width + x] = pixels[row];
  }
}
