add_library(client OBJECT
  lib/arrays/cast.c lib/arrays/draft.c lib/arrays/format.c lib/arrays/npy.c lib/arrays/npy_header.c
  lib/arrays/output.c lib/arrays/print.c lib/arrays/read.c lib/arrays/reorder.c lib/arrays/sniff.c
  lib/arrays/source.c lib/arrays/storage.c
  lib/arrays/text/layout.c lib/arrays/text/number.c lib/arrays/text/options.c lib/arrays/text/read.c
  lib/arrays/text/scanner.c
  lib/calls.c lib/connect.c lib/exchange.c lib/follow.c lib/job.c lib/launch.c lib/lists.c
  lib/local.c lib/mover.c lib/named.c lib/options.c lib/request.c)
target_link_libraries(client PUBLIC proto Threads::Threads ${CMAKE_DL_LIBS})

add_library(libgpud SHARED)
set_target_properties(libgpud PROPERTIES OUTPUT_NAME gpud VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(libgpud PRIVATE client)
target_link_options(libgpud PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/lib/exports.map)

add_executable(gpuctl
  cli/arguments.c cli/destination.c cli/job_display.c cli/json.c cli/main.c cli/session.c
  cli/table.c cli/verbs_arrays.c cli/verbs_catalog.c cli/verbs_jobs.c cli/verbs_launch.c cli/work.c)

# Loading shared libraries, the C library included, takes a quarter of a small job's whole time. The
# sanitized build always loads them, which shows that gpuctl needs only what libgpud exports.
option(GPUD_SELF_CONTAINED_GPUCTL "Link gpuctl statically, where the libraries allow" ON)
find_library(JANSSON_ARCHIVE libjansson.a)
find_library(PROTOBUF_C_ARCHIVE libprotobuf-c.a)
if(GPUD_SELF_CONTAINED_GPUCTL AND NOT GPUD_SANITIZE AND JANSSON_ARCHIVE AND PROTOBUF_C_ARCHIVE)
  add_dependencies(gpuctl client proto)
  target_link_libraries(gpuctl PRIVATE $<TARGET_OBJECTS:client> $<TARGET_FILE:proto>
                        $<TARGET_FILE:wire> common Threads::Threads ${CMAKE_DL_LIBS}
                        ${PROTOBUF_C_ARCHIVE} ${JANSSON_ARCHIVE})
  find_library(LIBC_ARCHIVE libc.a)
  if(LIBC_ARCHIVE)
    target_link_options(gpuctl PRIVATE -static-pie)
    set_target_properties(gpuctl PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
  endif()
else()
  target_link_libraries(gpuctl PRIVATE libgpud common PkgConfig::jansson)
endif()

install(TARGETS libgpud gpuctl)
install(FILES lib/gpud.h ${PROJECT_SOURCE_DIR}/proto/gpud_types.h TYPE INCLUDE)
