#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cukiln/source.hpp"
#include "image/image.hpp"

/// What an edit would do to a running program, from the two images alone.
namespace cukiln::detail {

/// New code for a module, and the source that it was compiled from.
struct Edit {
  std::shared_ptr<const ImageData> image;
  Source source;
};

/// What the program has asked of the old code.
struct HostUse {
  std::set<const ImageKernel*> kernels{};
  std::map<std::string, bool> variables{};  ///< Each with whether a handle to it is alive.
  bool has_raw_handles = false;
};

struct EditEffects {
  std::vector<Diagnostic> conflicts{};  ///< Why the program could not go on with the edit.
  std::vector<Diagnostic> losses{};     ///< Warnings, for the values that would not carry over.
};

EditEffects effects_of(const Edit& edit, const ImageData& old, const HostUse& use);

/// Null if the image has no kernel that takes the same launches.
const ImageKernel* successor_of(const Signature& old, const ImageData& image);
/// The variables that have a name to themselves. Linked units may each have a static one of one
/// name.
std::map<std::string, const ImageVariable*> variables_by_name(const ImageData& image);
bool keeps_its_value(const ImageVariable& before, const ImageVariable& after);

/// For an edit that waits, because a graph uses the variables of the old code.
Diagnostic edit_held(const Edit& edit, const ImageData& old);

/// Whether a quick build takes the same launches as the code before it, and has the same variables.
/// The optimizer changes both, and the full build must find them as it would have.
bool can_stand_in(const ImageData& quick, const ImageData& old);

}  // namespace cukiln::detail
