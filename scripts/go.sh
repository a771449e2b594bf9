# shellcheck shell=bash
# The Go toolchain, and what every Go module's tasks script does with it. Source it from the root.
source scripts/toolchain.sh

go_tools() {
  export GOTOOLCHAIN=local GOWORK=off CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"
  # Telemetry can be turned off only in a config folder, so use our own and keep the user's GOENV.
  export GOENV=${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}
  export XDG_CONFIG_HOME=$root/build/go/config
  if ! printf '%s\n' go1.27 "$(go env GOVERSION)" | sort --version-sort --check=quiet; then
    echo "dev: Go 1.27 or later must be on the PATH; install it and try again" >&2
    exit 1
  fi
  go telemetry off
}

# Prints the path of a Go program, which is installed on first use.
go_program() {
  local folder=$root/build/go/tools/${1##*/}
  if [[ ! -d $folder ]]; then
    step "Installing $1"
    GOBIN=$folder go install "$1" >&2 || exit
  fi
  echo "$folder"/*
}

golangci_lint() {
  local program
  program=$(go_program github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0)
  "$program" "$@" --config "$root/client-stubs/go/.golangci.yml"
}

# Each of these takes the folders of modules.

go_format() {
  local module
  for module; do
    (cd "$module" && golangci_lint fmt)
  done
}

go_lint() {
  local module
  for module; do
    go -C "$module" mod tidy -diff
    (cd "$module" && golangci_lint run --allow-parallel-runners)
  done
}
