#include <algorithm>

#include "support/command.hpp"
#include "support/source_cases.hpp"

namespace {

/// What stands between two marks in a fix line; empty if the first is missing.
std::string fix_part(const std::string& fix, std::string_view before, std::string_view ends) {
  const auto start = fix.find(before);
  if (start == std::string::npos) return {};
  const auto rest = fix.substr(start + before.size());
  return rest.substr(0, rest.find_first_of(ends));
}

/// Does what a fix line spells out. Returns false if it is advice that a program cannot follow.
bool follow_fix(const cukiln::Diagnostic& error, test::SourceCase& source_case) {
  auto& options = source_case.options;
  auto& text = source_case.files[0].text;
  if (const auto header = fix_part(error.fix, "add #include <", ">"); !header.empty()) {
    text.insert(0, "#include <" + header + ">\n");
  } else if (const auto target = fix_part(error.fix, "compile for sm_", " ,"); !target.empty()) {
    *(std::find(options.begin(), options.end(), "--arch") + 1) = "sm_" + target;
  } else if (test::has(error.fix, "-std=c++20")) {
    options.emplace_back("--nvrtc-option=-std=c++20");
  } else if (const auto name = fix_part(error.fix, "did you mean '", "'"); !name.empty()) {
    const auto wrong =
        fix_part(error.message, test::has(error.message, "member \"") ? "member \"" : "\"", "\"");
    const auto line = text.find(error.source_line);
    if (wrong.empty() || line == std::string::npos) return false;
    text.replace(text.find(wrong, line), wrong.size(), name.substr(name.rfind(':') + 1));
  } else {
    return false;
  }
  return true;
}

auto compile_case(const test::SourceCase& source_case) {
  const test::Scratch scratch;
  test::Words command{"compile", source_case.write(scratch)};
  command.insert(command.end(), source_case.options.begin(), source_case.options.end());
  return test::cukiln_json(command);
}

/// A mistake, some words of its fix line, and the edit that they ask for.
struct Advice {
  std::string source;
  std::string says;
  std::string before;
  std::string after;
};

std::string in_kernel(const std::string& statements) {
  return "__global__ void k(float* o, int n) { " + statements + " }";
}

}  // namespace

TEST_CASE("a fix line that spells out a name, a header, an option or a target cures its error") {
  int followed = 0;
  for (const auto* name : {"reject_source", "reject_target"}) {
    for (auto source_case : test::source_cases(name)) {
      if (source_case.expected.size() != 1 || source_case.expected[0].is_warning) continue;
      const auto first = compile_case(source_case);
      INFO(source_case.title, "\n", first.out);
      REQUIRE(!first.diagnostics.empty());
      const auto& error = first.diagnostics[0];
      if (const auto guard = fix_part(error.fix, "with #if ", "\n"); !guard.empty()) {
        auto guarded = source_case;
        guarded.files[0].text = "#if " + guard + "\n#error\n#endif\n__global__ void k() {}";
        CHECK(compile_case(guarded).status == 0);
      }
      if (!follow_fix(error, source_case)) continue;
      ++followed;
      const auto second = compile_case(source_case);
      CHECK_MESSAGE(second.status == 0, second.out);
    }
  }
  CHECK(followed > 20);
}

TEST_CASE("a fix line that gives advice cures its error") {
  const std::vector<Advice> all{
      {in_kernel("*o = inf;"), "INFINITY", "inf", "INFINITY"},
      {in_kernel("*o = NaN;"), "NAN", "NaN", "NAN"},
      {in_kernel("*o = n ?: 2;"), "a ? a : b", "?:", "? n :"},
      {in_kernel("switch (n) { case 1 ... 2: *o = 1; }"), "list each", "... ", ": case "},
      {in_kernel("*o = __shfl(*o, 1);"), "_sync(mask", "__shfl(", "__shfl_sync(0xffffffff, "},
      {in_kernel("*o = __shfl_sync(*o, 1);"), "0xffffffff", "sync(", "sync(0xffffffff, "},
      {in_kernel("*o = int_as_float(n);"), "__int_as_float", "int_as", "__int_as"},
      {in_kernel("__int64 x = n;"), "long long", "__int64", "long long"},
      {in_kernel("float* restrict p = o;"), "__restrict__", "restrict", "__restrict__"},
      {in_kernel("float a[n]; *o = a[0];"), "extern __shared__", "float a[n]",
       "extern __shared__ float a[]"},
      {in_kernel("extern __shared__ float* a; *o = a[0];"), "a[]", "* a;", " a[];"},
      {in_kernel("__shared__ int a = 1; *o = a;"), "without a value", "a = 1", "a; a = 1"},
      {in_kernel("__shared__ float a[20000]; a[n] = 1; *o = a[1];"), "extern __shared__",
       "__shared__ float a[20000]", "extern __shared__ float a[]"},
      {in_kernel("atomicAdd((size_t*)o, size_t(1));"), "unsigned long long",
       "(size_t*)o, size_t(1)", "(unsigned long long*)o, 1ULL"},
      {in_kernel(R"(asm("mov.f32 %0, 0f0;" : "=l"(*o));)"), R"("f" for float)", R"(0f0;" : "=l)",
       R"(1.0;" : "=f)"},
      {in_kernel("if (n) throw 1;"), "assert", "if (n) throw 1", "assert(!n)"},
      {in_kernel("std::cout << n;"), "printf", "std::cout << n", R"(printf("%d", n))"},
      {in_kernel("memmove(o, o + 4, 4);"), "memcpy", "memmove", "memcpy"},
      {in_kernel("usleep(n);"), "__nanosleep", "usleep", "__nanosleep"},
      {in_kernel("exit(1);"), "__trap()", "exit(1)", "__trap()"},
      {in_kernel("*o = 1\n o[1] = 2;"), "semicolon", "1\n", "1;\n"},
      {"__global__ int k() {}", "return void", "int", "void"},
      {"__global__ void a() {} __global__ void k() { a(); }", "__device__", "__global__ void a",
       "__device__ void a"},
      {"extern \"C\" { template <int> __global__ void k() {} } __global__ void b() {}",
       "out of extern", "extern \"C\"", "namespace n"},
      {"__constant__ float a[20000]; " + in_kernel("*o = a[n];"), "__device__", "__constant__",
       "__device__"},
      {"struct S { int n; float v[]; }; " + in_kernel(""), "remove the member", "float v[];", ""},
      {"__host__ float f() { return 1; } " + in_kernel("*o = f();"), "__device__", "__host__",
       "__host__ __device__"},
      {"const float a = 2; __device__ float f(); __device__ float b = f(); " + in_kernel("*o = b;"),
       "constexpr", "__device__ float f();", "constexpr float f() { return 1; }"},
  };
  for (const auto& advice : all) {
    auto source = advice.source;
    INFO(advice.source);
    CHECK(test::has(REFUSAL(test::compile({"k.cu", source})).diagnostic.fix, advice.says));
    source.replace(source.find(advice.before), advice.before.size(), advice.after);
    CHECK(!test::compile({"k.cu", source}).kernels().empty());
  }
}
