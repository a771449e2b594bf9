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
# These take far longer to optimise than to run.
target_compile_options(unit-tests PRIVATE -O0)

add_subdirectory(benchmarks)
