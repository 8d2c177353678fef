#include <array>
#include <atomic>
#include <thread>

#include "support/in_c.hpp"

using test::InC, test::made, test::must, test::Owned, test::refused;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace {

constexpr auto adding = "__global__ void k(int* x, int a) { x[threadIdx.x] += a; }";
constexpr cukiln_launch two_threads{
    .struct_size = sizeof(cukiln_launch), .grid = {1}, .block = {2}};

}  // namespace

TEST_CASE_FIXTURE(InC, "streams, events and the kinds of memory in C") {
  const auto first = made(cukiln_stream_free, cukiln_stream_create, engine());
  const auto second = made(cukiln_stream_free, cukiln_stream_wrap, engine(), nullptr);
  auto* queue = cukiln_stream_handle(first.get());
  const auto host = made(cukiln_buffer_free, cukiln_buffer_create_host, engine(), CUKILN_INT32, 2);
  const auto managed =
      made(cukiln_buffer_free, cukiln_buffer_create_managed, engine(), CUKILN_INT32, 2);
  auto whole = buffer_of(CUKILN_INT32, 3);
  auto part = made(cukiln_buffer_free, cukiln_buffer_part, whole.get(), 1, 2);
  refused(cukiln_buffer_copy(whole.get(), part.get())).says("same length");
  refused(cukiln_buffer_copy(buffer_of(CUKILN_FLOAT32, 2).get(), part.get()))
      .says("different types");
  whole.reset();

  const auto start = made(cukiln_event_free, cukiln_stream_record, first.get());
  const int five = 5;
  must(cukiln_buffer_zero_async(part.get(), queue));
  must(cukiln_buffer_upload_async(part.get(), 1, 1, &five, queue));
  auto shape = two_threads;
  shape.stream = queue;
  shape.has_priority = 1;
  shape.priority = -1;
  const auto kernel = kernel_of(adding);
  must(launch(kernel, {cukiln_argument_buffer(part.get()), cukiln_argument_int(1)}, shape));
  must(cukiln_buffer_copy_async(host.get(), part.get(), queue));
  must(cukiln_buffer_free_async(part.release(), queue));
  const auto end = made(cukiln_event_free, cukiln_stream_record, first.get());
  must(cukiln_stream_wait(second.get(), end.get()));
  must(cukiln_buffer_prefetch_async(managed.get(), 0, nullptr));
  must(cukiln_buffer_copy_async(managed.get(), host.get(), nullptr));
  must(cukiln_stream_synchronize(second.get()));
  void* data = nullptr;
  must(cukiln_buffer_data(managed.get(), &data));
  CHECK(static_cast<int*>(data)[1] == 6);
  const auto wrapped =
      made(cukiln_buffer_free, cukiln_buffer_wrap, engine(), data, CUKILN_INT32, 2);
  CHECK(content<int>(wrapped) == std::vector{1, 6});

  int done = 0;
  must(cukiln_event_done(end.get(), &done));
  CHECK(done == 1);
  double milliseconds = 0;
  must(cukiln_event_milliseconds(start.get(), end.get(), &milliseconds));
  CHECK(milliseconds > 0);
  refused(cukiln_stream_done(nullptr, &done)).says("stream is NULL");
  CHECK(done == 0);
  shape.priority = 3;
  refused(launch(kernel, {cukiln_argument_buffer(managed.get()), cukiln_argument_int(1)}, shape))
      .says("priority of 3");
  refused(cukiln_engine_reserve_l2(engine(), SIZE_MAX)).says("L2");
  must(cukiln_engine_release_memory(engine()));
}

