module graphsink.example/graphsink.git/bridges/nats

go 1.27.0

require (
	github.com/nats-io/nats.go v1.56.0
	github.com/nats-io/nkeys v1.0.0
	google.golang.org/grpc v1.86.0
	google.golang.org/protobuf v1.36.12
	graphsink.example/graphsink.git/client-stubs/go v0.0.0
)

require (
	github.com/klauspost/compress v1.20.0 // indirect
	github.com/nats-io/nuid v1.0.1 // indirect
	golang.org/x/crypto v0.57.0 // indirect
	golang.org/x/net v0.60.0 // indirect
	golang.org/x/sys v0.48.0 // indirect
	golang.org/x/text v0.42.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260921155816-b14227669459 // indirect
)

replace graphsink.example/graphsink.git/client-stubs/go => ../../client-stubs/go
