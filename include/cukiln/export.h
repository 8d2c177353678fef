#pragma once

/** Marks what the library exports. Names in `cukiln::detail` are not part of the API. */
#define CUKILN_API __attribute__((visibility("default")))
