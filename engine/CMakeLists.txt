# The tests link these objects directly, since the library exports only the public API.
file(GLOB_RECURSE engine_files CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_files EXCLUDE REGEX "/engine/(cli/[^/]*|service/workers/main.cpp)$")
add_library(cukiln_objects OBJECT ${engine_files})
target_include_directories(cukiln_objects PUBLIC . ../include)
target_link_libraries(cukiln_objects PUBLIC cukiln_fmt
                                     PRIVATE cukiln_json cukiln_spdlog cukiln_xxhash)
target_compile_definitions(cukiln_objects PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
# A unique symbol cannot be made local, nor can one in the compiler's own form of code.
target_compile_options(cukiln_objects PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique> -fno-lto)
set_target_properties(cukiln_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
# Calls within the library are direct, which a launch notices.
target_compile_options(cukiln_objects PRIVATE -fno-semantic-interposition)
# The emulator rounds where PTX says, so the compiler must not fuse its operations.
target_compile_options(cukiln_objects PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
_cukiln_embed_views(cukiln_objects engine_sources ../kernel_sources/signature_probe.cuh)
file(GLOB standard_files CONFIGURE_DEPENDS ../kernel_sources/std/*.cuh)
_cukiln_embed_views(cukiln_objects standard_sources ${standard_files})
set(shipped_files multiply.cu pack.cuh random.cu random_walks.cu resample.cu scan.cu sum.cu
                  walk_tables.cuh warp.cuh)
list(TRANSFORM shipped_files PREPEND ../kernel_sources/)
_cukiln_embed_views(cukiln_objects shipped_sources ${shipped_files})
target_include_directories(cukiln_objects PUBLIC ../kernel_sources)  # For walk_tables.cuh.

file(GLOB_RECURSE identity_files CONFIGURE_DEPENDS diagnostics/*pp platform/*pp toolkit/*pp
     types/*pp ptx/*pp image/*pp compile/*pp service/*pp ../include/*pp ../include/*.h ../kernel_sources/*.cuh)
set(build_id "${CMAKE_CURRENT_BINARY_DIR}/embedded/cukiln_objects/source_digest.hpp")
add_custom_command(OUTPUT "${build_id}" DEPENDS ${identity_files} VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${identity_files}" "-DOUTPUT=${build_id}"
                           -P "${PROJECT_SOURCE_DIR}/cmake/build_id.cmake")
target_sources(cukiln_objects PRIVATE "${build_id}")
set_source_files_properties(service/build_id.cpp core/open_device.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(../cmake/library.cmake)
if(CUKILN_BUILD_COMMAND OR CUKILN_BUILD_TESTS)
  include(../cmake/command.cmake)
endif()
