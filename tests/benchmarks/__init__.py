"""Measures graphsink against baselines on a real Kafka. Run it with `./dev bench`."""
