add_library(op_table STATIC
  layouts.c table.c
  formula/build.c formula/formula.c formula/functions.c formula/loops.c formula/parse.c
  formula/promotion.c formula/tiling.c
  plans/elementwise.c plans/histogram.c plans/products.c plans/space.c plans/whole.c)
target_link_libraries(op_table PUBLIC proto)
# Nothing reads errno after a maths function, and keeping it stops loops from being vectorised.
target_compile_options(op_table PRIVATE -fno-math-errno)

find_path(CBLAS_INCLUDE cblas.h REQUIRED)
find_path(KISSFFT_INCLUDE kissfft/kissfft.hh REQUIRED)
add_library(cpu_kernels STATIC
  lazy_library.c cpu/cumsum.c cpu/fft.c cpu/formula.c cpu/fourier.cpp cpu/matmul.c cpu/run.c
  cpu/sort.c cpu/transpose.c)
target_include_directories(cpu_kernels SYSTEM PRIVATE ${CBLAS_INCLUDE} ${KISSFFT_INCLUDE})
target_link_libraries(cpu_kernels PUBLIC op_table Threads::Threads ${CMAKE_DL_LIBS})

if(GPUD_HAS_CUDA)
  set(embedded formula/scalar.h formula/complex.h formula/scalars.def formula/reduce.h
               cuda/formula_launch.h cuda/formula_kernels.cuh)
  list(TRANSFORM embedded PREPEND kernels/ OUTPUT_VARIABLE names)
  list(JOIN names "," names)
  add_custom_command(
    OUTPUT ${GPUD_GENERATED}/embedded.c
    COMMAND ${CMAKE_COMMAND} -DFILES=${names} -DOUTPUT=${GPUD_GENERATED}/embedded.c -P cmake/Embed.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${embedded} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

  add_library(cuda_kernels STATIC
    ${GPUD_GENERATED}/embedded.c
    cuda/check.c cuda/compile.c cuda/fft.c cuda/formula.c cuda/generate.c cuda/matmul.c
    cuda/modules.c cuda/run.c cuda/whole.c
    cuda/scan.cu cuda/sort.cu cuda/spectrum.cu cuda/transpose.cu cuda/whole_matmul.cu)
  target_compile_definitions(cuda_kernels PRIVATE CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
  target_compile_options(cuda_kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  target_link_libraries(cuda_kernels PUBLIC cpu_kernels CUDA::cudart_static)
endif()
