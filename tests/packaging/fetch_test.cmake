# Builds cukiln inside a host's project, with clang if that is there: static from a git URL, and then
# shared from a folder.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")
skip_without(git pkg-config)

find_program(clang clang++)
if(clang)
  set(CXX "${clang}")
endif()

set(repository "${scratch}/cukiln")
foreach(part CMakeLists.txt LICENSE cmake engine include kernel_sources)
  file(COPY "${SOURCE_DIR}/${part}" DESTINATION "${repository}")
endforeach()
set(git git -C "${repository}" -c user.name=cukiln -c user.email=cukiln@localhost -c commit.gpgsign=false)
run(${git} init --initial-branch=main)
run(${git} add .)
run(${git} commit --message cukiln)

set(host "${scratch}/fetching")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/fetch/" "${SOURCE_DIR}/examples/first_program/main.cpp"
          "${SOURCE_DIR}/examples/embedding/kernels" DESTINATION "${host}")
configure("${host}" "${host}/build" "-Dcukiln_url=file://${repository}" -DBUILD_SHARED_LIBS=OFF
          -DCUKILN_WERROR=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=128)
run("${CMAKE_COMMAND}" --build "${host}/build")
expect_no("test|example|bench")
expect_first_program("${host}/build/app" "${host}/build")
install_at("${scratch}/static é" "${host}/build")
use_prefix("${scratch}/static é")

configure("${host}" "${host}/build" -Dcukiln_url= -UBUILD_SHARED_LIBS)
run("${CMAKE_COMMAND}" --build "${host}/build")
expect("libcukiln.so")
expect_first_program("${host}/build/app" "${host}/build")
file(REMOVE_RECURSE "${scratch}")
