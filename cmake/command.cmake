# The cukiln command, from engine/cli/.

# What the command does with numbers and files, which the tests reach without a process.
add_library(cukiln_command_values OBJECT cli/arguments.cpp cli/element_type.cpp cli/expression.cpp
            cli/npy.cpp cli/scalar.cpp)
target_include_directories(cukiln_command_values PUBLIC . ../include)
target_link_libraries(cukiln_command_values PUBLIC cukiln_fmt)

# Apart from the executable, so that they compile without waiting for the library.
add_library(cukiln_command_objects OBJECT cli/compile_command.cpp cli/device_arguments.cpp
            cli/launch_options.cpp cli/main.cpp cli/report.cpp cli/request.cpp cli/restart.cpp
            cli/run_command.cpp cli/status.cpp cli/tune_command.cpp cli/watch_command.cpp
            platform/descriptor.cpp platform/replace_file.cpp)
target_compile_definitions(cukiln_command_objects PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(cukiln_command_objects PRIVATE cukiln_command_values cukiln_cli11 cukiln_json)
# They are mostly CLI11 and JSON, which are slow to optimize and to instrument. ASan stays on.
target_compile_options(cukiln_command_objects PRIVATE $<$<CONFIG:Release>:-O1>)
if(CUKILN_SANITIZE)
  target_compile_options(cukiln_command_objects PRIVATE -fno-sanitize=undefined)
endif()

add_executable(cukiln_command)
set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln EXPORT_NAME command)
add_executable(cukiln::command ALIAS cukiln_command)
target_link_libraries(cukiln_command PRIVATE cukiln_command_objects cukiln_command_values cukiln)
