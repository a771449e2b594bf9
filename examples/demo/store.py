"""The demo's store. Change `apply`, and run ./dev demo again."""

import graphsink


class Store(graphsink.Graph):
    def apply(self, batch: graphsink.Batch) -> list[int]:
        for row in batch:
            # A row is a Node, Edge, NodeTombstone or EdgeTombstone. Write it anywhere you like.
            print(f"{type(row).__name__:13} {row.id} v{row.version}", flush=True)
        # The SDK's graph keeps each element's newest version, and answers queries.
        return super().apply(batch)


graphsink.serve(Store(), name="demo")
