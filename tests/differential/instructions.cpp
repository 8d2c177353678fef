#include <fmt/core.h>

#include <span>

#include "differential/cases.hpp"

// Builds kernels out of the cases, and runs them.
namespace test::differential {
namespace {

constexpr std::size_t cases_a_kernel = 64;
constexpr std::size_t column_bytes = thread_count * sizeof(std::uint64_t);

constexpr auto kernel_head = R"(.version 8.8
.target sm_90
.address_size 64
.visible .entry ask(.param .u64 operands, .param .u64 results, .param .u64 scratch) {
  .shared .align 16 .b8 shared_bytes[4096];
  .local .align 16 .b8 local_bytes[16];
  .reg .b64 in, out, global, shared, local, w;
  .reg .b32 thread, r;
  .reg .pred p;
  mov.u32 thread, %tid.x; mov.u32 r, %tid.y; mad.lo.u32 thread, r, 16, thread;
  mov.u32 r, %tid.z; mad.lo.u32 thread, r, 64, thread;
  mov.u64 shared, shared_bytes; mad.wide.u32 shared, thread, 16, shared;
  mov.u64 local, local_bytes;
  mov.u32 r, %ctaid.x; mad.lo.u32 thread, r, 256, thread;
  mov.u32 r, %ctaid.y; mad.lo.u32 thread, r, 2048, thread;
  ld.param.u64 in, [operands]; mad.wide.u32 in, thread, 8, in;
  ld.param.u64 out, [results]; mad.wide.u32 out, thread, 8, out;
  ld.param.u64 global, [scratch]; mad.wide.u32 global, thread, 16, global;
)";
const cukiln::Launch kernel_shape{.grid = {8, 2}, .block = {16, 4, 4}};

const char* register_type(const Case& instruction, Kind kind) {
  using enum Kind;
  // The assembler widens a byte for every other conversion.
  if (kind == b8 && instruction.name.find("bf16") != std::string::npos) return ".b8";
  if (kind == predicate) return ".pred";
  if (kind == b64 || kind == f64) return ".b64";
  return kind == b8 || kind == b16 || kind == f16 || kind == bf16 ? ".b16" : ".b32";
}

std::string code_for(const Case& instruction, std::size_t number) {
  std::string loads;
  for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
    const auto kind = instruction.inputs[i];
    loads += fmt::format(
        fmt::runtime(kind == Kind::predicate
                         ? ".reg {0} i{1}; ld.global.b32 r, [in+{2}]; setp.ne.b32 i{1}, r, 0; "
                         : ".reg {0} i{1}; ld.global{0} i{1}, [in+{2}]; "),
        register_type(instruction, kind), i,
        (static_cast<std::size_t>(kind) * most_operands + i) * column_bytes);
  }
  std::string stores;
  for (std::size_t i = 0; i < instruction.outputs.size(); ++i) {
    const auto kind = instruction.outputs[i];
    loads += fmt::format(".reg {} o{}; ", register_type(instruction, kind), i);
    stores += fmt::format(fmt::runtime(kind == Kind::predicate
                                           ? " selp.b32 r, 1, 0, o{1}; st.global.b32 [out+{2}], r;"
                                           : " st.global{0} [out+{2}], o{1};"),
                          register_type(instruction, kind), i, (2 * number + i) * column_bytes);
  }
  return "{ " + loads + instruction.code + stores + " }\n";
}

Values all_operands() {
  Values all;
  for (std::size_t column = 0; column < kind_count * most_operands; ++column) {
    const auto& values =
        operands(static_cast<Kind>(column / most_operands), column % most_operands);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

std::string question_for(const std::vector<Kind>& inputs, std::size_t index) {
  auto text = fmt::format("output {} of thread {} for", index / thread_count, index % thread_count);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    text += fmt::format(" {:x}", operands(inputs[i], i)[index % thread_count]);
  return text;
}

void ask_cases(const std::vector<Case>& cases, const cukiln::Engine& engine,
               const Listener& listener) {
  const auto inputs = engine.upload(all_operands());
  const auto scratch = engine.zeros<std::uint64_t>(2 * thread_count);
  const auto results = engine.allocate<std::uint64_t>(2 * cases_a_kernel * thread_count);
  for (std::size_t first = 0; first < cases.size(); first += cases_a_kernel) {
    const auto batch =
        std::span(cases).subspan(first, std::min(cases_a_kernel, cases.size() - first));
    std::string text = kernel_head;
    for (std::size_t i = 0; i < batch.size(); ++i) text += code_for(batch[i], i);
    results.zero();
    engine.kernel({"cases.ptx", text + "}\n"}, "ask")(kernel_shape, inputs, results, scratch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      listener(
          {batch[i].name,
           results.subview(2 * i * thread_count, batch[i].outputs.size() * thread_count).download(),
           [kinds = batch[i].inputs](std::size_t index) { return question_for(kinds, index); },
           tolerance_of(batch[i])});
    }
  }
}

}  // namespace

void ask_instructions(const cukiln::Engine& engine, const Listener& listener) {
  ask_cases(all_cases(), engine, listener);
}

void ask_vectorized_instructions(const cukiln::Engine& engine, const Listener& listener) {
  auto cases = all_cases();
  std::erase_if(cases, [](const Case& one) { return one.vectorized_code.empty(); });
  for (auto& one : cases) one.code = one.vectorized_code;
  ask_cases(cases, engine, listener);
}

}  // namespace test::differential
