# What the tests, linters and benchmarks need beyond the build, Go and Maven.
name: graphsink-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=25.0.2
  - clang-tools=22.1.0
  - clang-format=22.1.0
  # For the headers that clang-tidy needs, and to build with the sanitizers and read their reports.
  - clang-22=22.1.0
  - compiler-rt22=22.1.0
  - llvm-tools-22=22.1
  - buf=1.66.0
  - grpcurl=1.9.3
  - shellcheck=0.11.0
  - postgresql=18.6
  - docker-compose=5.5
  - kustomize=5.8
  # The docs and the tests run these.
  - curl=8
  - graphviz=14
  - openssl=3
  - python=3.14
  - pip
  - pip:
      - confluent-kafka==2.16.2
      - grpcio==1.86.1
      - grpcio-tools==1.86.1
      - matplotlib~=3.11.2
      - mypy==2.5.0
      - neo4j~=6.4.1
      - psutil~=7.2
      - psycopg[binary]~=3.3.11
      - pytest~=9.2.0
      - pytest-xdist~=3.8
      - pyyaml~=6.0
      - ruff==0.17.9
      - trustme~=1.2
      - types-pyyaml~=6.0
