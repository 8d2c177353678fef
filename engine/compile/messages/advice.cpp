#include "compile/messages/advice.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

struct BackEndAdvice {
  std::string_view phrases;  // With '|' between them.
  std::string_view fix;
};

// The first row that fits is taken.
constexpr auto back_end_advice = std::to_array<BackEndAdvice>({
    // Names and declarations.
    {"Unknown symbol '%",
     "declare the register before its use, as in .reg .b32 %r<8>, which gives %r0 to %r7"},
    {"Unknown symbol", "declare it before its use, or correct its spelling"},
    {"Label expected for forward reference",
     "define the label in this function, or declare the name before its use"},
    {"Not a name of any known instruction",
     "correct its spelling; an instruction from a later release needs a newer toolkit"},
    {"not declared in this scope|Call target not recognized|Illegal call target",
     "declare the .func before the call; a kernel cannot be called"},
    {"Illegal branch target|Label expected|Label or ", "give a label of this function"},
    {"Inconsistent redefinition|Inconsistent prototypes|Mismatch between declaration and "
     "definition",
     "make every declaration agree with the definition, or rename one"},
    {"conflicts with '.extern' declaration|cannot be resolved by a '.static'",
     "remove .extern from what this unit defines, or make the definition .visible"},
    {"has incomplete type|incomplete array|Array of incomplete type",
     "give the array a size; only an .extern array or a last parameter may lack one"},
    {"Alignment must be a power of two|illegal alignment|Alignment value too large",
     "make the alignment a power of two, for a parameter at most 128"},
    {"No initial value is allowed",
     "remove the initializer: only a .global or .const definition has one, and .f16 is given as "
     ".b16"},
    {"Initial value type mismatch",
     "write a floating-point value for a floating-point variable, and an integer for any other"},
    {"Greater number of elements in array initializer", "enlarge the array, or leave its size out"},
    {"Predicate variable|Predicate type can only", "declare a predicate as a single .reg .pred"},
    {"Vector type too large|Illegal vector size|Vector type only allowed",
     "use .v2 or .v4 of a basic type, with at most 128 bits in all"},
    {"Module-scoped variables in|module scoped .local",
     "move the .reg or .local variable into a function"},
    {"must have .param state space|Parameter variables m",
     "declare a kernel's parameters .param, in its parameter list"},
    {"Multiple return parameters require",
     "return several results in .reg parameters, or in one .param array"},
    {"may only be used as an instruction type",
     "declare it with the bit type of that size, such as .b16 or .b32"},
    {"alias to|aliased|alias a function|as alias|of alias",
     "an .alias joins a declared .func to one that this unit defines, with the same prototype and "
     "not .weak"},

    // Calls.
    {"Call has wrong number of parameters",
     "pass an argument for each parameter, and take each result"},
    {"does not match formal parameter|Illegal argument for formal parameter",
     "give the argument the type, size and alignment of the parameter"},
    {"requires call prototype",
     "name a .callprototype after the arguments of a call through a register"},
    {"Illegal to write to function input parameter|Illegal to read function return parameter",
     "copy the value to a register, and work on that"},
    {"cannot be used as argument to call",
     "load it, and store it in a .param variable that is declared for the call"},

    // Operands.
    {"Arguments mismatch",
     "give the instruction as many operands as it takes, each of the size and kind of its type"},
    {"Special register argument not allowed",
     "mov the special register into an ordinary one first"},
    {"Read-only special register", "write to an ordinary register"},
    {"Predicate expression expected|Illegal argument to predicate negation|Predicate output "
     "expected|requires .pred type",
     "use a .pred register, such as setp writes"},
    {"Result register required|must be register",
     "use a register here; mov a constant into one first"},
    {"must be constant|Integer constant expression expected",
     "write a constant here; in inline asm its constraint is \"n\""},
    {"Address expected|Illegal Addressing Mode|Illegal operand type for address|Immediate "
     "addresses allowed",
     "write the address as [register + constant] or [variable + constant], with an integer "
     "register"},
    {"conflicting with .address_size",
     "hold the address in a 64-bit register; in inline asm its constraint is \"l\""},
    {"ector size|Vector of size|Vector expected|Result vector expected|Vector is not "
     "expected|Vector operand is not allowed",
     "put as many registers in { } as the instruction's .v2, .v4 or shape asks for, and no braces "
     "elsewhere"},
    {"Incompatible elements of vector|elements of different types",
     "give all the registers in { } one type"},
    {"Barrier number", "use a barrier from 0 to 15"},
    {"multiple of warp size|non-zero thread count",
     "make the barrier's thread count a positive multiple of 32"},
    {"out of range|unexpected value|value must be|Constant overflow",
     "use a value that the message allows"},
    {"division by zero", "correct the constant expression"},
    {"Sink '_'|Result discard mode",
     "use _ only for a result that the instruction may discard, and a register elsewhere"},
    {"selector",
     "select .b0 to .b3 or .h0 and .h1 for a video instruction, and .x to .w of a vector"},
    {".texref|.surfref|.samplerref|Indirect access to",
     "hold the texture or surface object in a .u64 register"},
    {"out of bound access", "keep the offset and the instruction's width within the variable"},

    // Modifiers.
    {"Rounding modifier required",
     "add a rounding: .rn, or .rzi to convert to an integer as C does"},
    {"Illegal rounding modifier",
     "round with .rni, .rzi, .rmi or .rpi to an integer, with .rn, .rz, .rm or .rp to a narrower "
     "float, and not at all where the result is exact"},
    {"State space mismatch",
     "give the instruction the state space of the variable, or convert its address with cvta"},
    {"tate space",
     "name one state space that the instruction can reach, such as .global or .shared"},
    {"omparison",
     "give one comparison that suits the type: .eq or .ne for bits, .lt and the like for numbers"},
    {"types specified for 'mul'|types specified for 'mad'",
     "for integers add the modifier .lo, .hi or .wide, and a type with a sign, such as .s32"},
    {"Unexpected instruction types|Incorrect type|Illegal instruction types|requires .u32|applies "
     "only to|does not apply to",
     "end the instruction with types that it has: .b32 for logic, .u32, .s32 or .f32 for "
     "arithmetic, and both types for cvt"},
    {"shape",
     "use a shape, layouts and types that the PTX ISA lists together for this instruction"},
    {"Unknown modifier",
     "correct its spelling; a modifier from a later release needs a newer toolkit"},
    {"odifier required|odifiers required|requires modifier|level required|operation is required",
     "add the modifier that the message names"},
    {"Duplicate |modifiers specified|cannot be combined|Conflicting directives",
     "keep only one of them"},
    {"Illegal modifier|Unsupported modifier|Illegal operation|Illegal cache operation|is not "
     "allowed for instruction|cannot be applied to",
     "remove the modifier, or use a type and a state space that have it"},

    // Directives.
    {"file index|without .file directive|inlined_at directive",
     "give each file that a .loc names one .file line, and put a .loc before what is inlined at "
     "it"},
    {"Debug information not found", "remove 'debug' from .target, or keep the .debug sections"},
    {"Unsupported .target",
     "write an architecture that this toolkit knows; 'cukiln doctor' lists them"},
    {"ragma", "correct the .pragma, or remove it: it only tunes the code"},
    {".cta_group::1", "use one .cta_group throughout a kernel"},
    {"deprecated|not supported starting|not supported as of",
     "use the replacement that the PTX ISA gives for it"},
    {"Parsing error", "correct the syntax just before that word, and end each statement with ';'"},

    // The linker.
    {"Prototype doesn't match|Size doesn't match|Memory space doesn't match|Managed attribute "
     "doesn't match|not declared __global__ in all",
     "make the declaration match the definition, and build both units from the same header"},
    {"cannot be linked due to version mismatch|must be compiled with 12.1|newer than "
     "toolkit|cuda-api-version|Cannot link sanitized",
     "build that unit again with the toolkit that 'cukiln doctor' shows"},
    {"conflicting cache preference", "give the functions one cache preference"},
    {"bytes stack but limited", "move the function's large arrays into a buffer"},
});

}  // namespace

std::string_view advice_for(std::string_view said) {
  for (auto [phrases, fix] : back_end_advice) {
    while (!phrases.empty()) {
      const auto phrase = phrases.substr(0, phrases.find('|'));
      if (contains(said, phrase)) return fix;
      phrases.remove_prefix(std::min(phrase.size() + 1, phrases.size()));
    }
  }
  return {};
}

}  // namespace cukiln::detail
