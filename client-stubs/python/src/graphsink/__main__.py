"""`python -m graphsink` serves an in-memory graph at $GRAPHSINK_STORE."""

import sys

from graphsink import CannotListen, Graph, serve

try:
    # A Graph takes its own lock, so the next batch can be received while one is applied.
    serve(Graph(), name="memory-python", max_concurrent_calls=2)
except (CannotListen, ValueError) as error:
    sys.exit(f"graphsink: {error}")
