# shellcheck shell=bash
# The Go toolchain, and what every Go module's tasks script does with it. Source it from the root.
source scripts/toolchain.sh

go_tools() {
  toolchain go client-stubs/go/environment.yml
  unset GOROOT
  export GOTOOLCHAIN=local GOWORK=off CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"
  # Telemetry can be turned off only in a config folder, so use our own and keep the user's GOENV.
  export GOENV=${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}
  export XDG_CONFIG_HOME=$root/build/go/config
  go telemetry off
}

# Each of these takes the folders of modules.

go_format() {
  local module
  for module; do
    (cd "$module" && golangci-lint fmt --config "$root/client-stubs/go/.golangci.yml")
  done
}

go_lint() {
  local module
  for module; do
    go -C "$module" mod tidy -diff
    (cd "$module" &&
      golangci-lint run --allow-parallel-runners --config "$root/client-stubs/go/.golangci.yml")
  done
}
