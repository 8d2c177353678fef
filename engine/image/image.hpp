#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/image.hpp"
#include "image/cubin.hpp"
#include "image/image_ptx.hpp"
#include "image/source_map.hpp"
#include "ptx/checks/rewrite.hpp"

namespace cukiln::detail {

/// What compiling taught about the kernel names that users may ask for.
struct KernelNames {
  std::map<std::string, std::string> symbols{};   ///< Of the names in Options::kernels.
  std::map<std::string, std::string> refusals{};  ///< What the compiler said of the others.
  std::set<std::string> templates{};
};

struct ImageKernel {
  Signature signature;
  std::optional<std::size_t> spill_bytes;
  std::array<std::uint32_t, 3> required_block;
  KernelUsage usage{};
  BlockUse block_use{};  ///< With all that it calls.
  ParameterUse parameter_use{};
};

struct ImageVariable {
  /// The host alone writes a `__constant__` variable, and nobody a const one.
  enum class Writers : std::uint8_t { nobody, host, anyone };

  std::string name;
  std::string symbol;
  std::size_t size = 0;
  SharedLayout layout{};
  Initializer initializer{};
  Writers writers = Writers::anyone;
};

struct ImageData {
  std::string name{};
  Architecture architecture{};
  Version toolkit{};  ///< 0.0 for a cubin that was made elsewhere.
  std::string cubin{};
  ImagePtx ptx{};
  std::vector<std::string> ptx_names{};
  std::vector<std::optional<SourceMap>> ptx_sources{};  ///< For the PTX that was generated.
  bool checked = false;
  std::string device_runtime{};  ///< libcudadevrt.a, if linking the PTX needs it.
  std::vector<ImageKernel> kernels{};
  std::vector<ImageVariable> variables{};
  KernelNames names{};
  std::vector<Diagnostic> warnings{};
  std::string log{};
  std::vector<StageTime> times{};
  /// For a GPU, the PTX with checks, which is what `cubin` was made from. Without units if checks
  /// could not be added. Never in a bundle, so that its form may change.
  std::optional<ptx::CheckedCode> checks{};
  /// The options that went into the cubin and that the PTX does not hold.
  std::vector<std::string> assembler_options{};
  std::string lto_ir{};  ///< Never in a bundle.
};

bool has_writable_variables(const ImageData& image);

inline const ImageData& data_of(const Image& image) {
  return *shared_data_of(image);
}

/// The kernel of that name, or its overloads. Throws `unknown-kernel`.
std::vector<const ImageKernel*> find_kernels(const ImageData& image, std::string_view name);
/// Throws `unknown-variable`.
const ImageVariable& find_variable(const ImageData& image, std::string_view name);

}  // namespace cukiln::detail
