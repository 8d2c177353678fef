#include "support/mixed_program.hpp"

#include <fmt/format.h>

#include <array>
#include <random>
#include <set>
#include <vector>

namespace test {
namespace {

using Choices = std::vector<std::string>;

/// In the texts below, `$` is the name that is being declared, and each `#` is a new number.
class ProgramWriter {
 public:
  explicit ProgramWriter(unsigned seed) : seed_(seed), random_(seed) {
    constexpr std::array parts{&ProgramWriter::layout,      &ProgramWriter::overloads,
                               &ProgramWriter::conversion,  &ProgramWriter::specializations,
                               &ProgramWriter::detection,   &ProgramWriter::virtuals,
                               &ProgramWriter::macros,      &ProgramWriter::constants,
                               &ProgramWriter::name_hiding, &ProgramWriter::host_code};
    for (auto left = 3 + below(6); left > 0; --left) {
      name_ = fmt::format("n{}_{}", left, seed_);
      (this->*parts.at(below(parts.size())))();
    }
    value("#");
  }

  std::string declarations;
  Choices values;

 private:
  // The standard's distributions differ between libraries.
  std::size_t below(std::size_t count) { return random_() % count; }
  std::string one_of(const Choices& choices) { return choices[below(choices.size())]; }
  std::string perhaps(const std::string& text) { return below(2) == 0 ? text : ""; }

  std::string filled(std::string_view text) {
    std::string result;
    for (const char c : text) {
      if (c == '$') {
        result += name_;
      } else if (c == '#') {
        result += std::to_string(1 + below(99));
      } else {
        result += c == '@' ? '#' : c;  // For the preprocessor.
      }
    }
    return result;
  }
  void declare(const std::string& text) { declarations += filled(text) + "\n"; }
  void value(const std::string& text) { values.push_back(filled(text)); }

  std::string scalar() {
    return one_of({"char", "short", "int", "unsigned", "long", "float", "double", "bool"});
  }
  std::string host_type() {
    return one_of({"std::string", "std::vector<int>", "std::vector<double>", "std::map<int, float>",
                   "std::shared_ptr<int>"});
  }
  std::string device_type() { return below(3) == 0 && !types_.empty() ? one_of(types_) : scalar(); }
  std::string host_statement() {
    return one_of({"std::cout << #;", "std::vector<int> v(#); v.clear();", "std::string s(#, 'x');",
                   "throw #;", "std::fprintf(stderr, \"#\");", "std::srand(#);"});
  }
  std::string host_member(std::size_t index) {
    const auto name = fmt::format("h{}", index);
    return one_of({"void " + name + "() const { " + host_statement() + " }",
                   "__host__ void " + name + "() { " + host_statement() + " }",
                   "static " + host_type() + " " + name + ";",
                   "static " + host_type() + " " + name + "() { return {}; }",
                   "void " + name + "(const " + host_type() + "&);",
                   "using " + name + " = " + host_type() + ";"});
  }

  void layout() {
    std::string members;
    bool has_container = false;
    for (auto i = below(5); i > 0; --i) {
      const auto name = fmt::format(" m{}", i);
      const auto kind = below(8);
      has_container |= kind == 0;
      members += kind == 0   ? host_type() + name + ";"
                 : kind == 1 ? host_type() + "*" + name + ";"
                 : kind == 2 ? fmt::format("unsigned{} : {};", name, 1 + below(30))
                 : kind == 3 ? host_member(i)
                             : device_type() + name + perhaps("[3]") + ";";
    }
    const auto head = one_of({"", "", "alignas(32) ", "__align__(64) "});
    const auto type = "struct " + head + "$ { " + scalar() + " first; " + members + " char last; }";
    const auto packing = has_container || !head.empty() ? 0 : below(6);
    declare(packing == 3   ? type + " __attribute__((packed));"
            : packing == 4 ? "@pragma pack(push, 2)\n" + type + ";\n@pragma pack(pop)"
            : packing == 5 ? "@define END_$ _Pragma(\"pack(pop)\")\n_Pragma(\"pack(push, 1)\")\n" +
                                 type + ";\nEND_$"
                           : type + ";");
    for (const auto* question : {"sizeof($)", "alignof($)", "std::is_trivially_copyable<$>::value"})
      value(question);
    if (has_container) return;
    value("offsetof($, last)");
    types_.push_back(name_);
  }

  void overloads() {
    declare("template <class T> __device__ char (&$(const T&))[#];");
    std::set<std::string> taken;
    for (auto left = 1 + below(4); left > 0; --left) {
      const auto type = below(3) == 0 ? host_type() : device_type();
      if (!taken.insert(type).second) continue;
      declare(one_of({"", "__host__ ", "inline "}) + "char (&$(const " + type + "&))[#] { " +
              host_statement() + " std::abort(); }");
      if (!type.starts_with("std::")) value("sizeof($(*(" + type + "*)o))");
    }
    value("sizeof($(*(" + device_type() + "*)o))");
  }

  void conversion() {
    declare("__device__ char (&$(...))[#];");
    declare(perhaps("__host__ ") + "char (&$(" +
            one_of({scalar(), "const std::string&", "const " + host_type() + "&", "const void*"}) +
            "))[#]" + one_of({";", " { " + host_statement() + " std::abort(); }"}));
    value("sizeof($(" + one_of({"1", "2.5", "\"text\"", "o"}) + "))");
  }

