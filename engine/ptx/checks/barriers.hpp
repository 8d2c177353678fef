#pragma once

#include <string>

#include "ptx/checks/routines.hpp"
#include "ptx/module.hpp"

/// A barrier that waits for a count of threads, unlike one for the whole block, waits for ever if a
/// warp has ended. So checked code keeps such barriers in memory, where a wait can be given up.
namespace cukiln::detail::ptx {

bool is_counted_barrier(const Instruction& instruction);
/// Older PTX has no way for the lanes of a warp to wait for each other.
inline bool can_replace_barriers(const Header& header) {
  return header.version >= Version{6, 0};
}

/// Does the barrier's work and goes to `done`, unless the launch has no memory for barriers.
std::string replace_barrier(const Instruction& barrier, const std::string& done,
                            Routines& routines);

}  // namespace cukiln::detail::ptx
