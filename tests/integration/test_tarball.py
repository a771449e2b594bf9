"""The tarball, on a machine that has neither the checkout nor its toolchains."""

import os
import re
import subprocess

from harness.paths import ROOT
from harness.secured_kafka import PASSWORD, USER
from integration.support.deltas import history
from integration.support.model import exported, model
from integration.support.tarball import unpacked
from integration.support.topic import Topic

TOOLCHAINS = (ROOT / ".toolchain").resolve()


def run_elsewhere(rig, *command, code=0, **variables):
    """Runs it with only those variables, in a mount namespace where the toolchains are gone."""
    hide = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec env -i "$@"'
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh"]
    settings = [f"{name}={value}" for name, value in variables.items()]
    process = rig.process(*namespace, TOOLCHAINS, ROOT / "build", *settings, *command)
    assert process.exit_status() == code, process.describe()
    return process


def program(name):
    return unpacked() / "bin" / name


def test_the_build_itself_does_not_run_there(rig):
    built = rig.path()
    built.write_bytes((ROOT / "build/bin/graphsink").read_bytes())
    built.chmod(0o755)
    assert "shared libraries" in run_elsewhere(rig, built, "--version", code=127).log()


def test_the_main_job_over_tls_with_an_empty_environment(secured_kafka, rig):
    topic, deltas, graphsink = Topic(secured_kafka), history(2000), program("graphsink")
    settings = {
        "security.protocol": "sasl_ssl",
        "ssl.ca.location": secured_kafka.ca,
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.username": USER,
    }
    kafka = [
        f"--brokers={secured_kafka.sasl}",
        *(f"--kafka={name}={value}" for name, value in settings.items()),
        f"--kafka-secret=sasl.password={rig.file(PASSWORD)}",
    ]
    run_elsewhere(rig, graphsink, "topic", "declare", topic.name, *kafka)
    kafka += ["--topic", topic.name]
    run_elsewhere(rig, graphsink, "publish", rig.file(deltas), *kafka)
    once = ["--once", "--listen", rig.address(), "--export", "-"]
    sink = run_elsewhere(rig, graphsink, "run", *kafka, *once, "--", graphsink, "serve-store")
    assert exported(sink.output()) == model(deltas)


def test_nothing_names_the_build_machine():
    files = [file for file in unpacked().rglob("*") if file.is_file()]
    assert len(files) > 100
    assert [file for file in files if os.fsencode(TOOLCHAINS) in file.read_bytes()] == []
    for file in [program("graphsink"), *unpacked().glob("lib/*")]:
        path = subprocess.check_output(["patchelf", "--print-rpath", file], text=True)
        assert path.strip() in ("$ORIGIN", "$ORIGIN/../lib"), file


def test_it_takes_only_glibc_from_the_system():
    listed = subprocess.check_output(["ldd", program("graphsink")], text=True)
    libraries = re.findall(r"(\S+) => (.*)", listed)
    outside = {name.split(".")[0] for name, path in libraries if str(unpacked()) not in path}
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libresolv"}


def test_the_go_programs_start(rig):
    store = run_elsewhere(rig, program("graphsink-neo4j"), code=1, GRAPHSINK_STORE=rig.address())
    assert "set NEO4J_URI" in store.log()
    assert "give --stream" in run_elsewhere(rig, program("graphsink-nats"), code=2).log()


def test_the_postgres_store_names_a_missing_or_old_java(rig):
    store = program("graphsink-postgres")
    (line,) = run_elsewhere(rig, store, code=2, PATH=rig.folder).log().splitlines()
    assert "java was not found; install Java 25" in line

    old = rig.folder / "bin/java"
    old.parent.mkdir()
    old.write_text("#!/bin/sh\necho 'openjdk full version \"17.0.9+9\"' >&2\n")
    old.chmod(0o755)
    assert "is version 17.0.9+9;" in run_elsewhere(rig, store, code=2, JAVA_HOME=rig.folder).log()


def test_the_postgres_store_runs_through_links(postgres, rig):
    postgres.reset()
    for name in ("graphsink", "graphsink-postgres"):
        (rig.folder / name).symlink_to(program(name))
    deltas = history(200)
    path = f"PATH={rig.folder}:{os.environ['JAVA_HOME']}/bin:/usr/bin:/bin"
    variables = [f"{name}={value}" for name, value in postgres.variables().items()]
    flags = ["--file", rig.file(deltas), "--once", "--listen", rig.address(), "--export=-"]
    command = ["graphsink", "run", *flags, "--", "graphsink-postgres"]
    sink = rig.process("env", "-i", path, *variables, *command)
    assert sink.exit_status() == 0
    assert exported(sink.output()) == model(deltas)


def test_it_has_the_protos_the_docs_and_the_licences():
    share = unpacked() / "share"
    assert (share / "graphsink/proto/graphsink/v1/store.proto").exists()
    assert (share / "doc/graphsink/docs/running.md").exists()
    assert (share / "graphsink/shop.jsonl").exists()
    for text in (
        "sidecar/librdkafka-*/LICENSE",
        "sidecar/libstdcxx-*/*",
        "sidecar/cli11-*/LICENSE",
        "go/github.com/neo4j/*/*/LICENSE*",
        "go/github.com/nats-io/nats.go@*/LICENSE",
        "postgres/postgresql-*/META-INF/LICENSE",
        "postgres/grpc-api-*/LICENSE",
    ):
        assert any((share / "doc/graphsink/licenses").glob(text)), text
