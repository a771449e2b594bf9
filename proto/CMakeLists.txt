add_library(graphsink_proto STATIC graphsink/v1/store.proto graphsink/v1/reader.proto
                                   graphsink/v1/consumer.proto graphsink/v1/sink.proto)
target_link_libraries(graphsink_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
target_include_directories(graphsink_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

protobuf_generate(TARGET graphsink_proto LANGUAGE cpp)
protobuf_generate(
  TARGET graphsink_proto
  LANGUAGE grpc
  GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
