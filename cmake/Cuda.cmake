# Finds nvcc, and sets GPUD_HAS_CUDA. Without nvcc the build is CPU only, and says so.
set(GPUD_HAS_CUDA OFF)
if(GPUD_CUDA)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc HINTS ENV CUDA_HOME
               PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()

if(GPUD_CUDA AND CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
  string(REGEX MATCH "release ([0-9.]+)" nvcc_version "${nvcc_version}")
  if(CMAKE_MATCH_1 VERSION_LESS 12.4)
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_MATCH_1}, and gpud needs 12.4 or "
                        "newer. Name another with -DCMAKE_CUDA_COMPILER, or pass -DGPUD_CUDA=OFF.")
  endif()

  # A release holds code for every architecture that the toolkit knows, and PTX for later ones.
  # CMake's own "all" knows only the toolkits that are older than itself.
  if(NOT CMAKE_CUDA_ARCHITECTURES AND CMAKE_BUILD_TYPE STREQUAL "Release")
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE codes)
    string(REGEX MATCHALL "[0-9]+" numbers "${codes}")
    list(SORT numbers COMPARE NATURAL)
    list(REMOVE_DUPLICATES numbers)
    list(POP_BACK numbers newest)
    list(TRANSFORM numbers APPEND "-real")
    set(CMAKE_CUDA_ARCHITECTURES ${numbers} ${newest})
  elseif(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90)
  endif()

  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  set(GPUD_HAS_CUDA ON)
  message(STATUS "gpud: CUDA ${CUDAToolkit_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  message(STATUS "gpud: building without CUDA (no nvcc, or GPUD_CUDA=OFF): CPU only")
endif()
