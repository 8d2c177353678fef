// Every form of mma, wmma and wgmma, and the instructions that move their fragments.
#include <fmt/core.h>

#include <sstream>

#include "differential/matrix_operands.hpp"
#include "emulator/arithmetic/forms.hpp"

namespace test::differential {
namespace {

using cukiln::detail::emulator::expand_pattern;

constexpr std::size_t memory_words = 10 * 1024;

/// Some PTX that has the registers a, b and c loaded, and leaves d. It also has `metadata`, and in
/// shared memory at `memory`, elements of A and then of B. The same is at `global`.
struct MatrixCase {
  std::string name;
  std::string code;
  std::array<std::string, 3> types;  // By role.
  std::array<int, 4> counts;         // Of a, b, c and d.
  std::size_t threads = 32;
};

std::string listed(char name, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("{}{}{}", i == 0 ? "{" : ", ", name, i);
  return text + "}";
}

std::string kernel_for(const MatrixCase& form) {
  const int bits = form.types[2] == "f64" ? 64 : 32;
  auto text = fmt::format(R"(.version 8.8
.target sm_90a
.address_size 64
.visible .entry ask(.param .u64 at_a, .param .u64 at_b, .param .u64 at_c, .param .u64 at_d,
                    .param .u64 at_metadata, .param .u64 at_memory) {{
  .shared .align 1024 .b32 memory[{0}];
  .reg .b{1} a<8>, b<8>, c<128>, d<128>;
  .reg .b32 t, thread, i, r, metadata, shared;
  .reg .b64 w, v, global;
  .reg .pred p;
  mov.u32 t, %tid.x; mov.u32 r, %ctaid.x; mad.lo.u32 thread, r, {2}, t; mov.u32 shared, memory;
  ld.param.u64 global, [at_memory]; mad.wide.u32 global, r, {3}, global;
  ld.param.u64 w, [at_metadata]; mad.wide.u32 w, thread, 8, w; ld.global.b32 metadata, [w];
)",
                          memory_words, bits, form.threads, 4 * memory_words);
  const auto transfer = [&](int role, const char* instruction) {
    const char name = static_cast<char>('a' + role);
    text += fmt::format("ld.param.u64 w, [at_{}]; mad.wide.u32 w, thread, {}, w;\n", name,
                        8 * form.counts.at(role));
    for (int i = 0; i < form.counts.at(role); ++i)
      text += fmt::format(fmt::runtime(instruction), bits, fmt::format("{}{}", name, i), 8 * i);
  };
  if (form.code.find("shared") != std::string::npos) {
    text += fmt::format(R"(mul.lo.u32 i, t, 16;
fill: {{ .reg .b32 x<4>; cvt.u64.u32 w, i; add.u64 w, w, global; ld.global.v4.b32 {{x0, x1, x2, x3}}, [w];
  add.u32 r, shared, i; st.shared.v4.b32 [r], {{x0, x1, x2, x3}}; }}
  add.u32 i, i, {}; setp.lt.u32 p, i, {}; @p bra fill;
  fence.proxy.async; bar.sync 0;
)",
                        16 * form.threads, 4 * memory_words);
  }
  for (int role = 0; role < 3; ++role) transfer(role, "ld.global.b{0} {1}, [w+{2}];\n");
  text += form.code + "\n";
  transfer(3, "st.global.b{0} [w+{2}], {1};\n");
  return text + "}\n";
}

std::vector<std::uint32_t> memory_for(const MatrixCase& form) {
  std::vector<std::uint32_t> words;
  const std::size_t count = memory_words / 2 / (form.types[0] == "f64" ? 2 : 1);
  const std::array halves{matrix_registers(form.types[0], Role::a, count),
                          matrix_registers(form.types[1], Role::b, count)};
  for (std::size_t trial = 0; trial < trial_count; ++trial) {
    for (const auto& half : halves) {
      for (std::size_t i = trial * count; i < (trial + 1) * count; ++i) {
        words.push_back(half[i]);
        if (form.types[0] == "f64") words.push_back(half[i] >> 32);
      }
    }
  }
  return words;
}

class MatrixQuestions {
 public:
  MatrixQuestions(const cukiln::Engine& engine, const Listener& listener)
      : engine_(engine), listener_(listener) {}

