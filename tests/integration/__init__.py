"""The sidecar as its users meet it: real processes, sockets and Kafka."""