  void specializations() {
    const auto body = [this] {
      return " { " + perhaps(host_member(1)) + " static constexpr int value = #; " +
             perhaps(host_member(2)) + " __device__ static int get() { return #; } };";
    };
    declare("template <class T> struct $" + body());
    if (below(2) == 0) declare("template <class T> struct $<T*>" + body());
    std::set<std::string> taken;
    for (auto left = 1 + below(3); left > 0; --left) {
      const auto type = below(4) == 0 ? host_type() : device_type();
      if (!taken.insert(type).second) continue;
      declare("template <> struct $<" + type + ">" + body());
      if (!type.starts_with("std::")) value("$<" + type + ">::" + one_of({"value", "get()"}));
    }
    value("$<" + device_type() + perhaps("*") + ">::" + one_of({"value", "get()"}));
  }

  void detection() {
    declare("struct $ { int x; " +
            one_of({"", "void show() const { " + host_statement() + " }",
                    "__host__ void show() const;", "std::string show() const { return \"#\"; }"}) +
            one_of({"", "~$() { std::cout << x; }", "$() { " + host_statement() + " }",
                    "$(const $&) { " + host_statement() + " }"}) +
            " };");
    declare(
        "template <class T, class = void> struct shows_$ : std::false_type {};\n"
        "template <class T> struct shows_$<T, decltype(void(&T::show))> : std::true_type {};");
    value("shows_$<$>::value");
    value("std::is_" + one_of({"trivially_copyable", "trivially_destructible", "trivial"}) +
          "<$>::value");
  }

  void virtuals() {
    declare("struct base_$ { " + scalar() + " x; " +
            one_of({"virtual void print() const { " + host_statement() + " }",
                    "virtual ~base_$() { std::cout << x; }", "virtual void print() const = 0;",
                    "virtual std::string name() const { return \"#\"; }", host_member(1)}) +
            " };");
    declare("struct $ : " + perhaps("virtual ") + "base_$ { " + device_type() + " y; " +
            perhaps("void print() const { " + host_statement() + " }") + " };");
    for (const auto* question : {"sizeof(base_$)", "sizeof($)", "std::is_polymorphic<$>::value",
                                 "std::is_abstract<$>::value"})
      value(question);
  }

  void macros() {
    declare("@define MAKE_$(T, N) void host_@@N(T) { " + host_statement() +
            " } __device__ int N(T) { return # + sizeof(T); }");
    declare("MAKE_$(" + scalar() + ", $)");
    declare("@define HAS_$ " + one_of({"(__GNUC__ >= 4)", "(__CUDACC__ + 0)", "(__NVCC__ + 0)",
                                       "(__linux__ + 0)", "(__clang__ + 0)"}));
    declare("@if HAS_$\n@define N_$ #\n@else\n@define N_$ #\n@endif");
    if (below(2) == 0) {
      declare("@pragma push_macro(\"N_$\")\n@undef N_$\n@define N_$ #\nconstexpr int in_$ = N_$;");
      declare("@pragma pop_macro(\"N_$\")");
      value("in_$");
    }
    declare("constexpr int from_$ = __COUNTER__;\n" +
            perhaps("void count_$() { std::cout << __COUNTER__; }") +
            "\nconstexpr int to_$ = __COUNTER__;");
    for (const auto* question : {"$(1)", "N_$", "to_$ - from_$"}) value(question);
  }

  void constants() {
    declare("constexpr int twice_$(int x) { return 2 * x + #; }");
    declare(perhaps("static ") + one_of({"const", "constexpr"}) + " int $ = " +
            one_of({"twice_$(#)", "# * sizeof(" + device_type() + ")", "__builtin_popcount(#)"}) +
            ";");
    declare("enum { a_$ = $, b_$ };\nstatic_assert(b_$ > $, \"\");");
    declare("__device__ int table_$[] = {#, b_$, #};");
    for (const auto* question : {"$", "table_$[1]", "sizeof(table_$)"}) value(question);
  }

  void name_hiding() {
    declare("__device__ char $[#];");
    declare("namespace in_$ {\n" +
            one_of({"", "double $[#];", "int $ = std::rand();", "using $ = short[#];",
                    "struct $ { " + scalar() + " x[#]; " + host_member(1) + " };"}) +
            "\n__device__ int size() { return sizeof($); }\n}");
    value("in_$::size()");
  }

  void host_code() {
    declare(one_of({host_type() + " $;",
                    "class $ { " + host_type() + " all; public: " + host_member(1) + " };",
                    "template <class T> void $(T) { " + host_statement() + " }",
                    "struct $ {};\nstd::ostream& operator<<(std::ostream& s, $) { return s << #; }",
                    "auto $ = [] { " + host_statement() + " };"}));
  }

  unsigned seed_;
  std::mt19937 random_;
  std::string name_;
  Choices types_;  // The structs that device code can hold.
};

}  // namespace

MixedProgram::MixedProgram(unsigned seed) : kernel(fmt::format("values_{}", seed)) {
  const ProgramWriter writer(seed);
  for (const auto* header : {"cstddef", "cstdio", "cstdlib", "iostream", "map", "memory", "string",
                             "type_traits", "vector"})
    text += fmt::format("#include <{}>\n", header);
  text += writer.declarations + "extern \"C\" __global__ void " + kernel + "(long long* o) {\n";
  for (const auto& value : writer.values)
    text += fmt::format("  o[{}] = {};\n", value_count++, value);
  text += fmt::format("}}\nvoid launch_{0}(long long* o) {{ {0}<<<1, 1>>>(o); }}\n", kernel);
}

}  // namespace test
