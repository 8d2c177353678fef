#include <set>

#include "support/command.hpp"
#include "support/source_cases.hpp"

TEST_CASE("standard and habitual headers compile") {
  test::check_source_cases("accept_headers");
}

TEST_CASE("what nvcc supplies unasked is there, and yields to the source's own") {
  test::check_source_cases("accept_names");
}

TEST_CASE("host code is left out") {
  test::check_source_cases("accept_host_code");
}

TEST_CASE("a kernel pays only for what it uses") {
  const auto* kernel = "\n__global__ void k(float* o) { o[0] = sqrtf(o[1]); }";
  // Every header of libcu++ defines this macro.
  const auto* guard = "\n#ifdef _CCCL_HOST\n#error\n#endif";
  const auto plain = test::compile({"k.cu", kernel});
  for (const std::string header : {"cstdint", "cmath", "cstdio", "math.h", "stdlib.h", "limits",
                                   "type_traits", "algorithm", "tuple", "cuda.h", "iostream"}) {
    INFO(header);
    const auto image = test::compile({"k.cu", "#include <" + header + ">" + guard + kernel});
    CHECK(image.ptx()[0].size() < plain.ptx()[0].size() + 200);
  }
}

TEST_CASE("host code instantiates the kernels that it launches, unless the host names its own") {
  const cukiln::Source source{"k.cu", R"(
    namespace n {
    template <class T, int N> __global__ void k(T* o) { o[0] = o[1] % N; }
    template <class T> void launch(T* o) { k<T, 2><<<1, 1>>>(o); }
    template <> void launch<float>(float* o) { k<char, 3><<<1, 1>>>((char*)o); }
    template void launch<unsigned int>(unsigned int*);
    void all(float* f, long* l) { launch<float>(f); launch<long>(l); }
    })"};
  const auto names = [](const cukiln::Image& image) {
    std::set<std::string> found;
    for (const auto& kernel : image.kernels()) found.insert(kernel.name);
    return found;
  };
  CHECK(names(test::compile(source)) ==
        std::set<std::string>{"n::k<char, 3>", "n::k<long, 2>", "n::k<unsigned int, 2>"});
  CHECK(names(test::compile(source, {.kernels = {"n::k<int, 5>"}})) ==
        std::set<std::string>{"n::k<int, 5>"});
}

TEST_CASE("a header that the user supplies comes before the standard one") {
  const auto* source = "#include <stdint.h>\nstatic_assert(MINE == 1); __global__ void k() {}";
  const test::Scratch scratch;
  scratch.write("stdint.h", "#define MINE 1");
  CHECK(test::compile({"k.cu", source}, {.headers = {{"stdint.h", "#define MINE 1"}}})
            .kernels()
            .size() == 1);
  CHECK(test::compile({"k.cu", source}, {.include_dirs = {scratch.path()}}).kernels().size() == 1);
}

TEST_CASE("brackets may nest up to the limit, and no deeper") {
  const auto nested = [](std::size_t depth) {
    return cukiln::Source{
        "k.cu", "\n__global__ void k() " + std::string(depth, '{') + std::string(depth, '}')};
  };
  CHECK(test::compile(nested(1024)).kernels().size() == 1);
  REFUSAL(test::compile(nested(100'000))).is("resource-limit").at("k.cu", 2).says("1024");
}

TEST_CASE("nvcc agrees with the verdict on each case" * doctest::skip()) {
  for (const auto* name :
       {"accept_headers", "accept_names", "accept_host_code", "reject_source", "reject_target"}) {
    for (const auto& source_case : test::source_cases(name)) {
      const test::Scratch scratch;
      test::Words command{test::nvcc_path(),
                          source_case.write(scratch),
                          "-cubin",
                          "--expt-relaxed-constexpr",
                          "-o",
                          scratch.path("out")};
      if (test::has(source_case.title, "a launch ")) command.emplace_back("-rdc=true");
      for (const auto& option : source_case.options) {
        if (option == "--arch") {
          command.emplace_back("-arch");
        } else if (option != "--kernel" && !option.ends_with(">")) {
          command.push_back(
              option.substr(option.starts_with("--nvrtc") ? option.find('=') + 1 : 0));
        }
      }
      const bool compiles = source_case.expected.empty() || source_case.expected[0].is_warning;
      const auto outcome = test::run(command);
      INFO(source_case.title, "\n", outcome.err);
      CHECK((outcome.status == 0) == (compiles != source_case.nvcc_differs));
    }
  }
}
