"""`python -m graphsink` serves an in-memory graph at $GRAPHSINK_STORE."""

import sys

from graphsink import CannotListen, Graph, serve

try:
    serve(Graph(), name="memory-python")
except (CannotListen, ValueError) as error:
    sys.exit(f"graphsink: {error}")
