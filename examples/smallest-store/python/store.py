import graphsink


class Printer:
    def apply(self, batch: graphsink.Batch) -> None:
        for row in batch:
            print(row)


graphsink.serve(Printer())
