#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace test {

/// How many bytes each of the 32 threads of `curand_api_source` may write.
inline constexpr std::size_t curand_bytes_each = 4096;

/// A kernel `all(char* out, void* tables, int n)` that calls every function of cuRAND's device API,
/// either from the header or declared by hand. `tables` holds 64 KiB of direction vectors and of
/// Mersenne Twister state. The discrete functions, which need the host library, run only if n > 0.
inline std::string curand_api_source(bool include_header) {
  std::string declarations;
  std::string calls;
  const auto use = [&](const std::string& result, const std::string& name,
                       const std::string& parameters, const std::string& arguments) {
    declarations += fmt::format("__device__ {} {}({});\n", result, name, parameters);
    calls += fmt::format(
        result == "void" ? fmt::runtime("{}({});\n") : fmt::runtime("put(out, {}({}));\n"), name,
        arguments);
  };
  const std::string wide = "unsigned long long";
  const std::string seeding = wide + ", " + wide + ", " + wide;
  struct Generator {
    std::string name, init_parameters, init_arguments;
  };
  for (const auto& [name, init_parameters, init_arguments] : std::vector<Generator>{
           {"XORWOW", seeding, "1234, t, 7"},
           {"Philox4_32_10", seeding, "1234, t, 7"},
           {"MRG32k3a", seeding, "1234, t, 7"},
           {"Sobol32", "unsigned*, unsigned", "(unsigned*)tables, t + 9"},
           {"ScrambledSobol32", "unsigned*, unsigned, unsigned", "(unsigned*)tables, 77, t + 9"},
           {"Sobol64", wide + "*, " + wide, "(" + wide + "*)tables, t + 9"},
           {"ScrambledSobol64", wide + "*, " + wide + ", " + wide,
            "(" + wide + "*)tables, 77, t + 9"},
           {"Mtgp32", "", ""},
       }) {
    const auto state = "curandState" + name + "*";
    const auto draw = [&](const std::string& result, const std::string& function,
                          const std::string& parameters = "", const std::string& arguments = "") {
      use(result, function, state + parameters, "s" + arguments);
    };
    const bool quasi = name.find("Sobol") != std::string::npos;
    const bool twister = name == "Mtgp32";
    declarations += "struct curandState" + name + ";\n";
    calls +=
        fmt::format("{{ auto s = ({}){};\n", state, twister ? "((char*)tables + 1024)" : "storage");
    if (!twister) {
      use("void", "curand_init", init_parameters + ", " + state, init_arguments + ", s");
      use("void", "skipahead", (name.ends_with("l32") ? "unsigned" : wide) + ", " + state, "5, s");
    }
    if (!quasi && !twister) use("void", "skipahead_sequence", wide + ", " + state, "3, s");
    if (name == "MRG32k3a") use("void", "skipahead_subsequence", wide + ", " + state, "3, s");
    draw(name.ends_with("64") ? wide : "unsigned", "curand");
    draw("float", "curand_uniform");
    draw("double", "curand_uniform_double");
    draw("float", "curand_normal");
    draw("double", "curand_normal_double");
    draw("float", "curand_log_normal", ", float, float", ", 0.5f, 0.75f");
    draw("double", "curand_log_normal_double", ", double, double", ", 0.5, 0.75");
    draw("unsigned", "curand_poisson", ", double", ", 3.0 + 200 * t");
    if (!quasi && !twister) {
      draw("float2", "curand_normal2");
      draw("double2", "curand_normal2_double");
      draw("float2", "curand_log_normal2", ", float, float", ", 0.5f, 0.75f");
      draw("double2", "curand_log_normal2_double", ", double, double", ", 0.5, 0.75");
    }
    if (twister) {
      draw("float", "curand_mtgp32_single");
      draw("unsigned", "curand_mtgp32_specific", ", unsigned char, unsigned char", ", t, 32");
      draw("float", "curand_mtgp32_single_specific", ", unsigned char, unsigned char", ", t, 32");
    }
    const std::string distribution = ", curandDiscreteDistribution_st*";
    if (name == "Philox4_32_10") {
      draw("uint4", "curand4");
      draw("float4", "curand_uniform4");
      draw("double2", "curand_uniform2_double");
      draw("double4", "curand_uniform4_double");
      draw("float4", "curand_normal4");
      draw("double4", "curand_normal4_double");
      draw("float4", "curand_log_normal4", ", float, float", ", 0.5f, 0.75f");
      draw("double4", "curand_log_normal4_double", ", double, double", ", 0.5, 0.75");
      draw("uint4", "curand_poisson4", ", double", ", 3.0");
      calls += "if (n > 0) ";
      draw("uint4", "curand_discrete4", distribution, ", nullptr");
    }
    calls += "if (n > 0) ";
    draw("unsigned", "curand_discrete", distribution, ", nullptr");
    calls += "}\n";
  }
  return fmt::format(R"(#pragma nv_diag_suppress 1215, 1444
{}
template <class T> __device__ void put(char*& out, T value) {{ memcpy(out, &value, sizeof(T)); out += sizeof(T); }}
extern "C" __global__ void all(char* out, void* tables, int n) {{
  const int t = threadIdx.x;
  out += t * {};
  alignas(16) char storage[1024];
  {}
}})",
                     include_header ? "#include <curand_kernel.h>"
                                    : "struct curandDiscreteDistribution_st;\n" + declarations,
                     curand_bytes_each, calls);
}

/// A kernel `draw(float* out)` as CUDA 7.5 would have written it: out[t] is the first uniform of
/// seed 1234, subsequence t.
inline std::string old_curand_ptx(std::string_view init, std::string_view uniform) {
  return fmt::format(R"(.version 4.3
.target sm_20
.address_size 64
.extern .func {0}(.param .b64 a, .param .b64 b, .param .b64 c, .param .b64 d);
.extern .func (.param .b32 r) {1}(.param .b64 a);
.visible .entry draw(.param .u64 out)
{{
  .local .align 8 .b8 state[48];
  .reg .b64 %s, %t, %o;
  .reg .b32 %i;
  .reg .f32 %f;
  cvta.local.u64 %s, state;
  mov.u32 %i, %tid.x;
  cvt.u64.u32 %t, %i;
  {{
    .param .b64 p0; .param .b64 p1; .param .b64 p2; .param .b64 p3;
    st.param.b64 [p0], 1234; st.param.b64 [p1], %t; st.param.b64 [p2], 0; st.param.b64 [p3], %s;
    call.uni {0}, (p0, p1, p2, p3);
  }}
  {{
    .param .b64 p0; .param .b32 r0;
    st.param.b64 [p0], %s;
    call.uni (r0), {1}, (p0);
    ld.param.f32 %f, [r0];
  }}
  ld.param.u64 %o, [out];
  mad.lo.u64 %o, %t, 4, %o;
  st.f32 [%o], %f;
  ret;
}}
)",
                     init, uniform);
}

}  // namespace test
