"""Builds a Maven project, or only fetches its jars, into build/jvm.

For scripts, `python -m harness.maven mvn ARGUMENTS...` runs Maven as it is run here.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness.logs import tail
from harness.paths import BUILD

# Where Debian and Red Hat keep the system's certificate authorities for Java.
_TRUST_STORES = [Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts")]


class MavenError(RuntimeError):
    pass


def class_path(name: str, project: Path) -> str:
    """Returns the class path of the project, a folder with a pom.xml and perhaps a src folder.

    Maven runs only if those have changed. Any number of processes may call this at once.
    """
    output = BUILD / "jvm" / name
    output.parent.mkdir(parents=True, exist_ok=True)
    sources = _read_sources(project)
    key = hashlib.sha256(repr(sources).encode()).hexdigest()
    stamp = output / "stamp"
    with (output.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != key:
            print(f"Building {name} with Maven", file=sys.stderr)
            _build(sources, output)
            stamp.write_text(key)  # Last, so that an interrupted build is done again.
    return f"{output}/target/classes:{output}/target/dependency/*"


def _read_sources(project: Path) -> dict[str, bytes]:
    files = [project / "pom.xml", *sorted(p for p in project.glob("src/**/*") if p.is_file())]
    return {str(file.relative_to(project)): file.read_bytes() for file in files}


def _build(sources: dict[str, bytes], output: Path) -> None:
    # Building a fresh copy keeps the checkout clean and drops the jars of an older pom.
    shutil.rmtree(output, ignore_errors=True)
    for name, content in sources.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content)
    goals = ["compile", "dependency:copy-dependencies", "-DincludeScope=runtime"]
    log = output / "maven.log"
    with log.open("w") as sink:
        result = subprocess.run(
            _command(goals),
            cwd=output,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=subprocess.STDOUT,
        )
    if result.returncode != 0:
        raise MavenError(f"Maven failed. The end of {log}:\n{tail(log)}")


def _command(arguments: list[str]) -> list[str]:
    if not shutil.which("mvn"):
        raise MavenError("Maven 3.10 or later must be on the PATH; install it and try again")
    return ["mvn", "--batch-mode", "--no-transfer-progress", *arguments]


def _environment() -> dict[str, str]:
    # conda's JDK brings its own authorities, so it would refuse a mirror that the system trusts.
    options = [f"-Djavax.net.ssl.trustStore={path}" for path in _TRUST_STORES if path.exists()]
    options.append(os.environ.get("MAVEN_OPTS", ""))  # Last, so that the user's choice wins.
    return {**os.environ, "MAVEN_OPTS": " ".join(options)}


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["mvn", *arguments]:
            try:
                os.execvpe("mvn", _command(arguments), _environment())
            except MavenError as error:
                sys.exit(str(error))
        case _:
            sys.exit(__doc__)
