# The sanitizers' builds, which scripts/sanitize.sh configures with clang. They hold only the part of
# the sidecar that needs no server: conda-forge's gRPC does not link under ThreadSanitizer.
find_package(GTest CONFIG REQUIRED)

set(sidecar ${PROJECT_SOURCE_DIR}/sidecar)
set(tests ${PROJECT_SOURCE_DIR}/tests)

# The prebuilt Abseil and Protobuf have the layouts that these two give.
add_compile_definitions(NDEBUG NDEBUG_SANITIZER)
# Bounds checks on views and containers also see inside an arena, where AddressSanitizer cannot.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer)
if(GRAPHSINK_SANITIZER STREQUAL "address")
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
else()
  set(sanitize -fsanitize=thread)
endif()
add_compile_options(${sanitize})
add_link_options(${sanitize})

file(GLOB sources CONFIGURE_DEPENDS
     ${sidecar}/delta/*.cc ${sidecar}/core/*.cc ${sidecar}/pipeline/*.cc
     ${sidecar}/decoders/delta_decoder.cc ${sidecar}/security/watched.cc
     ${sidecar}/sources/*file*.cc ${sidecar}/sources/line_*.cc
     ${sidecar}/stores/graph.cc ${sidecar}/stores/memory_store.cc)
add_library(sanitized STATIC ${sources})
target_include_directories(sanitized PUBLIC ${sidecar} ${tests})
target_link_libraries(sanitized PUBLIC
  simdjson::simdjson PkgConfig::xxhash Threads::Threads absl::check absl::flat_hash_map
  absl::flat_hash_set absl::log absl::node_hash_set absl::statusor absl::str_format absl::time)
target_precompile_headers(sanitized PRIVATE precompiled.h)

file(GLOB sources CONFIGURE_DEPENDS ${tests}/threads/*.cc)
add_executable(sanitized-tests ${sources})
target_link_libraries(sanitized-tests PRIVATE sanitized GTest::gmock_main)
target_precompile_headers(sanitized-tests PRIVATE precompiled.h <gmock/gmock.h>)
# These take far longer to optimise than to run.
target_compile_options(sanitized-tests PRIVATE -O0)

if(GRAPHSINK_SANITIZER STREQUAL "thread")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS
     ${sidecar}/mapping/*.cc ${sidecar}/decoders/mapping_decoder.cc ${sidecar}/service/push_body.cc
     ${sidecar}/rpc/batch_codec.cc ${sidecar}/rpc/store_messages.cc)
target_sources(sanitized PRIVATE ${sources})
target_compile_options(sanitized PRIVATE -fsanitize=fuzzer-no-link)
protobuf_generate(TARGET sanitized PROTOS ${PROJECT_SOURCE_DIR}/proto/graphsink/v1/store.proto
                  IMPORT_DIRS ${PROJECT_SOURCE_DIR}/proto)
target_include_directories(sanitized SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sanitized PUBLIC yaml-cpp::yaml-cpp gRPC::grpc++ protobuf::libprotobuf)

file(GLOB sources CONFIGURE_DEPENDS ${tests}/simulation/*.cc ${tests}/unit/mapping*.cc
     ${tests}/unit/push_body*.cc)
target_sources(sanitized-tests PRIVATE ${sources})
foreach(name batch coordinator delta_parser memory_store printable record_file typed_properties)
  target_sources(sanitized-tests PRIVATE ${tests}/unit/${name}_test.cc)
endforeach()

add_library(oracles STATIC ${tests}/fuzz/oracles.cc ${tests}/fuzz/mapping_oracle.cc)
target_link_libraries(oracles PUBLIC sanitized)
target_compile_options(oracles PUBLIC -fsanitize=fuzzer-no-link)
target_precompile_headers(oracles REUSE_FROM sanitized)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS ${tests}/fuzz/*_fuzzer.cc)
foreach(source ${sources})
  cmake_path(GET source STEM fuzzer)
  add_executable(${fuzzer} ${source})
  target_link_libraries(${fuzzer} PRIVATE oracles)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(${fuzzer} REUSE_FROM sanitized)
  add_dependencies(fuzzers ${fuzzer})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS
     ${sidecar}/cli/config.cc ${sidecar}/cli/toml*.cc ${sidecar}/cli/cli11.cc)
target_sources(config_fuzzer PRIVATE ${sources})
target_link_libraries(config_fuzzer PRIVATE CLI11::CLI11)
target_compile_definitions(config_fuzzer PRIVATE CLI11_COMPILE)
set_source_files_properties(${sidecar}/cli/cli11.cc PROPERTIES COMPILE_OPTIONS -O0
                                                               SKIP_PRECOMPILE_HEADERS ON)
