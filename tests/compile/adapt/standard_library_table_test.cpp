#include <fmt/format.h>

#include "compile/adapt/library_parts.hpp"
#include "compile/adapt/stand_ins.hpp"
#include "support/command.hpp"

namespace {

using cukiln::detail::set_of;

constexpr auto table_heading = R"(
enum Small : short {};
enum class Scoped : unsigned char {};
struct Empty {};
struct Plain { char a; double b; };
struct Derived final : Plain {};
struct Abstract { virtual __device__ void f() = 0; virtual __device__ ~Abstract(); };
struct Moves { __device__ Moves(Moves&&); __device__ explicit operator bool() const; };
union Either { int i; float f; };
using Function = int(int); using Array = int[2]; using Member = int Plain::*;
using Null = decltype(nullptr); using Long = long long; using Wide = unsigned __int128;
using Const = const int; using Volatile = volatile unsigned; using Left = Plain&; using Right = const int&&;
using Pointer = const int*; using Byte = signed char; using Longest = long double;

__device__ double text_code(const char* text) { return *text ? *text + 131 * text_code(text + 1) : 0; }
template <class T> __device__ double number(T x) { return x == x ? double(x) : -1; }
__device__ double number(const char* text) { return text_code(text); }
__device__ double number(Null) { return 0; }
template <class T, class... Known> constexpr int place_among() {
  int place = 0;
  return ((++place, std::is_same<T, Known>::value) || ...) ? place : 0;
}
template <class T> constexpr int kind = place_among<T, void, bool, char, Byte, unsigned char, short,
    unsigned short, int, unsigned, long, unsigned long, Long, unsigned long long, float, double, Longest,
    Const, Volatile, Pointer, Plain, Left, Plain*, int&, int&&, const int&, Right, int*, Array, Function*>();
)";

constexpr auto sample_types =
    "void bool char Byte Const Volatile Long Wide char16_t wchar_t float Longest Small Scoped "
    "Empty "
    "Plain Derived Abstract Moves Either Function Array Member Null Left Right Pointer";

/// Expressions that must have the same value as under nvcc.
class ValueTable {
 public:
  template <class... Parts>
  void add(fmt::format_string<Parts...> format, Parts&&... parts) {
    rows_.push_back(fmt::format(format, std::forward<Parts>(parts)...));
  }
  void add_typed(const std::string& expression) {
    add("number({})", expression);
    add("kind<decltype({})>", expression);
  }
  void add_layout(std::string_view type) {
    add("sizeof({})", type);
    add("alignof({})", type);
  }

  void compare(std::string_view headers, const std::string& standard = "",
               const std::string& declarations = "") const {
    std::string source = "#include <type_traits>\n";
    for (const auto header : set_of(headers)) source += fmt::format("#include <{}>\n", header);
    source += table_heading + declarations;
    source += "extern \"C\" __global__ void k(double* o, float f, double d, int i) {\n";
    for (const auto& row : rows_) source += "  *o++ = " + row + ";\n";
    source += "}";

    const cukiln::Engine engine({.device = "emulator"});
    const auto values_of = [&](const cukiln::Source& unit, const cukiln::Options& options) {
      auto out = engine.zeros<double>(rows_.size());
      engine.kernel(unit, "k", options)({.grid = {1}, .block = {1}}, out, 0.75F, 1.5, 3);
      return out.download();
    };
    test::Words words{"-ptx", "-arch=sm_75", "-w", "--expt-relaxed-constexpr"};
    cukiln::Options options;
    if (!standard.empty()) words.push_back(options.nvrtc_options.emplace_back(standard));
    const auto expected = values_of({"oracle.ptx", test::nvcc(source, words)}, {});
    const auto ours = values_of({"table.cu", source}, options);
    REQUIRE(rows_.size() > 10);
    for (std::size_t i = 0; i < rows_.size(); ++i) CHECK_MESSAGE(ours[i] == expected[i], rows_[i]);
  }

 private:
  std::vector<std::string> rows_;
};

}  // namespace

TEST_CASE("every constant and every type of the C headers is as under nvcc") {
  ValueTable table;
  for (const auto& [name, definition] : cukiln::detail::library_parts().definitions) {
    const auto parts = "float inttypes limits math stddef stdint stdio stdlib time types";
    if (!set_of(parts).contains(definition.part) || name.starts_with("__")) continue;
    if (!definition.line.starts_with("#define")) {
      table.add_layout(name);
      table.add("kind<{}>", name);
    } else if (name.ends_with("_C")) {
      table.add_typed(std::string(name) + "(1)");
    } else if (!test::has(definition.line, std::string(name) + "(")) {
      table.add("number({})", name);
      table.add("sizeof({})", name);
    }
  }
  table.compare("cfloat cinttypes climits cmath cstddef cstdint cstdio cstdlib ctime sys/types.h");
}

