# What it takes to build graphsink. Tools that only the tests need are in tests/environment.yml.
name: graphsink
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=16.2
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - libgrpc=1.83.1
  - libprotobuf=7.35.1
  - libabseil=20260526.0
  - librdkafka=2.14.1
  - simdjson=4.6.11
  - cli11=2.7.2
  - xxhash=0.8.3
  - zlib=1.3
  - pkg-config=0.29
  - gtest=1.18.0
  - yaml-cpp=0.8.0
  - cpp-httplib=0.43.2
  - prometheus-cpp=1.3.0
  - openssl=3
  - patchelf=0.19
