#pragma once

/** Marks what the library exports. Names in `cukiln::detail` are not part of the API. */
#define CUKILN_API __attribute__((visibility("default")))

#ifdef __cplusplus
/** Every C++ symbol has this name in it, so that a program binds only to the release that it was
 * compiled for. The C API has no such name: its binary interface stays. */
#define CUKILN_RELEASE v1_1

namespace cukiln {
inline namespace CUKILN_RELEASE {
namespace detail {}
}  // namespace CUKILN_RELEASE
}  // namespace cukiln
#endif
