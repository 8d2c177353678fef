#include <fmt/core.h>

#include <bit>

#include "ptx/line_table.hpp"
#include "ptx/module.hpp"
#include "ptx/symbols.hpp"
#include "support/mutate.hpp"
#include "support/support.hpp"

using namespace cukiln::detail;

namespace {

using OperandKind = ptx::Operand::Kind;

ptx::Module parse_body(std::string_view body) {
  return ptx::parse("test.ptx", test::ptx(body).content());
}

std::vector<ptx::Instruction> instructions_of(const ptx::Function& function) {
  std::vector<ptx::Instruction> list;
  for (const auto& statement : function.body) {
    if (const auto* instruction = std::get_if<ptx::Instruction>(&statement))
      list.push_back(*instruction);
  }
  return list;
}

constexpr auto varied_ptx = R"(.extern .func (.param .b32 r) callee(.param .align 8 .b8 a[16]);
.global .align 4 .u32 table[][3] = {{1, 2}, {-4}}, plain;
.visible .global .u64 pointers[2] = {generic(plain) + 4, 0xFF00(table)};
.visible .entry k(.param .u64 .ptr .global .align 16 p, .param .f32 x) .reqntid 32, 2
{
  .reg .b32 %r<9>; /* comment */
again:
  @!%p1 ld.shared::cta.v2.f32 {%f1, _}, [%rd1+-8];
  shfl.sync.idx.b32 %r1|%p2, %tid.x, (1 << 4) + 010 * 2, 0f3F800000, -1.5e1; // more
  { .param .b32 r0; proto: .callprototype (.param .b32 _) _ ();
    call.uni (r0), callee, (a0, a1); }
  future.op.x2 %r1, <1;
  ret;
}
)";

}  // namespace

TEST_CASE("declarations parse into their parts") {
  const auto module = parse_body(varied_ptx);
  CHECK(module.header.version == Version{8, 0});
  CHECK(module.header.target == Architecture{75});
  REQUIRE(module.variables.size() == 3);
  const auto& table = module.variables[0];
  CHECK(table.size() == 24);
  REQUIRE(table.initializer.size() == 3);
  CHECK(table.initializer[2].index == 3);
  CHECK(table.initializer[2].bits == std::uint64_t(-4));
  const auto& pointers = module.variables[2].initializer;
  CHECK((pointers[0].generic && pointers[0].symbol == "plain" && pointers[0].bits == 4));
  CHECK((pointers[1].mask == 0xFF00 && pointers[1].symbol == "table"));

  REQUIRE(module.functions.size() == 2);
  CHECK((!module.functions[0].defined && module.functions[0].linkage == ptx::Linkage::external));
  CHECK(module.functions[1].parameters[0].is_pointer);
  const auto symbols = ptx::symbols_of(module);
  CHECK(symbols[0].prototype == "(16) -> 4");
  CHECK(symbols[1].required_block == std::array<std::uint32_t, 3>{32, 2, 1});
}

TEST_CASE("instructions parse into guard, opcode, modifiers and operands") {
  const auto module = parse_body(varied_ptx);
  const auto list = instructions_of(module.functions[1]);
  REQUIRE(list.size() == 5);
  CHECK((list[0].guard == "%p1" && list[0].guard_negated && list[0].opcode == "ld"));
  CHECK(list[0].position.line == 11);
  CHECK(list[0].modifiers == std::vector<std::string_view>{".shared::cta", ".v2", ".f32"});
  CHECK(list[0].operands[0].kind == OperandKind::vector);
  CHECK(list[0].operands[1].items[0].bits == std::uint64_t(-8));

  const auto& operands = list[1].operands;
  CHECK((operands[0].kind == OperandKind::pair && operands[0].items[1].name == "%p2"));
  CHECK((operands[1].name == "%tid" && operands[1].suffix == ".x"));
  CHECK(operands[2].bits == (1 << 4) + 010 * 2);
  CHECK(operands[3].bits == std::bit_cast<std::uint32_t>(1.0F));
  CHECK(operands[4].bits == std::bit_cast<std::uint64_t>(-15.0));
  CHECK(list[2].operands[2].items.size() == 2);
}

TEST_CASE("an unknown instruction with an unknown operand is carried through untouched") {
  const auto module = parse_body(varied_ptx);
  const auto unknown = instructions_of(module.functions[1])[3];
  CHECK(unknown.text == "future.op.x2 %r1, <1;");
  CHECK(unknown.operands[1].kind == OperandKind::other);
  CHECK(unknown.text.data() == module.text->data() + module.text->find("future"));
}

