"""The test store as a program, serving at GRAPHSINK_STORE until SIGTERM."""

import argparse
import json
import os
import signal
import sys
from pathlib import Path

from integration.support.store import Store

COMMAND = [sys.executable, "-m", "integration.support.store_process"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--switches", type=json.loads, default={}, help="Store's fields, as JSON")
    parser.add_argument("--dump", type=Path, help="where to export the graph on SIGTERM")
    arguments = parser.parse_args()
    # gRPC's threads inherit the mask, so the signal waits for sigwait.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    store = Store(os.environ["GRAPHSINK_STORE"], **arguments.switches)
    store.start()
    signal.sigwait({signal.SIGTERM})
    store.stop()
    if arguments.dump:
        arguments.dump.write_text("\n".join(store.graph().values()))


if __name__ == "__main__":
    main()
