#include "support/command.hpp"
#include "support/kernels.hpp"

namespace {

/// tests/cases/bundles/ holds this, as `k<int>` for sm_75 and sm_90.
constexpr auto bundled_text = R"(__constant__ int offset = 30;
template <class T> __global__ void k(T* out, T n) { *out = offset + 2 * n; }
)";

void check_bundled_module(const cukiln::Engine& engine, const cukiln::Module& module) {
  const auto out = engine.zeros<int>(1);
  const auto kernel = module.kernel("k<int>");
  kernel(cukiln::threads(1), out, 6);
  CHECK(out.download()[0] == 42);
  CHECK(module.variable<int>("offset").get() == 30);
  REFUSAL(kernel(cukiln::threads(1), engine.zeros<float>(1), 6)).is("invalid-argument");
}

}  // namespace

TEST_CASE("a bundle of each format version runs, with its types and variables and no toolkit") {
  test::device();
  const test::Scratch nothing;
  const cukiln::Engine engine({.toolkit_dir = nothing.path()});
  for (const auto& path : test::files_under(test::source_path("tests/cases/bundles")))
    check_bundled_module(engine, engine.module(cukiln::Source::file(path)));
}

TEST_CASE("a bundle runs from its machine code, and from its PTX on a later GPU") {
  const auto engine = test::device();
  const test::Scratch scratch;
  for (const auto& newest : {engine.device().architecture, std::string("sm_75")}) {
    cukiln::Compiler().write_bundle(scratch.path("b"), {"k.cu", bundled_text}, {"sm_75", newest},
                                    {.kernels = {"k<int>"}});
    const auto image = engine.compile(cukiln::Source::file(scratch.path("b")));
    const bool is_rewritten = test::has(image.ptx().at(0), "__cukiln_checked_");
    CHECK(image.cubin().empty() ==
          (is_rewritten || engine.device().emulated || newest != engine.device().architecture));
    check_bundled_module(engine, engine.load(image));
  }
}

TEST_CASE("images from a batch run, and so do their copies from the disk") {
  test::device();
  const test::Scratch scratch;
  const cukiln::Options options{.kernels = {"k<int>"}};
  const std::vector<cukiln::Job> jobs{{{"a.cu", bundled_text}, options},
                                      {{"b.cu", bundled_text}, options}};
  for (const std::size_t hits : {0, 2}) {
    const cukiln::Engine engine({.cache = {.directory = scratch.path()}});
    for (const auto& image : engine.compile_all(jobs))
      check_bundled_module(engine, engine.load(image));
    CHECK(engine.cache_counts().disk_hits == hits);
    check_bundled_module(engine, engine.load(engine.compile_async(jobs[0].source, options).get()));
  }
}
