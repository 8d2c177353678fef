# The Python package. pip builds it through pyproject.toml, and installs the component cukiln_python.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB extension_files CONFIGURE_DEPENDS extension/*.cpp)
nanobind_add_module(cukiln_extension STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN cukiln
                    ${extension_files})
target_link_libraries(cukiln_extension PRIVATE cukiln)
target_compile_definitions(cukiln_extension PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
target_compile_options(cukiln_extension PRIVATE $<$<CONFIG:Release>:-O2> -fno-plt)
set_target_properties(cukiln_extension PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN/lib"
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

set(stub "${CMAKE_CURRENT_BINARY_DIR}/_core.pyi")
nanobind_add_stub(cukiln_stub MODULE _core OUTPUT "${stub}" INCLUDE_PRIVATE
                  PYTHON_PATH "${CMAKE_CURRENT_BINARY_DIR}" DEPENDS cukiln_extension
                  PATTERN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt")

# A wheel has no links, so the library goes under its soname.
set(in_package COMPONENT cukiln_python EXCLUDE_FROM_ALL)
install(TARGETS cukiln_extension DESTINATION cukiln ${in_package})
install(FILES "${stub}" DESTINATION cukiln ${in_package})
install(PROGRAMS "$<TARGET_FILE:cukiln>" DESTINATION cukiln/lib ${in_package}
        RENAME "$<TARGET_SONAME_FILE_NAME:cukiln>")
install(TARGETS cukiln_worker DESTINATION cukiln/lib ${in_package})
install(TARGETS cukiln_command DESTINATION cukiln/bin ${in_package})
