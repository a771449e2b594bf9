#!/usr/bin/env bash
# Packs what ./dev build made into a relocatable tarball, in build/package or the folder given,
# and prints its path.
set -euo pipefail
folder=${1:+$(realpath -m -- "$1")}
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/go.sh

build_tools
test_tools
go_tools
exec python "$root/scripts/package.py" \
  "${GRAPHSINK_TEST_BINARY:-$root/build/bin/graphsink}" "${folder:-$root/build/package}"