TEST_CASE("what NVRTC generates parses, with every instruction accounted for") {
  const cukiln::Source source{"k.cu", R"(
    #include <cuda_fp16.h>
    struct __attribute__((packed)) Packed { char c; int* p; };
    __device__ int target; __device__ Packed packed{1, &target}; __managed__ int managed;
    __device__ __noinline__ double4 twice(double4 v) { v.x = sin(v.y); return v; }
    __device__ double4 (*pointer)(double4) = twice;
    __global__ void __launch_bounds__(128, 2) __cluster_dims__(2) k(cudaTextureObject_t t, double4* v, __half2* h, int n) {
      extern __shared__ float tile[];
      #pragma unroll 1
      for (int i = 0; i < n; ++i) h[i] = h2exp(h[i]);
      v[0] = pointer(v[1]);
      printf("%f", tex2D<float>(t, tile[0], __shfl_xor_sync(~0U, tile[1], 1)));
    })"};
  for (const auto& [option, target] :
       {std::pair("-lineinfo", "sm_90"), {"-G", "sm_90"}, {"-rdc=true", "sm_100"}}) {
    const auto text = test::compile(source, {.nvrtc_options = {option}}, target).ptx().at(0);
    const auto module = ptx::parse("k.ptx", text);
    std::size_t loads = 0;
    for (const auto& function : module.functions) {
      for (const auto& instruction : instructions_of(function)) {
        loads += instruction.opcode == "ld" ? 1 : 0;
        for (const auto& operand : instruction.operands)
          REQUIRE(operand.kind != OperandKind::other);
      }
    }
    std::size_t expected = 0;
    for (auto at = text.find("\tld."); at != std::string::npos; at = text.find("\tld.", at + 1))
      ++expected;
    CHECK(loads == expected);
  }
}

TEST_CASE("syntax errors are named at their line") {
  struct Row {
    const char* body;
    int line;
    const char* phrase;
  };
  for (const auto& row : std::vector<Row>{
           {".entry k() {\n mov.u32 %r1, 1\n ret;\n}", 5, "semicolon"},
           {".entry k() {\n ret\n}", 5, "semicolon"},
           {".global .u32 x\n.entry k() {}", 4, "semicolon"},
           {".entry k() {\n add.u32 %r1, , 1;\n}", 5, "comma"},
           {".entry k(.param .u32 a\n .param .u32 b) {}", 5, "comma"},
           {".entry k() {\n ret;\n.entry j() {}", 6, "inside another"},
           {".entry k() {}\n}", 5, "found '}'"},
           {".entry k() {\n ret;", 5, "truncated"},
           {"\n/* open", 5, "truncated"},
           {".global x;", 4, "a type"},
           {"#include \"x.h\"", 4, "preprocessor"},
           {".entry k() {}\n.version 8.0", 5, "link them"},
           {".entry k() { mov.u32 %r1,\xC2\xA0 1; }", 4, "U+00A0"},
       }) {
    REFUSAL(parse_body(row.body)).is("invalid-ptx").at("test.ptx", row.line).says(row.phrase);
  }
  REFUSAL(ptx::parse("a.ptx", "")).says("empty");
  REFUSAL(ptx::parse("a.ptx", "\n.target sm_90")).at("a.ptx", 2).says(".version");
  REFUSAL(ptx::parse("a.ptx", ".version 8.0\n.target hopper")).at("a.ptx", 2).says("architecture");
}

TEST_CASE("nesting past the limit is refused and does not overflow the stack") {
  for (const auto* start : {".entry k() { mov.u32 a, ", ".global .u32 x = "}) {
    for (const char mark : {'(', '{', '-'})
      REFUSAL(parse_body(start + std::string(100'000, mark))).says("limit of 256");
  }
  REFUSAL(parse_body(".entry k() " + std::string(100'000, '{'))).says("limit of 256");
}

TEST_CASE("the line table follows inlined calls outwards") {
  const ptx::LineTable table(
      ".entry k()\n{\n.loc 1 2 0\n.loc 1 3 9\n.loc 2 70 1, function_name $L, inlined_at 1 3 "
      "9\nmov\n}\n"
      ".file 1 \"/\\303\\251.cu\"\n.file 2 \"lib.h\"");
  CHECK(table.at(1).at(0).line == 2);
  const auto frames = table.at(6);
  REQUIRE(frames.size() == 2);
  CHECK((frames[0].file == "lib.h" && frames[0].line == 70));
  CHECK((frames[1].file == "/é.cu" && frames[1].line == 3 && frames[1].column == 9));
}

TEST_CASE("property: constant expressions fold as C++ computes them") {
  std::mt19937 random(2);
  for (int round = 0; round < 500; ++round) {
    const auto pick = [&random] { return static_cast<std::int64_t>(random() % 2001) - 1000; };
    const auto a = pick(), b = pick(), c = pick(), d = pick() | 1;
    const auto module = parse_body(
        fmt::format(".global .s64 x = {} - {} * {} / {} + ({} >> 2) ^ {};", a, b, c, d, a, c));
    REQUIRE(static_cast<std::int64_t>(module.variables[0].initializer[0].bits) ==
            ((a - b * c / d + (a >> 2)) ^ c));
  }
}

TEST_CASE("property: damaged PTX parses or is refused at a line that it has") {
  std::mt19937 random(3);
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    const auto text = test::mutated(test::ptx(varied_ptx).content(), random,
                                    round % 2 == 0 ? "{}[]();,.:@!|<>-+=/*\"\\ \n0%" : "");
    REQUIRE(ptx::LineTable(text).at(round % 20).empty());
    try {
      const auto module = ptx::parse("a.ptx", text);
      REQUIRE(ptx::symbols_of(module).size() == module.functions.size() + module.variables.size());
    } catch (const cukiln::Error& error) {
      ++refused;
      const auto line = error.diagnostics()[0].line;
      REQUIRE((line >= 1 && line <= 1 + std::count(text.begin(), text.end(), '\n')));
    }
  }
  CHECK(refused > 1000);
}
