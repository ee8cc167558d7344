gpud_protobuf(worker_wire worker/worker.proto)
target_link_libraries(worker_wire PUBLIC wire)

add_library(daemon_common STATIC id_map.c log.c memory.c thread.c store/blob_file.c)
target_link_libraries(daemon_common PUBLIC common Threads::Threads)

add_library(daemon STATIC
  config.c server.c startup.c users.c
  arrays/names.c arrays/quota.c arrays/residency.c
  connections/buffer.c connections/call.c connections/connection.c connections/download.c
  connections/listener.c connections/peer.c connections/pump.c
  devices/device.c devices/discovery.c devices/process.c devices/spec.c
  jobs/execution.c jobs/ids.c jobs/inputs.c jobs/job.c jobs/journal.c jobs/lifecycle.c
  jobs/recovery.c jobs/results.c jobs/retention.c jobs/view.c
  store/array_rows.c store/ballast.c store/blob_rows.c
  store/database.c store/job_rows.c store/schema.c store/spool.c store/store.c
  verbs/arrays.c
  verbs/hello.c verbs/list_devices.c verbs/list_jobs.c verbs/list_ops.c verbs/result.c verbs/run.c
  verbs/status.c verbs/submit.c verbs/verbs.c)
target_link_libraries(daemon PUBLIC daemon_common worker_wire op_table scheduler
                      PkgConfig::libuv PkgConfig::sqlite PkgConfig::inih)
add_executable(gpud main.c)
target_link_libraries(gpud PRIVATE daemon)
install(TARGETS gpud)

add_library(engine STATIC
  worker/engine.c worker/lanes.c worker/residents.c worker/rings.c worker/runner.c worker/task.c
  worker/tiled.c worker/uplink.c worker/verify.c worker/whole.c worker/window.c)
target_link_libraries(engine PUBLIC daemon_common worker_wire op_table cpu_kernels)

set(backends cpu)
if(GPUD_HAS_CUDA)
  list(APPEND backends cuda)
endif()
set(GPUD_BACKENDS ${backends} PARENT_SCOPE)
foreach(backend IN LISTS backends)
  add_library(${backend}_backend STATIC worker/${backend}_backend.c)
  target_link_libraries(${backend}_backend PUBLIC engine ${backend}_kernels)
  add_executable(gpud-worker-${backend} worker/main.c)
  target_link_libraries(gpud-worker-${backend} PRIVATE ${backend}_backend)
  set_target_properties(gpud-worker-${backend} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${GPUD_WORKER_DIR})
  install(TARGETS gpud-worker-${backend} DESTINATION ${GPUD_WORKER_DIR})
endforeach()
