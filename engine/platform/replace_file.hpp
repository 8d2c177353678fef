#pragma once

#include <string>
#include <string_view>

/// This needs nothing of the engine but a Descriptor, so the command is built with it too.
namespace cukiln::detail {

/// Readers see the old content or the new, never a part. Returns 0, or the errno of a failure,
/// which leaves the old file as it was.
int replace_file(const std::string& path, std::string_view content);

/// A name to write `path` under until it is whole, which no other writer has.
std::string partial_name_of(const std::string& path);
inline constexpr std::string_view partial_ending = ".partial";

}  // namespace cukiln::detail
