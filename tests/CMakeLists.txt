# Every unit/test_*.c is a cmocka program, every cli/test_*.py a unittest module, and every
# browser/*.test.js a file for Node's test runner.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Version managers' shims need the user's HOME, so the tests run the interpreters themselves.
execute_process(COMMAND python3 -c "import sys; print(sys.executable)"
  OUTPUT_VARIABLE python OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

add_library(redirect_paths MODULE harness/redirect_paths.c)
target_compile_options(redirect_paths PRIVATE -fno-sanitize=all)
target_link_options(redirect_paths PRIVATE -fno-sanitize=all)

# add_isolated_test(NAME WORKING_DIRECTORY COMMAND...) registers a test that sees none of the host's files.
function(add_isolated_test name working_directory)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${working_directory}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/harness/run-isolated $<TARGET_FILE:redirect_paths>
      PROFKIT=$<TARGET_FILE:profkit> PROFKIT_SANITIZE=${PROFKIT_SANITIZE} PROFKIT_BUILD=${PROJECT_BINARY_DIR}
      ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "PROFKIT_TEST_VISIBLE=${PROJECT_SOURCE_DIR}:${PROJECT_BINARY_DIR}")
endfunction()

# The library with its inner names, and what the tests share.
add_library(inside STATIC ${PROJECT_BINARY_DIR}/inside.o fuzz/targets.c)
add_dependencies(inside linked)
target_include_directories(inside PUBLIC $<TARGET_PROPERTY:api,INCLUDE_DIRECTORIES>)
target_compile_definitions(inside PRIVATE TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(inside PUBLIC ${libraries})

# Compiled in every build, so that it is kept working; linked only where there is a libFuzzer.
add_library(fuzz_entry OBJECT fuzz/fuzz.c)
target_link_libraries(fuzz_entry PUBLIC inside)
if(PROFKIT_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c fuzz/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  if(name MATCHES ^test_api_) # these see only the public headers and symbols
    target_link_libraries(${name} PRIVATE profkit_static m pthread PkgConfig::cmocka)
  else()
    target_link_libraries(${name} PRIVATE inside PkgConfig::cmocka)
  endif()
  add_isolated_test(unit/${name} corpus $<TARGET_FILE:${name}>)
endforeach()

# Compiled in every build, so that it is kept working; bench/bench_calibration.py links and runs it.
add_library(calibration_bench OBJECT bench/calibration.c)
target_include_directories(calibration_bench PRIVATE unit)
target_link_libraries(calibration_bench PRIVATE inside)

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(source ${cli_tests})
  get_filename_component(name ${source} NAME_WE)
  add_isolated_test(cli/${name} cli ${python} -B -m unittest ${name})
endforeach()

# These fail or observe allocations through the linker, so that the library needs no hook.
add_library(resource_tracker OBJECT unit/support/resource_tracker.c)
target_link_libraries(resource_tracker PRIVATE base)
foreach(name test_allocation_failure test_truncation)
  target_link_libraries(${name} PRIVATE resource_tracker)
  foreach(function malloc calloc realloc asprintf vasprintf fdopen opendir mmap64 mremap munmap
      pthread_create pthread_join)
    target_link_options(${name} PRIVATE LINKER:--wrap=${function})
  endforeach()
endforeach()

# These exercise the viewer and the test suite, so a sanitized profkit would add no coverage.
if(NOT PROFKIT_SANITIZE)
  add_isolated_test(harness/silent_program cli ${python} -B ../harness/check_silent_program.py)
  # Reads the object files of this build.
  add_test(NAME lint/file_cycles COMMAND ${CMAKE_COMMAND} -E env NM=${CMAKE_NM}
    ${python} -B ${CMAKE_CURRENT_SOURCE_DIR}/lint/check_file_cycles.py ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

  execute_process(COMMAND node -p process.execPath
    OUTPUT_VARIABLE node OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB browser_tests CONFIGURE_DEPENDS browser/*.test.js)
  foreach(source ${browser_tests})
    get_filename_component(name ${source} NAME_WE)
    add_isolated_test(browser/${name} browser ${node} --test ${source})
  endforeach()
endif()

# ThreadSanitizer runs only these tests, which between them reach the parallel code. It cannot run
# test_truncation: it takes the remapping of a truncated file for a write that races with readers.
if(PROFKIT_SANITIZE STREQUAL thread)
  set(threaded_tests api_threads embed gator html lines oprofile perf perf_jit perf_unwinding
    pprof properties store store_builds store_model sum symbols)
  list(JOIN threaded_tests | threaded_pattern)
  get_directory_property(other_tests TESTS)
  list(FILTER other_tests EXCLUDE REGEX "/test_(${threaded_pattern})$")
  set_tests_properties(${other_tests} PROPERTIES DISABLED ON)
endif()

# CTest starts the highest COST first, so the longest test overlaps the others in a first run too.
set_tests_properties(unit/test_damage PROPERTIES COST 1000)
