# Language levels, warnings, hardening and sanitizers, for every target.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions guard our own invariants, so they stay in every kind of build.
set(CMAKE_C_FLAGS_RELEASE "-O3")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O3 -g")

# Messages are cut to fit their buffers on purpose, hence -Wno-format-truncation.
set(c_flags -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wno-format-truncation -Wvla
            -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
            -fstack-protector-strong -ffp-contract=off)
set(cuda_flags -Xcompiler=-Wall,-Wextra)
if(GPUD_WERROR)
  list(APPEND c_flags -Werror)
  list(APPEND cuda_flags --Werror=all-warnings)
endif()
if(GPUD_SANITIZE)
  list(APPEND c_flags -fsanitize=${GPUD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUD_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  list(APPEND c_flags -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
add_link_options(LINKER:-z,relro,-z,now,--as-needed)
