"""The programs that the benchmark runs."""

import subprocess
from pathlib import Path

from harness.paths import BUILD

GRAPHSINK = BUILD / "bin/graphsink"
GRAPH_DIGEST = BUILD / "bench/graph-digest"
LOAD_WORKLOAD = BUILD / "bench/load-workload"
NULL_STORE = BUILD / "bench/null-store"
READ_LOOP = BUILD / "bench/read-loop"


class BenchmarkError(RuntimeError):
    pass


def built(program: Path) -> str:
    if not program.exists():
        raise BenchmarkError(f"{program} is missing. Run ./dev build.")
    return str(program)


def run(program: Path, *arguments: str) -> str:
    """Runs a program to its end and returns what it printed."""
    result = subprocess.run([built(program), *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{program.name} failed:\n{result.stderr}")
    return result.stdout.strip()
