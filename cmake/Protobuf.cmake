# gpud_protobuf(TARGET FILE): a library of the C code for one .proto file, generated in the build
# folder.
find_program(PROTOC protoc REQUIRED)
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)
set(GPUD_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GPUD_GENERATED})

function(gpud_protobuf target file)
  get_filename_component(path ${file} ABSOLUTE)
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME_WE)
  add_custom_command(
    OUTPUT ${GPUD_GENERATED}/${name}.pb-c.c ${GPUD_GENERATED}/${name}.pb-c.h
           ${GPUD_GENERATED}/${name}.descriptors
    COMMAND ${PROTOC} --plugin=${PROTOC_GEN_C} --c_out=${GPUD_GENERATED}
            --descriptor_set_out=${GPUD_GENERATED}/${name}.descriptors
            -I${folder} -I${PROJECT_SOURCE_DIR}/proto ${path}
    DEPENDS ${path} ${PROJECT_SOURCE_DIR}/proto/gpud.proto)
  add_library(${target} STATIC ${GPUD_GENERATED}/${name}.pb-c.c)
  target_compile_options(${target} PRIVATE -w)
  target_link_libraries(${target} PUBLIC PkgConfig::protobuf_c)
endfunction()
