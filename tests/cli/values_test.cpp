#include <cmath>
#include <cstring>
#include <sstream>

#include "cli/arguments.hpp"
#include "support/mutate.hpp"
#include "support/support.hpp"

namespace cli = cukiln::cli;

namespace {

std::uint64_t stored_bits(const char* type, double value) {
  std::uint64_t bits = 0;
  cli::scalar_named(type)->store(value, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

cli::Array npy_from(const std::string& bytes) {
  std::istringstream file(bytes);
  return cli::read_npy(file, "a.npy");
}

std::string npy_with(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

}  // namespace

TEST_CASE("numbers parse without losing digits") {
  CHECK(cli::parse_number("18446744073709551615") == cli::Number(UINT64_MAX));
  CHECK(cli::parse_number("-9223372036854775808") == cli::Number(INT64_MIN));
  CHECK(cli::parse_number("0x10") == cli::Number(std::uint64_t{16}));
  CHECK(cli::parse_number("+1e-3") == cli::Number(1e-3));
  CHECK(cli::parse_number("-inf") == cli::Number(-HUGE_VAL));
  for (const auto* text : {"", "-", "--1", "1,5", "1x", "0x"}) CHECK(!cli::parse_number(text));
}

TEST_CASE("16-bit floats have the bits that IEEE 754 gives them") {
  CHECK(stored_bits("f16", 1.0) == 0x3C00);
  CHECK(stored_bits("f16", -2.0) == 0xC000);
  CHECK(stored_bits("f16", 0.0) == 0);
  CHECK(stored_bits("f16", 65504.0) == 0x7BFF);
  CHECK(stored_bits("f16", 65520.0) == 0x7C00);
  CHECK(stored_bits("f16", 1e300) == 0x7C00);
  CHECK(stored_bits("f16", std::ldexp(1.0, -24)) == 1);
  CHECK(stored_bits("f16", 2049.0) == 0x6800);  // A tie, to even.
  CHECK(stored_bits("bf16", 3.140625) == 0x4049);
  for (const auto* type : {"f16", "bf16"}) {
    for (std::uint64_t bits = 0; bits < 0x10000; ++bits) {
      const auto value = std::get<double>(
          cli::scalar_named(type)->load(reinterpret_cast<const std::byte*>(&bits)));
      if (!std::isnan(value) && stored_bits(type, value) != bits) FAIL(type, " ", bits);
    }
  }
}

TEST_CASE("a .npy file keeps its shape, in either byte order") {
  const auto array =
      npy_from(npy_with("{'descr': '>i2', 'fortran_order': False, 'shape': (2, 1), }\n",
                        std::string("\1\2\xFF\xFE")));
  CHECK(array.shape == std::vector<std::size_t>{2, 1});
  CHECK(array.text_at(0) == "258");
  CHECK(array.text_at(1) == "-2");
  const auto written = cli::to_npy(array).value();
  CHECK(written.size() == 128 + 4);
  CHECK(npy_from(written).bytes == array.bytes);
}

TEST_CASE("a .npy file that cannot be used says why") {
  REFUSAL(npy_from("1,2,3,4,5,6")).is("file-error").says("does not begin");
  REFUSAL(npy_from(npy_with("{'descr': '<U8', 'shape': (1,)}", ""))).says("'<U8'");
  REFUSAL(npy_from(npy_with("{'descr': '<f4', 'shape': (99999999999,)}", ""))).says("truncated");
  REFUSAL(npy_from(npy_with("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)}", "")))
      .says("Fortran");
}

TEST_CASE("property: a damaged .npy file is refused, or has as many elements as its shape") {
  std::mt19937 random(8);
  const auto original =
      npy_with("{'descr': '<u2', 'fortran_order': False, 'shape': (2, 3), }", std::string(12, 'x'));
  for (int round = 0; round < 3000; ++round) {
    try {
      const auto array =
          npy_from(test::mutated(original, random, round % 2 == 0 ? "(),'09<>" : ""));
      std::size_t size = array.is_complex ? 2 : 1;
      for (const auto extent : array.shape) size *= extent;
      REQUIRE(array.size() == size);
    } catch (const cukiln::Error& error) {
      REQUIRE(error.code() == "file-error");
    }
  }
}

TEST_CASE("property: a damaged argument is refused, or has a number for each comma") {
  std::mt19937 random(9);
  for (int round = 0; round < 3000; ++round) {
    const auto text =
        test::mutated(round % 2 == 0 ? "f32:values:1,-2.5,3" : "u8:iota:12", random, ":,.-e19x");
    try {
      REQUIRE(std::ssize(cli::parse_argument(text).numbers) ==
              1 + std::count(text.begin(), text.end(), ','));
    } catch (const cukiln::Error& error) {
      REQUIRE(error.code() == "invalid-option");
    }
  }
}
