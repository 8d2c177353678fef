/* The first program, in C. */
#include <cukiln/cukiln.h>

#include <stdio.h>
#include <stdlib.h>

static const char text[] =
    "template <class T>\n"
    "__global__ void axpy(T a, const T* x, T* y, int n) {\n"
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "  if (i < n) y[i] += a * x[i];\n"
    "}\n";

static void check(cukiln_error* error) {
  if (error == NULL) return;
  fputs(cukiln_error_text(error), stderr);
  cukiln_error_free(error);
  exit(1);
}

int main(void) {
  cukiln_engine* engine;
  check(cukiln_engine_create(NULL, &engine));

  const cukiln_source source = {.name = "axpy.cu", .content = text};
  const char* kernels[] = {"axpy<float>", NULL};
  const cukiln_options options = {.struct_size = sizeof options, .kernels = kernels};
  cukiln_image* image;
  cukiln_module* module;
  cukiln_kernel* axpy;
  check(cukiln_compile(engine, &source, &options, &image));
  check(cukiln_load(engine, image, &module));
  check(cukiln_module_kernel(module, "axpy<float>", &axpy));

  float values[2][3] = {{1, 2, 3}, {10, 20, 30}};
  cukiln_buffer* x;
  cukiln_buffer* y;
  check(cukiln_buffer_create(engine, CUKILN_FLOAT32, 3, &x));
  check(cukiln_buffer_create(engine, CUKILN_FLOAT32, 3, &y));
  check(cukiln_buffer_upload(x, 0, 3, values[0]));
  check(cukiln_buffer_upload(y, 0, 3, values[1]));

  const cukiln_launch launch = {.struct_size = sizeof launch, .threads = {3}};
  const cukiln_argument arguments[] = {cukiln_argument_double(2), cukiln_argument_buffer(x),
                                       cukiln_argument_buffer(y), cukiln_argument_int(3)};
  check(cukiln_kernel_launch(axpy, &launch, arguments, 4));
  check(cukiln_buffer_download(y, 0, 3, values[1]));
  for (int i = 0; i < 3; ++i) printf("%g\n", values[1][i]); /* 12 24 36 */

  cukiln_buffer_free(x);
  cukiln_buffer_free(y);
  cukiln_kernel_free(axpy);
  cukiln_module_free(module);
  cukiln_image_free(image);
  cukiln_engine_free(engine);
  return 0;
}
