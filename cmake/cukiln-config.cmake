include("${CMAKE_CURRENT_LIST_DIR}/cukiln-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/embed_sources.cmake")
