add_library(libgpud SHARED
  lib/arrays/draft.c lib/arrays/format.c lib/arrays/output.c lib/arrays/print.c lib/arrays/read.c
  lib/arrays/source.c lib/arrays/storage.c
  lib/calls.c lib/connect.c lib/exchange.c lib/follow.c lib/job.c lib/launch.c lib/lists.c
  lib/local.c lib/mover.c lib/options.c lib/request.c)
set_target_properties(libgpud PROPERTIES OUTPUT_NAME gpud VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(libgpud PRIVATE proto Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(libgpud PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/lib/exports.map)

add_executable(gpuctl
  cli/arguments.c cli/destination.c cli/job_display.c cli/json.c cli/main.c cli/session.c
  cli/table.c cli/verbs_catalog.c cli/verbs_jobs.c cli/verbs_launch.c cli/work.c)
target_link_libraries(gpuctl PRIVATE libgpud common PkgConfig::jansson)

install(TARGETS libgpud gpuctl)
install(FILES lib/gpud.h ${PROJECT_SOURCE_DIR}/proto/gpud_types.h TYPE INCLUDE)
