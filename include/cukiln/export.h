#pragma once

/** Marks what the library exports. Names in `cukiln::detail` are not part of the API. */
#define CUKILN_API __attribute__((visibility("default")))

/** The release is in the name of every C++ symbol, so that a program binds only to the one that it
 * was compiled for: as an inline namespace, or as a tag on a function of `cukiln::detail`. The C
 * API has neither, as its binary interface stays. */
#define CUKILN_RELEASE v1_1
#define CUKILN_RELEASE_TEXT "v1_1"
#define CUKILN_DETAIL_API __attribute__((visibility("default"), abi_tag(CUKILN_RELEASE_TEXT)))
