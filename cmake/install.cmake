include(CMakePackageConfigHelpers)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/cukiln")
install(TARGETS cukiln EXPORT cukiln)
install(TARGETS cukiln_worker DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(DIRECTORY include/cukiln TYPE INCLUDE)
install(EXPORT cukiln NAMESPACE cukiln:: FILE cukiln-targets.cmake DESTINATION "${package_directory}")
write_basic_package_version_file(cukiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/cukiln-config.cmake cmake/embed.cmake
              "${PROJECT_BINARY_DIR}/cukiln-config-version.cmake" DESTINATION "${package_directory}")

if(TARGET cukiln_command)
  set_target_properties(cukiln_command PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  install(TARGETS cukiln_command)
endif()