  void ask(const MatrixCase& form) {
    const auto registers = [&](Role role) {
      const auto index = static_cast<std::size_t>(role);
      return engine_.upload(matrix_registers(form.types.at(index), role,
                                             std::max(form.counts.at(index), 1) * form.threads));
    };
    auto& memory = memories_[form.types[0] + form.types[1]];
    if (memory.empty()) memory = engine_.upload(memory_for(form));
    const auto results = engine_.zeros<std::uint64_t>(trial_count * form.threads * form.counts[3]);
    engine_.kernel({"matrices.ptx", kernel_for(form)}, "ask")(
        {.grid = trial_count, .block = form.threads}, registers(Role::a), registers(Role::b),
        registers(Role::sum), results, engine_.upload(sparse_metadata(form.types[0], form.threads)),
        memory);
    listener_({form.name, results.download(), [&form](std::size_t index) {
                 const auto thread = index / form.counts[3];
                 return fmt::format("register {} of thread {} in trial {}", index % form.counts[3],
                                    thread % form.threads, thread / form.threads);
               }});
  }

 private:
  const cukiln::Engine& engine_;
  const Listener& listener_;
  std::map<std::string, cukiln::Buffer<std::uint32_t>> memories_;
};

/// The sizes in a spelling, and its last types.
struct Spelling {
  explicit Spelling(const std::string& text) {
    for (std::size_t at = text.find('.'); at != std::string::npos;) {
      const auto next = text.find('.', at + 1);
      const auto word = text.substr(at + 1, next - at - 1);
      if (word.find_first_of("0123456789") != std::string::npos && word[0] != 'x' &&
          std::sscanf(word.c_str(), "m%dn%dk%d", &m, &n, &k) != 3)  // NOLINT(cert-err34-c)
        types.push_back(word);
      at = next;
    }
  }
  static int registers(int elements, const std::string& type) {
    return elements * std::min(bits_in(type), 32) / 1024;
  }

