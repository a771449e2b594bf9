"""Runs clang-tidy on the project's C++, or on the given files, one process for each core.

A file that passed is not checked again until it, a header or the settings change.
"""

import hashlib
import json
import os
import subprocess
import sys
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
    flags = [
        f"--sysroot={sysroot}",
        f"--gcc-install-dir={Path(libgcc).parent}",
        f"-isystem{prefix}/include",
    ]
    return [f"--extra-arg={flag}" for flag in flags]


def main() -> int:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compiled = {Path(command["file"]) for command in commands}
    files = [Path(name).resolve() for name in sys.argv[1:]]
    files = files or sorted(file for file in compiled if BUILD not in file.parents)

    shared = [ROOT / ".clang-tidy", ROOT / "environment.yml", ROOT / "tests/environment.yml"]
    for pattern in ("sidecar/**/*.h", "tests/**/*.h", "proto/**/*.proto"):
        shared += sorted(ROOT.glob(pattern))
    context = b"".join(path.read_bytes() for path in shared)
    flags = compiler_headers()
    PASSED.mkdir(exist_ok=True)

    def check(file: Path) -> bool:
        stamp = PASSED / hashlib.sha256(context + file.read_bytes()).hexdigest()
        if stamp.exists():
            return True
        command = ["clang-tidy", "--quiet", "-p", str(BUILD), *flags, str(file)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(check, files)).count(False)
    print(f"clang-tidy: {len(files)} files checked, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
