find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(suite unit simulation)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cc)
  add_executable(${suite}-tests ${sources})
  target_include_directories(${suite}-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${suite}-tests PRIVATE graphsink_stores graphsink_tools graphsink_verify GTest::gmock_main)
  gtest_discover_tests(${suite}-tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endforeach()
target_link_libraries(unit-tests PRIVATE graphsink_cli)
# These take far longer to optimise than to run.
target_compile_options(unit-tests PRIVATE -O0)

# scripts/sanitize.sh builds these. This target is never built: it tells clang-tidy their flags.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cc threads/*.cc)
add_library(sanitizer-sources OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(sanitizer-sources PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sanitizer-sources PRIVATE graphsink_cli GTest::gmock)

add_subdirectory(benchmarks)
