# The benchmark's programs. They are not part of the product, so they stay out of build/bin.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)

add_library(bench_kafka_client STATIC kafka_client.cc)
target_link_libraries(bench_kafka_client PUBLIC PkgConfig::rdkafka absl::check)

add_executable(load-workload load_workload.cc workloads.cc)
target_link_libraries(load-workload PRIVATE
  bench_kafka_client absl::flags absl::flags_parse absl::str_format absl::strings absl::time)

add_executable(read-loop read_loop.cc)
target_link_libraries(read-loop PRIVATE bench_kafka_client)

add_executable(graph-digest graph_digest.cc)
target_link_libraries(graph-digest PRIVATE PkgConfig::xxhash simdjson::simdjson absl::str_format)

add_executable(null-store null_store.cc)
target_link_libraries(null-store PRIVATE graphsink_rpc)
target_compile_options(null-store PRIVATE -Wno-overloaded-virtual)