TEST_CASE("every trait answers as under nvcc, through std::true_type and std::false_type") {
  ValueTable table;
  for (const auto type : set_of(sample_types)) {
    for (const auto trait : set_of(
             "void null_pointer integral floating_point array enum union class function pointer "
             "lvalue_reference rvalue_reference member_pointer member_object_pointer fundamental "
             "member_function_pointer arithmetic scalar object compound reference const volatile "
             "trivial trivially_copyable standard_layout pod empty polymorphic abstract final "
             "aggregate signed unsigned default_constructible copy_constructible swappable "
             "move_constructible copy_assignable move_assignable destructible nothrow_swappable "
             "trivially_default_constructible trivially_copy_constructible nothrow_destructible "
             "trivially_move_constructible trivially_copy_assignable trivially_move_assignable "
             "trivially_destructible nothrow_default_constructible nothrow_copy_constructible "
             "nothrow_move_constructible nothrow_copy_assignable nothrow_move_assignable"))
      table.add("std::is_{0}_v<{1}> + 2 * std::is_base_of_v<std::true_type, std::is_{0}<{1}>>",
                trait, type);
    for (const auto trait : set_of("same base_of convertible constructible assignable invocable "
                                   "trivially_constructible nothrow_assignable swappable_with")) {
      table.add("std::is_{0}_v<{1}, int> + 2 * std::is_{0}_v<Plain, {1}>", trait, type);
    }
    for (const auto trait : set_of("rank extent has_virtual_destructor"))
      table.add("std::{}<{}>::value", trait, type);
    for (const auto trait :
         set_of("remove_cv remove_const remove_volatile add_const add_pointer decay "
                "remove_reference add_lvalue_reference add_rvalue_reference "
                "remove_pointer remove_extent remove_all_extents"))
      table.add("kind<std::{}_t<{}>>", trait, type);
  }
  for (const auto type : set_of("char Byte Const Volatile Long char16_t wchar_t Small Scoped")) {
    for (const auto trait : set_of("make_signed make_unsigned"))
      table.add("kind<std::{}_t<{}>>", trait, type);
  }
  table.add("kind<std::invoke_result_t<Function*, char>>");
  table.add("kind<std::common_type_t<char, const short&, unsigned>>");
  table.compare("");
}

TEST_CASE("every member of numeric_limits is as under nvcc") {
  ValueTable table;
  for (const auto type : set_of("bool char Byte short Const Volatile long Long char16_t char32_t "
                                "wchar_t Wide float double Longest")) {
    for (const auto member : set_of(
             "is_specialized is_signed is_integer is_exact has_infinity has_quiet_NaN has_denorm "
             "has_signaling_NaN has_denorm_loss round_style is_iec559 is_bounded is_modulo digits "
             "digits10 max_digits10 radix min_exponent min_exponent10 max_exponent "
             "max_exponent10 traps tinyness_before"))
      table.add("std::numeric_limits<{}>::{}", type, member);
    if (type == "Longest") continue;  // nvcc has no such values in device code.
    for (const auto member : set_of("min lowest max epsilon round_error infinity denorm_min"))
      table.add_typed(fmt::format("std::numeric_limits<{}>::{}()", type, member));
  }
  table.compare("limits");
}

TEST_CASE("every function of <cmath> has nvcc's type and value, for each type of argument") {
  ValueTable table;
  for (const auto scope : {"", "std::"}) {
    for (const auto x : set_of("f d i")) {
      for (const auto function :
           set_of("abs acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 "
                  "fabs floor ilogb lgamma llrint llround log log10 log1p log2 logb lrint lround "
                  "nearbyint rint round sin sinh sqrt tan tanh tgamma trunc"))
        table.add_typed(fmt::format("{}{}({})", scope, function, x));
      for (const auto y : set_of("f d i")) {
        for (const auto function :
             set_of("atan2 copysign fdim fmax fmin fmod hypot pow remainder")) {
          if (*scope != 0 || x == y || function == "pow")
            table.add_typed(fmt::format("{}{}({}, {})", scope, function, x, y));
        }
      }
    }
    for (const auto x : set_of("f -d f/0 d/0-d/0")) {
      for (const auto function : set_of("isnan isinf isfinite"))
        table.add_typed(fmt::format("{}{}({})", scope, function, x));
    }
    table.add_typed(fmt::format("{}signbit(-f)", scope));
  }
  table.compare("cmath");
}

TEST_CASE("the library's classes have the host's size and alignment") {
  ValueTable table;
  for (const auto type : set_of("char short float double Plain")) {
    for (const auto* form :
         {"array<{},3>", "array<{},0>", "pair<char,{}>", "tuple<char,{}>", "tuple<{},Empty>",
          "optional<{}>", "variant<bool,{}>", "span<{}>", "span<{},2>", "reference_wrapper<{}>",
          "atomic<{}*>", "less<{}>", "initializer_list<{}>"})
      table.add_layout("std::" + fmt::format(fmt::runtime(form), type));
  }
  for (const auto type :
       set_of("complex<float> complex<double> atomic<int> atomic<double> "
              "bitset<1> bitset<9> bitset<33> bitset<65> bitset<200> byte "
              "max_align_t monostate div_t ldiv_t memory_order aligned_storage_t<3> "
              "aligned_storage_t<24,8>"))
    table.add_layout("std::" + std::string(type));
  table.compare(
      "array atomic bitset complex cstddef cstdlib functional iterator optional span tuple variant",
      "-std=c++20");
}

TEST_CASE("a host's container takes its own room in a struct") {
  std::string structs;
  ValueTable table;
  for (const auto& row : cukiln::detail::host_classes()) {
    for (const auto name : set_of(row.size == 0 ? "" : row.names)) {
      const auto* arguments = name == "string"        ? ""
                              : name == "function"    ? "<void()>"
                              : name.ends_with("map") ? "<int, int>"
                                                      : "<int>";
      structs += fmt::format("struct has_{0} {{ char c; std::{0}{1} m; }};\n", name, arguments);
      table.add_layout(fmt::format("has_{}", name));
    }
  }
  table.compare(
      "deque functional list map memory queue set stack string unordered_map unordered_set "
      "vector",
      "", structs);
}
