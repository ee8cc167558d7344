add_library(op_table STATIC table.c)
target_link_libraries(op_table PUBLIC proto)

add_library(cpu_kernels STATIC cpu/add.c cpu/run.c)
target_link_libraries(cpu_kernels PUBLIC common)

if(GPUD_HAS_CUDA)
  add_library(cuda_kernels STATIC cuda/add.cu cuda/check.c cuda/run.c)
  target_link_libraries(cuda_kernels PUBLIC common CUDA::cudart_static)
endif()
