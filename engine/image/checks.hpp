#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "image/image.hpp"

/// Gives an image the PTX for checked launches on a GPU.
namespace cukiln::detail {

/// For an image that was built without checks: sets its `checks`, and warns of what they leave out.
/// If there is anything to check, its cubin goes, and the driver has to assemble the new PTX.
/// `driver` is 0.0 if that does not matter.
void add_checks(ImageData& image, Version driver = {});

// Its steps, for a build that assembles the PTX itself.

inline constexpr int registers_of_thread = 255;
inline constexpr auto use_the_emulator = "run it on the emulator, or under compute-sanitizer";

/// For each kernel, the most registers with which its largest block still fits.
std::map<std::string, int> register_limits(const ImageData& image, int most);
/// Nothing if the image has to stay unchecked, which it then warns of.
std::optional<ptx::CheckedCode> with_checks(ImageData& image, Version driver,
                                            const std::map<std::string, int>& most_registers);
void adopt_checks(ImageData& image, ptx::CheckedCode code, std::string cubin);
void leave_unchecked(ImageData& image, std::string_view reason, std::string fix);

}  // namespace cukiln::detail
