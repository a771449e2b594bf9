# shellcheck shell=bash
# What the tasks scripts of the Scala SDK and of the programs on it share. Source it from the root.
source scripts/toolchain.sh

sdk_out=$root/build/scala

# Netty loads a native library, and it, Protobuf and Scala use Unsafe. Java 25 warns of each.
quiet_java=(--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)

# Puts Java on the PATH, and holds a lock until the script ends, since two Maven runs in
# one folder would spoil each other's output.
scala_tools() {
  test_tools
  mkdir -p "$sdk_out"
  exec 9>"$sdk_out/lock"
  flock 9
}

# These runs are too short for the optimising compiler to pay.
maven() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${quiet_java[*]} ${MAVEN_OPTS:-}" \
    python -m harness.maven mvn --quiet "$@" >&2
}

# if_changed NAME PATH...: runs make_NAME unless it last succeeded on the same files.
if_changed() {
  local name=$1 key
  shift
  key=$({ echo "$root"; find scripts/scala.sh "$@" -type f -print0 | sort -z |
    xargs -0 sha256sum; } | sha256sum)
  if [[ $(cat "$sdk_out/$name.stamp" 2>/dev/null) != "$key" ]]; then
    rm -f "$sdk_out/$name.stamp"
    "make_$name"
    echo "$key" >"$sdk_out/$name.stamp"
  fi
}

# launcher FILE JAVA_ARGUMENTS...: writes a script that becomes that JVM.
launcher() {
  local file=$1
  shift
  mkdir -p "$(dirname "$file")"
  printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "$JAVA_HOME/bin/java" "$@")" \
    >"$file.new"
  chmod +x "$file.new"
  mv "$file.new" "$file"
}

# build_on_package PROJECT FOLDER [MAVEN_ARGUMENTS...]: builds a copy of a project that depends on
# the SDK, as a user would. Maven only reads the user's own repository, so no copy of the SDK goes
# stale there.
build_on_package() {
  rm -rf "$2"
  mkdir -p "$2"
  cp -r "$1/pom.xml" "$1/src" "$2"
  maven --file "$2/pom.xml" -Dgraphsink.repository="$sdk_out/repository" \
    -Dmaven.repo.local="$2/repository" -Dmaven.repo.local.tail="$HOME/.m2/repository" \
    compile "${@:3}" dependency:copy-dependencies
  if ! cmp --quiet "$2"/target/dependency/graphsink_3-*.jar "$sdk_out"/lib/graphsink_3-*.jar; then
    echo "tasks: Maven took an older SDK from ~/.m2/repository/graphsink; remove that folder" >&2
    exit 1
  fi
}

# scala_format FOLDER...: removes trailing white space; the rest is done by hand.
scala_format() { find "$@" -name '*.scala' -exec sed -i 's/[[:space:]]*$//' {} +; }

# scala_check_layout FOLDER...
scala_check_layout() {
  if LC_ALL=C.UTF-8 grep -rnE --include='*.scala' $'.{101}|\t| $' "$@"; then
    echo "tasks: these lines are over 100 columns, or have a tab or trailing white space" >&2
    exit 1
  fi
}
