# What the tests, linters and benchmarks need beyond the build.
name: graphsink-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=25.0.2
  - maven=3.9
  - clang-tools=22.1.0
  - clang-format=22.1.0
  # For the headers that clang-tidy needs, and to build with the sanitizers and read their reports.
  - clang-22=22.1.0
  - compiler-rt22=22.1.0
  - llvm-tools-22=22.1
  - buf=1.66.0
  - grpcurl=1.9.3
  - shellcheck=0.11.0
  - ruff=0.16.9
  - mypy=1.20.0
  - python=3.12
  - pytest=9.1
  - pytest-xdist=3.8
  - python-confluent-kafka=2.14.0
  - grpcio
  - grpcio-tools
  - psutil=7
  - matplotlib-base=3.10
  - postgresql=18.6
  - psycopg=3.3
  - neo4j-python-driver=6.1
  - trustme=1.2
  - pyyaml=6
  - types-pyyaml=6
  - docker-compose=5.5
  - kustomize=5.8
  # The docs and the tests run these.
  - curl=8
  - graphviz=14
  - openssl=3
