#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cukiln/options.hpp"
#include "toolkit/toolkit.hpp"

/// From Options to the command lines of NVRTC and nvJitLink.
namespace cukiln::detail {

struct CodeSettings {
  Architecture architecture{};
  bool relocatable = false;
  bool lto = false;
  bool line_info = false;
  bool ptx_only = false;   ///< NVRTC does not assemble.
  bool cpp20 = false;      ///< Whatever standard the options name.
  bool is_linked = false;  ///< Other units may use its functions.
};

/// Throws `invalid-option` for what would not reach the tools as the text that it is.
void validate_options(const Options& options);

/// Trades the code's speed for the compile's. A toolkit before CUDA 12.9 refuses the result.
void ask_for_quick_build(Options& options);

/// Whether the raw options ask for these. cukiln then takes the steps that they imply.
bool asks_for_relocatable(const Options& options);
bool asks_for_lto(const Options& options);
bool asks_for_default_device(const Options& options);
bool asks_for_precompiled_headers(const Options& options);
/// Takes out what sets the level of debugging or optimization. Returns whether -G was among it.
bool remove_debugging_options(std::vector<std::string>& arguments);
/// The words among the raw options that could be the names of files.
std::vector<std::string> values_among_raw_options(const Options& options);

/// `include_dirs`, then those among the raw options.
std::vector<std::string> include_directories_of(const Options& options);
/// The headers that the raw options include before the source.
std::vector<std::string> pre_includes_of(const Options& options);

/// The options that change results or registers, for library code that is compiled on the side.
Options code_generation_options(const Options& options);

/// The headers that `nvrtc_arguments` refers to. With -DT=float, NVRTC would break its own built-in
/// header, so each define is a header that comes after that one.
std::vector<Source> define_headers(const Options& options);
/// Their names are this and the macro's.
inline constexpr std::string_view define_prefix = "define-";

std::vector<std::string> nvrtc_arguments(const Options& options, const CodeSettings& settings,
                                         const Toolkit& toolkit);
std::vector<std::string> linker_arguments(const Options& options, const CodeSettings& settings,
                                          const LinkerAbilities& linker);

/// For ptxas on a whole program. Nothing if an option asks for the linker.
std::optional<std::vector<std::string>> assembler_arguments(const Options& options,
                                                            const CodeSettings& settings);

/// How floating point is compiled, as nvcc records it beside LTO-IR: "-ftz=0 -prec_div=1 ...".
std::string float_modes_of(const Options& options);

/// Those of ptxas that change its code: "-O1", "--maxrregcount=32".
std::vector<std::string> assembler_options_of(const Options& options);

/// The form that C functions take. Valid while `words` is.
std::vector<const char*> c_strings(const std::vector<std::string>& words);

}  // namespace cukiln::detail
