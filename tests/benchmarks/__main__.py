"""`./dev bench`."""

import contextlib
import signal
import sys

from confluent_kafka import KafkaException

from benchmarks.options import parse_options
from benchmarks.programs import BenchmarkError
from benchmarks.suite import Suite
from harness.kafka import Kafka
from harness.maven import MavenError
from harness.server import ServerError


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that children are ended too.
    try:
        with contextlib.ExitStack() as stack:
            Suite(options, options.brokers or stack.enter_context(Kafka()).brokers).run()
    except (BenchmarkError, ServerError, KafkaException, MavenError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
