# Each folder is one library, and may use only those above it in this list.
function(graphsink_folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(graphsink_${name} STATIC ${sources})
  target_include_directories(graphsink_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(graphsink_${name} PUBLIC ${ARGN})
endfunction()

graphsink_folder(delta simdjson::simdjson absl::flat_hash_map absl::flat_hash_set absl::hash
                 absl::statusor absl::str_format absl::strings)
graphsink_folder(mapping graphsink_delta yaml-cpp::yaml-cpp PkgConfig::xxhash absl::time)
graphsink_folder(core graphsink_delta absl::check)
graphsink_folder(pipeline graphsink_core Threads::Threads absl::time)
graphsink_folder(security graphsink_delta OpenSSL::SSL Threads::Threads absl::log)
graphsink_folder(kafka graphsink_core graphsink_security PkgConfig::rdkafka absl::log)
graphsink_folder(rpc graphsink_core graphsink_security graphsink_proto gRPC::grpc++_reflection)
protobuf_generate(TARGET graphsink_rpc PROTOS rpc/health.proto)
protobuf_generate(
  TARGET graphsink_rpc
  PROTOS rpc/health.proto
  LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
target_include_directories(graphsink_rpc SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
graphsink_folder(decoders graphsink_mapping graphsink_pipeline graphsink_rpc)
graphsink_folder(sources graphsink_pipeline graphsink_kafka PkgConfig::xxhash absl::time)
graphsink_folder(stores graphsink_pipeline graphsink_kafka graphsink_rpc absl::node_hash_set)
graphsink_folder(service graphsink_sources graphsink_rpc httplib::httplib prometheus-cpp::core)
graphsink_folder(tools graphsink_decoders graphsink_sources graphsink_rpc)
graphsink_folder(verify graphsink_pipeline graphsink_kafka)
graphsink_folder(conformance graphsink_stores)
graphsink_folder(cli graphsink_service graphsink_conformance graphsink_tools graphsink_verify CLI11::CLI11
                 absl::log_initialize absl::log_sink_registry)
target_compile_definitions(graphsink_cli PUBLIC CLI11_COMPILE)

add_executable(graphsink cli/main.cc)
target_link_libraries(graphsink PRIVATE graphsink_cli)
target_compile_definitions(graphsink PRIVATE GRAPHSINK_VERSION="${PROJECT_VERSION}")

target_compile_options(graphsink_delta PRIVATE $<$<CONFIG:Release>:-O3>)
# Full optimisation of these only slows the build. With none, the linker would give the hot path
# their copies of the standard library's templates.
target_compile_options(graphsink_conformance PRIVATE -O1)
set_source_files_properties(service/http_server.cc PROPERTIES COMPILE_OPTIONS -O1)
# With httplib's own backlog of 5, a burst of writers or probes has its connections dropped.
set_source_files_properties(service/http_server.cc PROPERTIES COMPILE_DEFINITIONS
                                                              CPPHTTPLIB_LISTEN_BACKLOG=1024)
target_compile_options(graphsink_cli PRIVATE -O1)
target_compile_options(graphsink PRIVATE -O1)
