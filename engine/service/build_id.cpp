#include "service/build_id.hpp"

#include <source_digest.hpp>

namespace cukiln::detail {

std::string_view build_id() {
  return CUKILN_SOURCE_DIGEST;
}

}  // namespace cukiln::detail
