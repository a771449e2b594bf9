"""Times what has no baseline: commands, calls, queries, SDK access, start-up and idling.

Each is timed on a small and a large input, so that what grows with the graph shows.
"""

from benchmarks.interfaces.figure import Figure
from benchmarks.interfaces.sections import measure_interfaces

__all__ = ["Figure", "measure_interfaces"]
