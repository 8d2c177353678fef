# Everything finds the rest by a relative path, so the prefix can be moved.
include(CMakePackageConfigHelpers)

set(package_directory "${CMAKE_INSTALL_LIBDIR}/cmake/cukiln")
set(for_running COMPONENT cukiln_runtime)
set(for_building COMPONENT cukiln_development)
install(TARGETS cukiln EXPORT cukiln ARCHIVE ${for_building}
        LIBRARY ${for_running} NAMELINK_COMPONENT cukiln_development)
install(TARGETS cukiln_worker EXPORT cukiln DESTINATION "${CMAKE_INSTALL_LIBDIR}" ${for_running})
install(DIRECTORY include/cukiln TYPE INCLUDE ${for_building})
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/cukiln" ${for_running})

if(TARGET cukiln_command)
  file(RELATIVE_PATH library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  # The same in the build tree, as to make room for a later change CMake would add an empty entry,
  # which means the working directory.
  set(run_path "$ORIGIN/${library}")
  if(PROJECT_IS_TOP_LEVEL)
    list(APPEND run_path "$ORIGIN/../lib")
    list(REMOVE_DUPLICATES run_path)
    set_target_properties(cukiln_command PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
  set_target_properties(cukiln_command PROPERTIES INSTALL_RPATH "${run_path}")
  install(TARGETS cukiln_command EXPORT cukiln ${for_building})
endif()

install(EXPORT cukiln NAMESPACE cukiln:: FILE cukiln-targets.cmake
        DESTINATION "${package_directory}" ${for_building})
write_basic_package_version_file(cukiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/check_sources.cpp cmake/cukiln-config.cmake cmake/embed_bytes.cmake
              cmake/embed_sources.cmake "${PROJECT_BINARY_DIR}/cukiln-config-version.cmake"
        DESTINATION "${package_directory}" ${for_building})

file(RELATIVE_PATH pc_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_prefix "${pc_prefix}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(pc_runtime "")
if(NOT BUILD_SHARED_LIBS)
  set(pc_runtime "-lstdc++ -lm")
endif()
configure_file(cmake/cukiln.pc.in cukiln.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/cukiln.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
        ${for_building})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "cukiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
