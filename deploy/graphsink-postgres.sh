#!/bin/sh
# The tarball's bin/graphsink-postgres: runs the PostgreSQL store on the system's Java.
set -eu

refuse() {
  echo "graphsink-postgres: $1; install Java 25 or later, and set JAVA_HOME or the PATH" >&2
  exit 2
}

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
command -v "$java" >/dev/null || refuse "$java was not found"
# This answers without starting a JVM: openjdk full version "25.0.2+10".
version=$("$java" -fullversion 2>&1) || refuse "$java does not run"
version=${version##*version \"}
major=${version%%[!0-9]*}
[ "${major:-0}" -ge 25 ] || refuse "$java is version ${version%\"}"

self=$0
if [ -L "$self" ]; then self=$(readlink -f -- "$self"); fi
case $self in */*) ;; *) self=./$self ;; esac
store=${self%/*}/../share/graphsink/postgres
exec "$java" "@$store/jvm.options" -cp "$store/lib/*" graphsink.postgres.Main "$@"