TEST_CASE_FIXTURE(InC, "a graph in C follows a reload") {
  std::atomic<int> accepted{0};
  const cukiln_engine_options options{.struct_size = sizeof options,
                                      .reload = 1,
                                      .reload_manual = 1,
                                      .reload_callback =
                                          [](const cukiln_reload* outcome, void* count) {
                                            *static_cast<std::atomic<int>*>(count) +=
                                                cukiln_reload_accepted(outcome);
                                          },
                                      .reload_context = &accepted};
  engine_ = made(cukiln_engine_free, cukiln_engine_create, &options);
  const auto module = module_of(adding);
  const auto graph = made(cukiln_graph_free, cukiln_graph_create, engine());
  const auto out = buffer_of(CUKILN_INT32, 2);
  std::size_t node = 0;
  {
    const auto x = buffer_of(CUKILN_INT32, 2);
    const auto kernel = made(cukiln_kernel_free, cukiln_module_kernel, module.get(), "k");
    const std::array arguments{cukiln_argument_buffer(x.get()), cukiln_argument_int(3)};
    must(cukiln_graph_add_zero(graph.get(), x.get(), &node));
    must(cukiln_graph_continue_after(graph.get(), &node, 1));
    must(cukiln_graph_add_launch(graph.get(), kernel.get(), &two_threads, arguments.data(), 2,
                                 &node));
    must(cukiln_graph_add_copy(graph.get(), out.get(), x.get(), nullptr));
  }
  const auto replay = [&] {
    return must(cukiln_graph_launch(graph.get(), nullptr)), content<int>(out);
  };
  CHECK(replay() == std::vector{3, 3});
  must(cukiln_graph_set_argument(graph.get(), node, 1, cukiln_argument_int(4)));
  refused(cukiln_graph_set_argument(graph.get(), 9, 1, cukiln_argument_int(4)))
      .is("invalid-handle");

  const auto broken = made(cukiln_reload_free, cukiln_module_reload, module.get(), "nonsense");
  CHECK(cukiln_reload_accepted(broken.get()) == 0);
  CHECK(std::string(cukiln_reload_diagnostic(broken.get(), 0)->code) == "compile-error");
  const auto edit = made(cukiln_reload_free, cukiln_module_reload, module.get(),
                         "__global__ void k(int* x, int a) { x[threadIdx.x] -= a; }");
  CHECK(std::string(cukiln_reload_source(edit.get())) == "k.cu");
  CHECK(replay() == std::vector{4, 4});
  std::size_t swapped = 0;
  must(cukiln_engine_apply_reloads(engine(), &swapped));
  CHECK(swapped == 1);
  auto narrow = two_threads;
  narrow.block[0] = 1;
  must(cukiln_graph_set_launch(graph.get(), node, &narrow));
  CHECK(replay() == std::vector{-4, 0});
  for (int i = 0; i < 6000 && accepted == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  CHECK(accepted == 1);
}

TEST_CASE_FIXTURE(InC, "textures and tensor maps in C") {
  const std::array texels{1.0F, 3.0F, 5.0F, 7.0F};
  cukiln_texture_options options{
      .struct_size = sizeof options, .height = 2, .filter = CUKILN_FILTER_LINEAR, .writable = 1};
  const auto texture = made(cukiln_texture_free, cukiln_texture_create, engine(), CUKILN_FLOAT32,
                            texels.data(), 4, &options);
  auto memory = buffer_of(CUKILN_FLOAT32, 4);
  must(cukiln_texture_copy_to_async(texture.get(), memory.get(), nullptr));
  const auto fetch =
      made(cukiln_texture_free, cukiln_texture_create_in_place, engine(), memory.get(), 0, nullptr);
  memory.reset();
  const auto out = buffer_of(CUKILN_FLOAT32, 1);
  const auto kernel = kernel_of(
      "__global__ void k(float* out, cudaTextureObject_t t, cudaTextureObject_t f) { *out = "
      "tex2D<float>(t, 1, 1) + 10 * tex1Dfetch<float>(f, 3); }");
  std::vector arguments{cukiln_argument_buffer(out.get()), cukiln_argument_texture(texture.get()),
                        cukiln_argument_texture(fetch.get())};
  must(launch(kernel, arguments));
  CHECK(content<float>(out) == std::vector{74.0F});
  arguments[1] = cukiln_argument_surface(texture.get(), 0);
  refused(launch(kernel, arguments)).says("a surface");
  std::array<float, 4> back{};
  must(cukiln_texture_download(texture.get(), back.data(), 4));
  CHECK(back == texels);
  options.address = 7;
  cukiln_texture* none = nullptr;
  refused(cukiln_texture_create(engine(), CUKILN_FLOAT32, texels.data(), 4, &options, &none))
      .says("address is 7");

  if (test::device().device().architecture != "sm_90") return;
  const std::array<std::int64_t, 2> sizes{8, 2};
  cukiln_tensor_map_options tensor{.struct_size = sizeof tensor,
                                   .rank = 2,
                                   .sizes = sizes.data(),
                                   .box = sizes.data(),
                                   .nan_fill = 1};
  const auto map = made(cukiln_tensor_map_free, cukiln_tensor_map_create, engine(),
                        buffer_of(CUKILN_BFLOAT16, 16).get(), &tensor);
  const auto first_word = kernel_of(
      "#include <cuda.h>\n__global__ void k(const __grid_constant__ CUtensorMap m, float* out) { "
      "*out = *(const float*)&m; }");
  must(launch(first_word,
              {cukiln_argument_tensor_map(map.get()), cukiln_argument_buffer(out.get())}));
  std::array<int, 32> words{};
  must(cukiln_tensor_map_bytes(map.get(), words.data()));
  CHECK(content<int>(out)[0] == words[0]);
  cukiln_tensor_map* no_map = nullptr;
  refused(
      cukiln_tensor_map_create(engine(), buffer_of(CUKILN_BFLOAT16, 15).get(), &tensor, &no_map))
      .says("spans 16");
  const std::array<std::int64_t, 1> short_row{7};
  tensor.rank = 1;
  tensor.sizes = short_row.data();
  refused(cukiln_tensor_map_create(engine(), buffer_of(CUKILN_BFLOAT16, 8).get(), &tensor, &no_map))
      .says("read_only");
  tensor.read_only = 1;
  made(cukiln_tensor_map_free, cukiln_tensor_map_create, engine(),
       buffer_of(CUKILN_BFLOAT16, 7).get(), &tensor);
}

TEST_CASE_FIXTURE(InC, "tuning and bundles in C") {
  const test::Scratch scratch;
  const cukiln_source source{
      "k.cu", "__global__ void k(int* x, int a) { x[threadIdx.x] = a + (WAY == 1); }"};
  const std::array<std::array<const char*, 2>, 3> defines{{{"WAY=0"}, {"WAY=1"}, {"WAY=2"}}};
  std::vector<cukiln_candidate> candidates;
  candidates.reserve(defines.size());
  for (const auto& list : defines) candidates.push_back({list.data(), &two_threads});
  const auto x = buffer_of(CUKILN_INT32, 2);
  must(cukiln_buffer_zero(x.get()));
  const std::vector arguments{cukiln_argument_buffer(x.get()), cukiln_argument_int(4)};
  const auto file = scratch.path("tuning.json");
  const cukiln_tune_options options{.struct_size = sizeof options,
                                    .candidates = candidates.data(),
                                    .candidate_count = 3,
                                    .arguments = arguments.data(),
                                    .argument_count = 2,
                                    .file = file.c_str()};
  for (const int from_file : {0, 1}) {
    const auto tuning = made(cukiln_tuning_free, cukiln_tune, engine(), &source, "k", &options);
    CHECK(cukiln_tuning_from_file(tuning.get()) == from_file);
    CHECK(cukiln_tuning_best(tuning.get()) % 2 == 0);
    CHECK(cukiln_tuning_microseconds(tuning.get(), 2) > 0);
    CHECK(std::string(cukiln_tuning_rejection(tuning.get(), 1, 0)->code) == "wrong-output");
    CHECK(cukiln_tuning_rejection(tuning.get(), 0, 0) == nullptr);
    if (from_file == 1)
      must(launch(made(cukiln_kernel_free, cukiln_tuning_kernel, tuning.get()), arguments,
                  two_threads));
  }
  CHECK(content<int>(x) == std::vector{4, 4});

  const auto path = scratch.path("k.bundle");
  const std::array<const char*, 2> targets{"sm_80"};
  const cukiln_options compile{.struct_size = sizeof compile, .defines = defines[1].data()};
  must(cukiln_write_bundle(path.c_str(), &source, targets.data(), &compile));
  const cukiln_source bundle{path.c_str()};
  const auto image = made(cukiln_image_free, cukiln_compile, engine(), &bundle, nullptr);
  const auto module = made(cukiln_module_free, cukiln_load, engine(), image.get());
  must(launch(made(cukiln_kernel_free, cukiln_module_kernel, module.get(), "k"), arguments,
              two_threads));
  CHECK(content<int>(x) == std::vector{5, 5});
}

TEST_CASE_FIXTURE(InC, "the device's limits and the emulator's seed in C") {
  const auto open = [this](cukiln_engine_options options) {
    options.struct_size = sizeof options;
    options.device = "emulator";
    cukiln_engine* opened = nullptr;
    auto* error = cukiln_engine_create(&options, &opened);
    engine_.reset(opened);
    return error;
  };
  refused(open({.stack_bytes = SIZE_MAX})).says("stack_bytes");
  refused(open({.heap_bytes = SIZE_MAX})).says("heap_bytes");
  refused(open({.printf_bytes = SIZE_MAX})).says("printf_bytes");
  must(open({.seed = 41}));
  const auto x = buffer_of(CUKILN_INT32, 1);
  must(launch(kernel_of("__global__ void k(int* x) { x[1] = 1; }"),
              {cukiln_argument_buffer(x.get())}));
  refused(cukiln_engine_synchronize(engine())).is("out-of-bounds").says("CUKILN_SEED=41");
}

#pragma GCC diagnostic pop
