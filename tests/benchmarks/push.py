"""Times many clients that send small sub-graphs to Neo4j, through a sidecar and by themselves."""

import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import databases, programs
from benchmarks.measure import check_same_graph
from benchmarks.programs import BenchmarkError
from benchmarks.sides import java
from benchmarks.timing import running
from harness.database import DatabaseServer
from harness.ports import Port

SUB_GRAPHS = 10_000
OURS = "pushes into the Neo4j store"
BASELINE = "a transaction each"


def measure_push(
    sides: list[str], sub_graphs: int, database: DatabaseServer, runs: int
) -> dict[str, list[float]]:
    """Each side's seconds. They take turns."""
    seconds: dict[str, list[float]] = {side: [] for side in sides}
    graphs = {}
    for run in range(1, runs + 1):
        for side, times in seconds.items():
            with tempfile.TemporaryDirectory(prefix="graphsink-bench-") as name:
                folder = Path(name)
                databases.empty(database, folder)
                times.append(_run(side, sub_graphs, database, folder))
                if run == runs and len(sides) > 1:
                    databases.export(database, folder / "graph.jsonl")
                    graphs[side] = programs.run(programs.GRAPH_DIGEST, f"{folder}/graph.jsonl")
            print(f"  run {run} of {runs}: {side}, {times[-1]:.2f} s", flush=True)
    check_same_graph(graphs)
    return seconds


def _run(side: str, sub_graphs: int, database: DatabaseServer, folder: Path) -> float:
    with ExitStack() as stack:
        target = "neo4j"
        if side == OURS:
            port, address = Port(), f"unix:{folder}/sink.sock"
            stack.callback(port.close)
            flags = ["--push", "--http", port.address, "--listen", address]
            command = [str(programs.GRAPHSINK), "run", *flags, "--", programs.built(database.store)]
            log = stack.enter_context((folder / "sink.log").open("wb"))
            stack.enter_context(running(databases.in_environment(database, *command), log))
            programs.run(programs.GRAPHSINK, "wait", "--address", address)
            target = f"http://{port.address}/v1/records"
        clients = [*java("PushClients", "1g"), target, str(sub_graphs)]
        result = subprocess.run(
            databases.in_environment(database, *clients), capture_output=True, text=True
        )
    if result.returncode != 0:
        raise BenchmarkError(f"The clients failed:\n{result.stderr[-4000:]}")
    return float(result.stdout)
