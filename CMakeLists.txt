cmake_minimum_required(VERSION 3.22)
project(gpud VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
option(GPUD_CUDA "Build the CUDA backend, if nvcc is found" ON)
option(GPUD_TESTS "Build the tests and benchmarks" OFF)
option(GPUD_WERROR "Treat warnings as errors" OFF)
set(GPUD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/Flags.cmake)
include(cmake/Protobuf.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv>=1.43)
pkg_check_modules(protobuf_c REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)

# The build folder is laid out like an installation, and the programs find each other by these
# relative paths, so that either can be moved.
set(GPUD_WORKER_DIR ${CMAKE_INSTALL_LIBEXECDIR}/gpud)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
file(RELATIVE_PATH workers_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/gpud)
file(RELATIVE_PATH bin_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/${lib_from_bin}")

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/proto)
include_directories(SYSTEM ${GPUD_GENERATED})
add_compile_definitions(
  _GNU_SOURCE
  GPUD_RELEASE="${PROJECT_VERSION}"
  GPUD_HAS_CUDA=$<BOOL:${GPUD_HAS_CUDA}>
  WORKERS_FROM_BIN="${workers_from_bin}"
  BIN_FROM_LIB="${bin_from_lib}")

add_subdirectory(proto)
add_subdirectory(scheduler)
add_subdirectory(kernels)
add_subdirectory(client)
add_subdirectory(daemon)
if(GPUD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
