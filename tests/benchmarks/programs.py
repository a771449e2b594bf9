"""The programs that the benchmark runs."""

import os
import subprocess
from pathlib import Path

from harness.paths import BUILD, ROOT

GRAPHSINK = Path(os.environ.get("GRAPHSINK_TEST_BINARY") or BUILD / "bin/graphsink").absolute()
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


def build_sdk(language: str) -> None:
    """Builds an SDK's in-memory store and its benchmark programs."""
    print(f"Building the {language} SDK's programs", flush=True)
    for task in ["build", "build-bench"]:
        run(ROOT / "client-stubs" / language / "tasks", task)


def build_store(name: str) -> None:
    print(f"Building the {name} store", flush=True)
    run(ROOT / "databases" / name / "tasks", "build")


def run(program: Path, *arguments: str) -> str:
    """Runs a program to its end and returns what it printed."""
    result = subprocess.run([built(program), *arguments], input="", capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{program} failed:\n{result.stdout}{result.stderr}")
    return result.stdout.strip()
