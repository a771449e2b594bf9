"""Breaks real processes and checks that nothing is lost. Run it with `./dev chaos`."""
