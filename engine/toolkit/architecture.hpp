#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

/// A release of CUDA, or of the PTX language.
struct Version {
  int major = 0;
  int minor = 0;

  /// From the form of CUDA_VERSION: 12090 is 12.9.
  static Version from_number(int number) { return {number / 1000, number % 1000 / 10}; }
  auto operator<=>(const Version&) const = default;
};

std::string to_string(Version version);

/// The newest PTX that a release of CUDA reads.
Version newest_ptx(Version cuda);
/// The first release of CUDA that reads a version of PTX from 8.0 on.
Version first_cuda_for_ptx(Version ptx);

struct Architecture {
  enum class Variant {
    portable,  ///< sm_90
    family,    ///< sm_100f: with the features of its family
    specific,  ///< sm_90a: with features that no other architecture has
  };

  int number = 0;  ///< 90 for compute capability 9.0.
  Variant variant = Variant::portable;

  int generation() const { return number / 10; }
  bool operator==(const Architecture&) const = default;
};

/// Reads "sm_90a" or "compute_90a".
std::optional<Architecture> parse_architecture(std::string_view text);
std::string to_string(Architecture architecture, std::string_view prefix = "sm_");

/// Whether a GPU runs a cubin that was built for `code`.
bool cubin_runs_on(Architecture code, Architecture gpu);
/// Whether PTX with `.target code` can be assembled for a GPU.
bool ptx_runs_on(Architecture code, Architecture gpu);
/// Whether it can be assembled for `target`, which must also admit its special features.
bool ptx_builds_for(Architecture code, Architecture target);

}  // namespace cukiln::detail