  int m = 0;
  int n = 0;
  int k = 0;
  std::vector<std::string> types;
};

template <class Make>
void ask_each(const cukiln::Engine& engine, const Listener& listener,
              std::initializer_list<std::string> patterns, const Make& make) {
  MatrixQuestions questions(engine, listener);
  for (const auto& pattern : patterns) {
    for (const auto& spelling : expand_pattern(pattern)) questions.ask(make(spelling));
  }
}

std::string product_operands(const std::array<int, 4>& counts) {
  return fmt::format("{}, {}, {}, {}", listed('d', counts[3]), listed('a', counts[0]),
                     listed('b', counts[1]), listed('c', counts[2]));
}

/// A selector may follow the spelling, after a space.
MatrixCase mma_case(const std::string& name) {
  const auto spelling = name.substr(0, name.find(' '));
  const Spelling form(spelling);
  const auto& type = form.types;
  const bool is_sparse = name != spelling;
  const int copies = form.m == 8 && type[1] == "f16" ? 4 : 1;
  const std::array counts{
      Spelling::registers(copies * form.m * form.k / (is_sparse ? 2 : 1), type[1]),
      Spelling::registers(copies * form.n * form.k, type[2]),
      Spelling::registers(copies * form.m * form.n, type[3]),
      Spelling::registers(copies * form.m * form.n, type[0])};
  return {name,
          fmt::format("{} {}{}{};", spelling, product_operands(counts),
                      is_sparse ? ", metadata," : "", name.substr(spelling.size())),
          {type[1], type[2], type[3]},
          counts};
}

int fragment_registers(const Spelling& form, char matrix, const std::string& type) {
  if (matrix != 'c' && type == "f16") return 8;
  return Spelling::registers((matrix == 'b' ? form.k : form.m) * (matrix == 'a' ? form.k : form.n),
                             type);
}

MatrixCase wmma_case(const std::string& spelling) {
  const Spelling form(spelling);
  const auto factor = form.types.size() == 2 ? "f16" : form.types[1];
  const std::array counts{fragment_registers(form, 'a', factor),
                          fragment_registers(form, 'b', factor),
                          fragment_registers(form, 'c', form.types.back()),
                          fragment_registers(form, 'c', form.types[0])};
  return {spelling,
          spelling + " " + product_operands(counts) + ";",
          {factor, factor, form.types.back()},
          counts};
}

/// What is stored is read back as rows of 32 bytes for each lane.
MatrixCase fragment_case(const std::string& spelling) {
  const Spelling form(spelling);
  const auto& type = form.types[0];
  const bool loads = spelling.starts_with("wmma.load");
  const int count = fragment_registers(form, loads ? spelling[10] : 'c', type);
  const int stride = 192 * 8 / bits_in(type);
  const bool is_shared = spelling.find("shared") != std::string::npos;
  const std::string wide = type == "f64" ? "f64" : "s32";
  if (loads) {
    return {spelling,
            fmt::format("{} {}, {};", spelling, listed('d', count),
                        is_shared ? fmt::format("[shared+256], {}", stride) : "[global]"),
            {wide, wide, wide},
            {0, 0, 0, count}};
  }
  auto code = fmt::format("{} [shared], {}; bar.sync 0; mad.lo.u32 r, t, 32, shared;", spelling,
                          listed('c', count));
  const int results = type == "f64" ? 4 : 8;
  for (int i = 0; i < results; ++i)
    code += fmt::format("ld.shared.b{} d{}, [r+{}];", 256 / results, i, i * 32 / results);
  return {spelling, code, {wide, wide, wide}, {0, 0, count, results}};
}

MatrixCase move_case(const std::string& spelling) {
  const auto at = spelling.find(".x");
  const int count = at != std::string::npos ? spelling[at + 2] - '0' : 1;
  const std::string rows = "mul.lo.u32 r, t, 11; and.b32 r, r, 31; mad.lo.u32 r, r, 16, shared; ";
  const auto code = spelling[0] == 'm' ? spelling + " d0, c0;"
                    : spelling[0] == 'l'
                        ? fmt::format("{}{} {}, [r];", rows, spelling, listed('d', count))
                        : fmt::format("{}{} [r], {}; bar.sync 0; ld.shared.v4.b32 {}, [r];", rows,
                                      spelling, listed('c', count), listed('d', 4));
  return {spelling, code, {"s32", "s32", "s32"}, {0, 0, count, spelling[0] == 's' ? 4 : count}};
}

/// The name is the spelling, "registers" or "memory" for A, the swizzle's code plus 4 times the
/// base offset, an offset in bytes, and then the operands after the descriptors, with ':' for
/// commas.
MatrixCase wgmma_case(const std::string& name) {
  std::istringstream words(name);
  std::string spelling;
  std::string source;
  std::string rest;
  std::uint64_t swizzle = 0;
  std::uint64_t offset = 0;
  words >> spelling >> source >> swizzle >> offset >> rest;
  std::replace(rest.begin(), rest.end(), ':', ',');
  const Spelling form(spelling);
  const int count = Spelling::registers(16 * form.n, form.types[0]);
  const std::uint64_t stride = form.n > 64 ? 256 : 1024;
  const auto descriptor =
      swizzle << 62 | swizzle / 4 << 49 | stride / 16 << 32 | 3072 / 16 << 16 | offset / 16;
  std::string code = fmt::format(
      "bfe.u32 r, shared, 4, 14; cvt.u64.u32 w, r; add.u64 w, w, {:#x}; add.u64 v, w, {};\n",
      descriptor, memory_words * 2 / 16);
  for (int i = 0; i < count; ++i) code += fmt::format("mov.b32 d{0}, c{0};", i);
  code += fmt::format(
      "wgmma.fence.sync.aligned; {} {}, {}, v, {}; wgmma.commit_group.sync.aligned; "
      "wgmma.wait_group.sync.aligned 0;",
      spelling, listed('d', count), source == "memory" ? "w" : listed('a', 4), rest);
  return {name, code, {form.types[1], form.types[2], form.types[0]}, {4, 0, count, count}, 128};
}

void ask_mma(const cukiln::Engine& engine, const Listener& listener) {
  const std::string mma = "mma.sync.aligned.";
  ask_each(
      engine, listener,
      {mma + "m8n8k4{.row,.col}{.row,.col}{.f16.f16.f16.f16,.f32.f16.f16.f16,.f32.f16.f16.f32}",
       mma + "m16n8k{8,16}.row.col{.f16.f16.f16.f16,.f32.f16.f16.f32,.f32.bf16.bf16.f32}",
       mma + "m16n8k{4,8}.row.col.f32.tf32.tf32.f32",
       mma + "m16n8k{16,32}.row.col.f32{.e4m3,.e5m2}{.e4m3,.e5m2}.f32",
       mma + "m16n8k{16,32}.row.col.f16{.e4m3,.e5m2}{.e4m3,.e5m2}.f16",
       mma + "m{8n8k4,16n8k4,16n8k8,16n8k16}.row.col.f64.f64.f64.f64{,.rz,.rm,.rp}",
       mma + "m{8n8k16,16n8k16,16n8k32}.row.col{,.satfinite}.s32{.s8,.u8}{.s8,.u8}.s32",
       mma + "m{8n8k32,16n8k32,16n8k64}.row.col{,.satfinite}.s32{.s4,.u4}{.s4,.u4}.s32",
       mma + "m{8n8k128,16n8k128,16n8k256}.row.col.s32.b1.b1.s32{.and,.xor}.popc"},
      mma_case);
}

void ask_sparse_mma(const cukiln::Engine& engine, const Listener& listener) {
  const std::string mma = "mma.sp::ordered_metadata.sync.aligned.m16n8k";
  const std::string halves = ".row.col{.f16.f16.f16.f16,.f32.f16.f16.f32,.f32.bf16.bf16.f32}";
  const std::string integers = ".row.col{,.satfinite}.s32";
  ask_each(engine, listener,
           {mma + "16" + halves + " {0,1,2,3}", mma + "32" + halves + " {0,1}",
            mma + "8.row.col.f32.tf32.tf32.f32 {0,3}", mma + "16.row.col.f32.tf32.tf32.f32 {0,1}",
            mma + "64.row.col.f32{.e4m3,.e5m2}{.e4m3,.e5m2}.f32 0",
            mma + "32" + integers + "{.s8.u8,.u8.s8}.s32 {0,1}",
            mma + "64" + integers + "{.s8,.u8}{.s8,.u8}.s32 0",
            mma + "64" + integers + "{.s4.u4,.u4.s4}.s32 {0,1}",
            mma + "128" + integers + "{.s4,.u4}{.s4,.u4}.s32 0",
            "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 1"},
           mma_case);
}

void ask_wmma(const cukiln::Engine& engine, const Listener& listener) {
  const std::string mma = "wmma.mma.sync.aligned";
  const std::string shapes = "{.m16n16k16,.m8n32k16,.m32n8k16}";
  ask_each(engine, listener,
           {mma + "{.row.col,.col.row}" + shapes + "{.f16,.f32}{.f16,.f32}",
            mma + "{.row.col,.col.row}" + shapes +
                "{.f32.bf16.bf16.f32,.s32.s8.s8.s32,.s32.u8.u8.s32.satfinite}",
            mma + "{.row.col,.col.row}{.m16n16k8.f32.tf32.tf32.f32,.m8n8k4.f64.f64.f64.f64,.m8n8k4."
                  "rz.f64.f64.f64.f64}",
            mma + ".row.col.m8n8k32{.s32.s4.s4.s32,.s32.u4.u4.s32.satfinite}",
            "wmma.mma{.xor,.and}.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32"},
           wmma_case);
}

void ask_fragments(const cukiln::Engine& engine, const Listener& listener) {
  const std::string any = ".sync.aligned{.row,.col}";
  const std::string shapes = any + "{.m16n16k16,.m8n32k16,.m32n8k16}";
  ask_each(engine, listener,
           {"wmma.load{.a,.b}" + shapes + "{.shared.f16,.global.f16,.shared.bf16,.shared.s8}",
            "wmma{.load.c,.store.d}" + shapes + ".shared{.f16,.f32,.s32}",
            "wmma.load{.a,.b}" + any + "{.m16n16k8.shared.tf32,.m8n8k4.global.f64}",
            "wmma{.load.c,.store.d}" + any +
                "{.m16n16k8.shared.f32,.m8n8k4.shared.f64,.m8n8k32.shared.s32}",
            "wmma.load{.a.sync.aligned.row,.b.sync.aligned.col}.m8n8k32.shared.u4",
            "wmma.load{.a.sync.aligned.row,.b.sync.aligned.col}.m8n8k128.shared.b1"},
           fragment_case);
  ask_each(engine, listener,
           {"{ld,st}matrix.sync.aligned.m8n8{.x1,.x2,.x4}{,.trans}.shared.b16",
            "movmatrix.sync.aligned.m8n8.trans.b16"},
           move_case);
}

void ask_wgmma(const cukiln::Engine& engine, const Listener& listener) {
  const std::string mma = "wgmma.mma_async.sync.aligned.m64n";
  const std::string halves = "16k16{.f16.f16.f16,.f32.f16.f16,.f32.bf16.bf16}";
  const std::string either = " {memory,registers} 1 0 ";
  ask_each(engine, listener,
           {mma + halves + " memory 1 0 {1:1:1,1:-1:1,0:1:-1}:0:0",
            mma + halves + " registers 1 0 1:-1:-1:0",
            mma + "{8,256}k16.f32.f16.f16 memory 0 0 1:1:1:0:0",
            mma + "40k16.f32.bf16.bf16 memory {0,1,2,3} {0,256} 1:1:1:{0:0,1:1}",
            mma + "24k16.f32.f16.f16 memory {1,2} 32 1:1:1:0:0",
            mma + "24k8.f32.tf32.tf32" + either + "1:{1,-1}:1",
            mma + "16k32{.f16,.f32}{.e4m3,.e5m2}{.e4m3,.e5m2}" + either + "1:1:1",
            mma + "16k32{,.satfinite}.s32{.s8,.u8}{.s8,.u8}" + either + "1",
            mma + "16k256.s32.b1.b1.and.popc" + either + "1"},
           wgmma_case);
}

void ask_sparse_wgmma(const cukiln::Engine& engine, const Listener& listener) {
  const std::string mma = "wgmma.mma_async.sp.sync.aligned.m64n16k";
  const std::string either = " {memory,registers} 1 0 metadata:";
  ask_each(
      engine, listener,
      {mma + "32{.f16.f16.f16,.f32.f16.f16,.f32.bf16.bf16} registers 1 0 metadata:{0,1}:1:1:1:0",
       mma + "16.f32.tf32.tf32" + either + "{0,1}:1:1:1",
       mma + "64{.f16,.f32}{.e4m3.e5m2,.e5m2.e4m3}" + either + "0:1:1:1",
       mma + "64{,.satfinite}.s32{.s8.u8,.u8.s8}" + either + "0:1",
       mma + "32.f32.f16.f16 memory {0,1,2} 0 metadata:0:1:1:1:{0:0,1:1}"},
      wgmma_case);
}

/// Descriptors whose meaning PTX leaves open.
void ask_odd_descriptors(const cukiln::Engine& engine, const Listener& listener) {
  const std::string dense = "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 memory ";
  const std::string sparse = "wgmma.mma_async.sp.sync.aligned.m64n16k32.f32.f16.f16 memory ";
  const std::string rest = "1:1:1:{0:0,1:1}";
  ask_each(engine, listener,
           {dense + "{4,5,6,7,13,14,15,25,26,27} {0,384} " + rest,
            dense + "{1,2,3} {16,48,112} " + rest, sparse + "3 0 metadata:0:" + rest},
           wgmma_case);
}

}  // namespace

std::vector<Ask> matrix_questions() {
  return {ask_mma,   ask_sparse_mma,   ask_wmma,           ask_fragments,
          ask_wgmma, ask_sparse_wgmma, ask_odd_descriptors};
}

}  // namespace test::differential
