cmake_minimum_required(VERSION 3.25)
project(graphsink VERSION 0.1.0 LANGUAGES C CXX)

option(GRAPHSINK_TESTS "Build the tests and benchmarks" OFF)
option(GRAPHSINK_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# An installed program finds its libraries where the build found them.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
find_package(absl CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(httplib CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.14)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
add_link_options(LINKER:--as-needed)

add_subdirectory(proto)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${GRAPHSINK_WERROR}>:-Werror>)
add_subdirectory(sidecar)

if(GRAPHSINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

install(TARGETS graphsink)
install(DIRECTORY proto/graphsink DESTINATION ${CMAKE_INSTALL_DATADIR}/graphsink/proto)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
