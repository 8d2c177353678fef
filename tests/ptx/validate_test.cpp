#include "support/support.hpp"

TEST_CASE("each wrong input is blamed on its line, with its cause") {
  struct Row {
    std::string file;
    const char *target, *code;
    int line;
    const char* phrase;
  };
  for (const auto& row : std::vector<Row>{
           {"ptx_version_too_new.ptx", "sm_90", "invalid-ptx", 1, "9.9"},
           {"ptx_target_too_new.ptx", "sm_90", "architecture-mismatch", 2,
            "sm_120 and later, but the target is sm_90"},
           {"ptx_arch_specific_elsewhere.ptx", "sm_100", "architecture-mismatch", 2, "sm_90a only"},
           {"ptx_arch_specific_elsewhere.ptx", "sm_90", "architecture-mismatch", 2,
            "compile for sm_90a"},
           {"ptx_cut_short.ptx", "sm_90", "invalid-ptx", 13, "truncated"},
           {"ptx_extra_separator.ptx", "sm_90", "invalid-ptx", 6, "comma"},
           {"ptx_junk_before_header.ptx", "sm_90", "invalid-ptx", 1, "U+00A7"},
           {"ptx_symbol_twice.ptx", "sm_90", "duplicate-symbol", 17, "store_one"},
           {"unresolved_extern.cu", "sm_90", "unresolved-symbol", 4, "physics::drag(float, int)"},
           {"instruction_needs_newer_arch.cu", "sm_75", "architecture-mismatch", 3, "sm_80"},
           {"inline_ptx_missing_semicolon.cu", "sm_90", "invalid-ptx", 3, "inline asm"},
           {"static_smem_too_big.cu", "sm_90", "resource-limit", 1, "65536 bytes, 49152 max"},
           {"too_many_param_bytes.cu", "sm_90", "resource-limit", 2, "32764"},
           {"missing_header.cu", "sm_90", "missing-header", 2, "helper_math.h"},
           {"smart_quotes.cu", "sm_90", "invalid-text", 2, "U+201C"},
           {"embedded_nul.cu", "sm_90", "invalid-text", 2, "NUL"},
       }) {
    const auto source = cukiln::Source::file(test::source_path("tests/cases/reject/" + row.file));
    REFUSAL(test::compile(source, {}, row.target))
        .is(row.code)
        .at(row.file, row.line)
        .says(row.phrase)
        .says("fix: ");
  }
}

TEST_CASE("32-bit PTX is refused") {
  REFUSAL(test::compile({"a.ptx", ".version 8.0\n.target sm_75\n.address_size 32\n"}))
      .is("invalid-ptx")
      .at("a.ptx", 3)
      .says("-m64");
}

TEST_CASE("what only the assembler can see is still blamed on its line") {
  const auto kernel = [](const std::string& line) {
    return test::ptx(".visible .entry k() {\n.reg .b32 r; .reg .b16 h;\n" + line + "\n}");
  };
  REFUSAL(test::compile(kernel("mvo.u32 r, 1;"))).is("invalid-ptx").at("test.ptx", 6).says("mvo");
  REFUSAL(test::compile(kernel("mov.u32 q, 1;"))).is("invalid-ptx").at("test.ptx", 6);
  REFUSAL(test::compile(kernel("cvt.rn.bf16.f32 h, r;")))
      .is("architecture-mismatch")
      .at("test.ptx", 6)
      .says("set .target to sm_80");
  REFUSAL(test::compile(
              {"a.ptx", ".version 7.0\n.target sm_90\n.address_size 64\n.entry k() { ret; }"}))
      .at("a.ptx", 2)
      .says("raise .version");
}

TEST_CASE("PTX as users save it gives the same code") {
  const auto clean = test::ptx(".visible .entry k() {\n  ret;\n}\n").content();
  const auto expected = test::compile({"a.ptx", clean}).cubin();
  std::string crlf;
  for (const char c : clean) crlf += c == '\n' ? std::string("\r\n") : std::string(1, c);
  for (const auto& text :
       {"\xEF\xBB\xBF" + clean, crlf, clean + '\0', clean + "// naïve", "/* é */" + clean}) {
    CHECK(test::compile({"no extension", text}).cubin() == expected);
  }
  REFUSAL(test::compile({"a.ptx", std::string("\xFF\xFE.\0v\0", 6)}))
      .is("invalid-text")
      .says("UTF-16");
}
