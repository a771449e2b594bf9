from importlib.resources import files
from pathlib import Path

import graphsink
from support import SDK


def test_the_installed_package_is_the_one_tested_and_is_typed():
    assert not Path(graphsink.__file__).is_relative_to(SDK)
    assert (files("graphsink") / "py.typed").is_file()
    assert (files("graphsink") / "v1/store_pb2.pyi").is_file()
