#!/usr/bin/env bash
# Runs the sidecar's code under clang's sanitizers.
#
#   fuzz [SECONDS [TARGET...]]  The targets of tests/fuzz, with AddressSanitizer and UBSan. Each runs
#                               for SECONDS, and goes on from the inputs that earlier runs kept. With
#                               no SECONDS, each makes a short run from its seeds, with a fixed seed.
#   tests [GTEST_FLAG...]       tests/threads with ThreadSanitizer; then those, the unit tests and the
#                               simulation with AddressSanitizer and UBSan.
#   build                       Only builds all of those.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/toolchain.sh

build_tools
test_tools
symbolizer=external_symbolizer_path=$(type -P llvm-symbolizer-22)
# The prebuilt libraries do not tell AddressSanitizer which slots of their containers are in use.
export ASAN_OPTIONS=$symbolizer:detect_container_overflow=0:allow_user_poisoning=0:handle_abort=1
export UBSAN_OPTIONS=$symbolizer:print_stacktrace=1
export TSAN_OPTIONS=$symbolizer:halt_on_error=1:second_deadlock_stack=1
TSAN_OPTIONS+=:suppressions=tests/sanitizers/thread.supp

# Builds a target in build/SANITIZER, against the C++ library that the prebuilt libraries use.
build() {
  local sanitizer=$1 target=$2 prefix=$root/.toolchain/build flags
  flags="--sysroot=$("$prefix/bin/g++" -print-sysroot)"
  flags+=" --gcc-install-dir=$(dirname "$("$prefix/bin/g++" -print-libgcc-file-name)")"
  step "Building $target with the $sanitizer sanitizer"
  CC=clang-22 CXX=clang++-22 cmake -S . -B "build/$sanitizer" -G Ninja --log-level=WARNING \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_TYPE=None -DGRAPHSINK_SANITIZER="$sanitizer" \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" >&2
  ninja -C "build/$sanitizer" -j "$(nproc)" "$target" >&2
}

# Prints one line, or else the end of the log, which names the file that holds the failing input.
fuzz_one() {
  local seconds=$1 target=$2 length
  local kept=build/address/fuzz/$target
  length=(-max_total_time="$seconds")
  if [[ -z $seconds ]]; then
    kept+=-short
    rm -rf "$kept"
    length=(-seed=1 -runs=10000)
  fi
  mkdir -p "$kept/corpus"
  if ! "build/address/bin/${target}_fuzzer" "${length[@]}" -timeout=60 -max_len=4096 \
    -dict=tests/fuzz/words.dict -artifact_prefix="$kept/" \
    "$kept/corpus" "tests/fuzz/seeds/$target" >"$kept/log" 2>&1; then
    tail -n 100 "$kept/log"
    return 1
  fi
  awk -v target="$target" '$2 == "DONE" { print target ": " substr($1, 2) " inputs, " $4 " edges" }' "$kept/log"
}

fuzz() {
  local seconds=${1:-} targets=("${@:2}")
  if ((${#targets[@]} == 0)); then mapfile -t targets < <(ls tests/fuzz/seeds); fi
  build address fuzzers
  step "Fuzzing"
  export -f fuzz_one
  printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz_one "$@"' - "$seconds"
}

tests() {
  for sanitizer in thread address; do
    build "$sanitizer" sanitized-tests
    step "Running the tests with the $sanitizer sanitizer"
    GRAPHSINK_SEEDS=${GRAPHSINK_SEEDS:-1-20} timeout 20m "build/$sanitizer/bin/sanitized-tests" --gtest_brief "$@"
  done
}

if [[ ${1:-} == build ]]; then
  build thread sanitized-tests
  build address all
elif [[ ${1:-} == fuzz && ${2:-1} =~ ^[1-9][0-9]*$ || ${1:-} == tests ]]; then
  "$@"
else
  echo "Usage: scripts/sanitize.sh fuzz [SECONDS [TARGET...]] | tests [GTEST_FLAG...] | build" >&2
  exit 2
fi
