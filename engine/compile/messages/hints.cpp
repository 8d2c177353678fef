#include "compile/messages/hints.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/codes.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

struct Hint {
  std::string_view phrase;
  const char* code;
  const char* fix;
};

constexpr auto fewer_parameters = "pass the large argument in a buffer or a __constant__ variable";
constexpr auto add_a_mask =
    "these were removed from sm_70 on: use __any_sync, __all_sync, __ballot_sync or __shfl_sync "
    "(in PTX, vote.sync or shfl.sync) with the mask of the lanes that take part, 0xffffffff for "
    "all";
constexpr auto asm_constraints =
    "in inline asm, \"h\" is for 16 bits, \"r\" for 32, \"l\" for 64 and for pointers, \"f\" for "
    "float and \"d\" for double";
constexpr auto constant_initializer =
    "declare the constants that it is made of constexpr, and give its class a constexpr or empty "
    "constructor; or set it from the host (Module::variable) or in a kernel";

// The first row that fits is taken.
constexpr auto hints = std::to_array<Hint>({
    // The assembler and the linker.
    {"too much shared data", code::resource_limit,
     "use dynamic shared memory (extern __shared__, sized by Launch::shared_bytes or --shared), "
     "which may be larger"},
    {"too much global constant data", code::resource_limit,
     "make some __constant__ variables __device__"},
    {"too much local data", code::resource_limit,
     "move the large arrays of each thread into a buffer"},
    {"Formal parameter space overflowed", code::resource_limit, fewer_parameters},
    {"too much parameter space", code::resource_limit, fewer_parameters},
    {"regcount of", code::resource_limit,
     "relax the kernel's __launch_bounds__, or limit every unit's registers with -maxrregcount"},
    {"Insufficient registers", code::resource_limit,
     "relax the kernel's __launch_bounds__ or -maxrregcount"},
    {"is out of range. .minnctapersm", code::compile_warning,
     "lower the threads or the blocks in the kernel's __launch_bounds__"},
    {"cannot be statically determined", code::compile_warning,
     "the kernel is recursive or calls through a pointer: keep its calls shallow"},
    {"without '.sync'", code::invalid_ptx, add_a_mask},
    {"does not support .target", code::invalid_ptx,
     "raise .version to one that knows this .target"},
    {"requires PTX ISA", code::invalid_ptx, "raise .version, which may need a newer toolkit"},
    {"Unexpected non-ASCII character", code::invalid_text,
     "retype the inline asm in ASCII: web pages change dashes and spaces"},
    {"Duplicate definition of", code::invalid_ptx,
     "define it once; inline asm that declares a register or a label needs { } around it"},
    {"Undefined reference to", code::unresolved_symbol,
     "link the source that defines it (Options::link, or --link FILE)"},
    {"Multiple definition of", code::duplicate_symbol, "keep one definition"},
    {"symbol multiply defined", code::duplicate_symbol, "keep one definition"},
    {"requires ABI", code::invalid_ptx,
     "only a whole program can have a function with several results, or .reg and .local variables "
     "outside a function: put all the code in one unit"},
    {"'setmaxnreg' ignored to maintain compat", code::compile_warning,
     "setmaxnreg works only in a whole program: put all the kernel's code in one unit"},
    {"'setmaxnreg' ignored", code::compile_warning,
     "give the kernel __launch_bounds__(threads, 1), or in PTX .maxntid and .minnctapersm, and no "
     "calls that are not inlined"},
    {"instructions are serialized", code::compile_warning,
     "leave the accumulators alone, and call no function, between wgmma.fence and "
     "wgmma.wait_group"},
    {"compiler-generated constants", code::resource_limit,
     "give the option -Xptxas=--disable-optimizer-constants"},
    {"Unknown option", code::invalid_option,
     "remove it, and give each option as an element of its own"},
    {"unrecognized option", code::invalid_option,
     "remove it, and give each option as an element of its own"},

    // The front end.
    {"without execution space annotations", code::host_code, "declare it __device__, or remove it"},
    {"without memory space annotations", code::host_code,
     "declare it __device__, __constant__ or constexpr, or remove it"},
    {"not allowed in JIT mode", code::host_code,
     "move host code to the host program, or put it under #ifndef __CUDACC_RTC__"},
    {"exception handling", code::host_code,
     "exceptions are for host code: on a device, use assert or write a status to a buffer"},
    {"typeid", code::host_code, "run-time type information is for host code: use a tag"},
    {"dynamic_cast", code::host_code, "run-time type information is for host code: use a tag"},
    {"dynamic initialization is not supported", code::compile_error, constant_initializer},
    {"initializer not allowed for __shared__", code::compile_error,
     "declare it without a value, let one thread set it, and then call __syncthreads()"},
    {"__global__ function must have a void return type", code::compile_error,
     "return void, and write the result through a pointer parameter"},
    {"__global__ function call must be configured", code::compile_error,
     "launch it with <<<grid, block>>>, or make it a __device__ function"},
    {"must have a constant value", code::compile_error,
     "make it constexpr, a template parameter or a define; shared memory whose size is only known "
     "at the launch is dynamic: extern __shared__ T name[]"},
    {"variable length array", code::compile_error,
     "give the array a constant size, or use dynamic shared memory: extern __shared__ T name[]"},
    {"asm operand index", code::compile_error,
     "give the asm an operand for each %N that it names; they count from %0, outputs first"},
    {"asm operand", code::compile_error, asm_constraints},
    {"asm constraint", code::compile_error, asm_constraints},
    {"annotation on lambda", code::compile_error,
     "remove the annotation, or the macro that stands for it: a lambda in device code is device "
     "code"},
    {"may not have extern \"C\" linkage", code::compile_error,
     "move the template out of extern \"C\": cukiln finds kernels by their C++ names"},
    {"more than one instance of overloaded function", code::compile_error,
     "cast the arguments to the types of the overload that is meant, and remove extern \"C\" from "
     "overloads"},
    {"no instance of overloaded function \"atomic", code::compile_error,
     "atomics take int, unsigned int and unsigned long long, and some take float and double: cast "
     "the pointer and the value (int64_t, uint64_t and size_t are long, not long long)"},
    {"is treated as a static definition", code::compile_warning,
     "link the source that defines it (Options::link, or --link FILE), or remove 'extern'"},
    {"no instance of", code::compile_error,
     "cast the arguments to the types that one of the candidates takes"},
    {"more than one operator", code::compile_error,
     "cast the operands to one type: half mixes with neither float nor double"},
    {"must be a modifiable lvalue", code::compile_error,
     "assign only to a variable or an element that is not const; an array is copied by element"},
    {"must be greater than zero", code::compile_error,
     "give it a size: an array of no elements is a GNU extension that NVRTC lacks"},
    {"explicit type is missing", code::compile_error, "give it a type; a kernel's is void"},
    {"unrecognized preprocessing directive", code::compile_error,
     "correct its spelling; a comment begins with //"},
    {"missing closing quote", code::compile_error, "close the quote on this line"},
    {"attribute does not apply to any entity", code::compile_warning,
     "put a type's attribute right after 'struct'"},
    {"points to constant memory space", code::compile_warning,
     "a kernel cannot write to __constant__ memory: set it from the host (Module::variable), or "
     "make it __device__"},
    {"has already been defined", code::compile_error,
     "keep one definition; a header needs #pragma once. If CUDA defines this itself, remove yours"},
    {"static assertion failed", code::compile_error,
     "change the types, values or defines so that the assertion holds"},
    {"#error directive", code::compile_error,
     "change the defines so that this branch is not taken"},
    {"comment unclosed", code::compile_error, "end the comment with */"},
    {"the #endif for this directive is missing", code::compile_error, "add the #endif"},
    {"includes itself", code::compile_error, "start the header with #pragma once"},
    {"excessive recursion", code::resource_limit,
     "give the recursive template a case that ends it"},
});

}  // namespace

bool apply_hint(std::string_view said, Diagnostic& diagnostic) {
  const auto* hint = std::find_if(hints.begin(), hints.end(),
                                  [said](const Hint& row) { return contains(said, row.phrase); });
  if (hint == hints.end()) return false;
  if (diagnostic.severity == Severity::error) diagnostic.code = hint->code;
  diagnostic.fix = hint->fix;
  return true;
}

}  // namespace cukiln::detail
