"""Runs clang-tidy on the project's C++, or on the given files, one process for each core.

A file that passed is not checked again until it, a header or the settings change.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = BUILD / "tidy-passed"


def compiler_headers() -> list[str]:
    """The build's compiler knows where its libraries' headers are, and clang-tidy does not."""
    prefix = ROOT / ".toolchain/build"
    sysroot, libgcc = (
        subprocess.check_output([prefix / "bin/g++", question], text=True).strip()
        for question in ("-print-sysroot", "-print-libgcc-file-name")
    )
    return [
        f"--sysroot={sysroot}",
        f"--gcc-install-dir={Path(libgcc).parent}",
        f"-isystem{prefix}/include",
    ]


def precompile(flags: list[str], output: Path) -> None:
    """Reading the libraries' headers is most of the time that a file would take."""
    command = ["clang++-22", *flags, "-fpch-instantiate-templates", "-xc++-header"]
    command += ["-DNDEBUG", "-DSIMDJSON_THREADS_ENABLED=1"]
    subprocess.run([*command, ROOT / "tests/sanitizers/precompiled.h", "-o", output], check=True)


def unchecked(files: list[Path]) -> dict[Path, Path]:
    """The files that have not passed as they now are, each with the stamp that would say so."""
    shared = [ROOT / ".clang-tidy", ROOT / "environment.yml", ROOT / "tests/environment.yml"]
    for pattern in ("sidecar/**/*.h", "tests/**/*.h", "proto/**/*.proto"):
        shared += sorted(ROOT.glob(pattern))
    context = b"".join(path.read_bytes() for path in shared)
    stamps = {f: PASSED / hashlib.sha256(context + f.read_bytes()).hexdigest() for f in files}
    return {file: stamp for file, stamp in stamps.items() if not stamp.exists()}


def count_failures(stamps: dict[Path, Path], standard: str) -> int:
    # A precompiled header serves only the files that agree with it on these.
    flags = [*compiler_headers(), standard, "-O0", "-fPIE", "-pthread"]
    scratch = tempfile.TemporaryDirectory(prefix="graphsink-tidy-")
    precompiled = Path(scratch.name, "libraries.pch")
    arguments = [f"--extra-arg={flag}" for flag in [*flags, "-include-pch", precompiled]]

    def check(file: Path) -> bool:
        command = ["clang-tidy", "--quiet", "-p", str(BUILD), *arguments, str(file)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode == 0:
            stamps[file].touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    PASSED.mkdir(exist_ok=True)
    with scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        precompile(flags, precompiled)
        return list(pool.map(check, stamps)).count(False)


def main() -> int:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    standard = next(word for word in commands[0]["command"].split() if word.startswith("-std="))
    compiled = {Path(command["file"]) for command in commands}
    files = [Path(name).resolve() for name in sys.argv[1:]]
    files = files or sorted(file for file in compiled if BUILD not in file.parents)
    stamps = unchecked(files)
    failed = count_failures(stamps, standard) if stamps else 0
    print(f"clang-tidy: {len(files)} files checked, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
