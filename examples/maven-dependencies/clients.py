"""Stands in for many builds, which all POST their dependencies at once: HOST:PORT FILE..."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path

CLIENTS = 16
COPIES = 8
ATTEMPTS = 30


def post(address: str, file: Path) -> None:
    for _ in range(ATTEMPTS):
        with closing(HTTPConnection(address, timeout=120)) as connection:
            headers = {"Content-Type": "application/json"}
            connection.request("POST", "/v1/records", file.read_bytes(), headers)
            response = connection.getresponse()
            answer = response.read().decode()
        if response.status == HTTPStatus.OK:
            return
        if response.status not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
            break
        # The queue is full or the store is away, and a repeat does no harm.
        time.sleep(1)
    sys.exit(f"{file}: {response.status} {answer.strip()}")


def main(address: str, *names: str) -> None:
    files = [Path(name) for name in names] * COPIES
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(lambda file: post(address, file), files))
    print(f"{CLIENTS} clients posted {len(files)} sub-graphs")


if __name__ == "__main__":
    main(*sys.argv[1:])
