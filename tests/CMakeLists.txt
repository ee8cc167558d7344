# Everything here goes to libexec/gpud-tests, and is installed only into a bundle.
set(folder ${CMAKE_INSTALL_LIBEXECDIR}/gpud-tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
set(bundled COMPONENT tests EXCLUDE_FROM_ALL)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

foreach(name channel config library scheduler store values)
  add_executable(test_${name} unit/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE PkgConfig::cmocka)
  if(name STREQUAL "library")
    target_link_libraries(test_${name} PRIVATE libgpud)
  else()
    target_link_libraries(test_${name} PRIVATE daemon)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  install(TARGETS test_${name} DESTINATION ${folder} ${bundled})
endforeach()

add_executable(convert_array tools/convert_array.c)
target_link_libraries(convert_array PRIVATE client)
install(TARGETS convert_array DESTINATION ${folder} ${bundled})

foreach(backend IN LISTS GPUD_BACKENDS)
  add_executable(faulty-${backend} mocks/faulty_worker.c)
  target_link_libraries(faulty-${backend} PRIVATE ${backend}_backend)
  set_target_properties(faulty-${backend} PROPERTIES OUTPUT_NAME gpud-worker-${backend})
  install(TARGETS faulty-${backend} DESTINATION ${folder} ${bundled})
endforeach()

if(GPUD_HAS_CUDA)
  add_executable(test_kernels unit/test_kernels.c)
  target_link_libraries(test_kernels PRIVATE PkgConfig::cmocka cuda_kernels)
  add_test(NAME kernels COMMAND test_kernels)
  install(TARGETS test_kernels DESTINATION ${folder} ${bundled})

  add_executable(one_shot bench/one_shot.cu)
  install(TARGETS one_shot DESTINATION ${folder} ${bundled})
endif()

add_custom_target(descriptors ALL
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${GPUD_GENERATED}/gpud.descriptors
          ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gpud.descriptors
  DEPENDS wire)
install(FILES ${GPUD_GENERATED}/gpud.descriptors DESTINATION ${folder} ${bundled})
install(DIRECTORY ./ DESTINATION tests ${bundled} FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/pyproject.toml DESTINATION . ${bundled})
install(PROGRAMS run-bundle.sh DESTINATION . RENAME run ${bundled})
