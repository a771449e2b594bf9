# shellcheck shell=bash
# The conda environments under .toolchain/. Sourced by ./dev and by each SDK's tasks script.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

step() { printf '\n==> %s\n' "$*" >&2; }

# Puts .toolchain/NAME on the PATH. It is first made from the environment file, unless it was made
# from the same one in the same place.
toolchain() {
  mkdir -p "$root/.toolchain"
  # Two terminals may both need it first, and each would remove the other's half-made one.
  { flock 8; install_toolchain "$@"; } 8>"$root/.toolchain/$1.lock"
  export PATH=$root/.toolchain/$1/bin:$PATH
}

install_toolchain() {
  local prefix=$root/.toolchain/$1 file=$root/$2 stamp installer
  stamp=$(echo "$prefix" | cat - "$file")
  if [[ $(cat "$prefix/.made-from" 2>/dev/null) != "$stamp" ]]; then
    installer=$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1) || true
    if [[ -z $installer ]]; then
      echo "dev: micromamba, mamba or conda must be on the PATH; install one and try again" >&2
      exit 1
    fi
    step "Installing the $1 toolchain into .toolchain/$1"
    rm -rf "$prefix"
    # Or pip would pass over what the user's own packages satisfy.
    PYTHONNOUSERSITE=1 "$installer" env create --yes --quiet --prefix "$prefix" --file "$file" >&2
    # CMake remembers where the old one's libraries were.
    if [[ $1 == build ]]; then rm -f "$root/build/CMakeCache.txt"; fi
    echo "$stamp" >"$prefix/.made-from"
  fi
}

build_tools() {
  toolchain build environment.yml
  # Relative paths let ccache serve another checkout.
  export CCACHE_BASEDIR=$root CCACHE_COMPILERCHECK=content
}

test_tools() {
  toolchain test tests/environment.yml
  export JAVA_HOME=$root/.toolchain/test/lib/jvm PYTHONPATH=$root/tests PYTHONNOUSERSITE=1
}

# check_generated COMMITTED FRESH: fails if the two files or folders differ.
check_generated() {
  if ! diff -ru -x __pycache__ "$1" "$2"; then
    echo "${1#"$root"/} is stale. Run its tasks script with 'generate'." >&2
    exit 1
  fi
}
