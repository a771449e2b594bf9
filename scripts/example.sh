# shellcheck shell=bash
# What the examples' `run` scripts share. Source it from the root of the checkout.

source scripts/toolchain.sh

# Builds the sidecar and the parts named, such as databases/neo4j, and makes the temporary $folder.
# Tests have built them already, and name the sidecar in GRAPHSINK_TEST_BINARY.
# When the script ends, so does all that it started, and the folder goes.
example_begin() {
  PATH=$root/build/bin:$PATH
  if [[ -n ${GRAPHSINK_TEST_BINARY:-} ]]; then
    PATH=$(dirname "$GRAPHSINK_TEST_BINARY"):$PATH
  else
    ./dev build graphsink
    local part
    for part in "$@"; do "$part/tasks" build; done
  fi
  folder=$(mktemp -d)
  started=()
  trap example_end EXIT
  trap 'exit 130' INT TERM
}

example_end() {
  local index
  for ((index = ${#started[@]} - 1; index >= 0; index--)); do
    kill "${started[index]}" 2>/dev/null || true
    wait "${started[index]}" || true
  done
  rm -rf "$folder"
}

announce() { printf '\n$ %s\n' "$*"; }

show() {
  announce "$@"
  "$@"
}

in_background() {
  "$@" &
  started+=("$!")
}

# Repeats a command until it succeeds, for as long as the last process started is alive.
until_true() {
  until "$@" >/dev/null 2>&1; do
    if ! kill -0 "${started[-1]}" 2>/dev/null; then
      echo "The example cannot go on, because a process that it started has ended." >&2
      exit 1
    fi
    sleep 0.1
  done
}

# Runs `./dev NAME` on a free port, with what it says in $folder/NAME.
start_server() {
  step "Starting a local $1"
  in_background ./dev "$1" --port 0 >"$folder/$1"
  until_true grep -q Ctrl-C "$folder/$1"
}

# Sets $brokers to a broker of its own.
start_kafka() {
  start_server kafka
  # shellcheck disable=SC2034  # The caller reads it.
  brokers=$(sed -n 's/^Kafka is listening on //p' "$folder/kafka")
}

# Exports the variables of a Neo4j of its own.
start_neo4j() {
  start_server neo4j
  eval "$(grep '^export ' "$folder/neo4j")"
}

# Starts `graphsink run` with these arguments, and returns once it listens. Later commands talk to
# it, and its log is in $folder/sink.log.
launch_sink() {
  export GRAPHSINK_ADDRESS=unix:$folder/sink.sock
  announce graphsink run "$@" '&'
  GRAPHSINK_LISTEN=$GRAPHSINK_ADDRESS in_background graphsink run "$@" \
    2> >(tee "$folder/sink.log" >&2)
  until_true test -S "$folder/sink.sock"
}

# The same, but returns once it has caught up.
start_sink() {
  launch_sink "$@"
  graphsink wait >/dev/null
}
