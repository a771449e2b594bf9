// Command publish-items plays a discovery agent, for the example. It reads items in protobuf's JSON
// form, one a line, and publishes them as protobuf to the stream ITEMS, which it creates. It says
// when they are published, and when the consumer "graphsink" has acknowledged them all.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"graphsink.example/graphsink.git/bridges/nats/internal/items"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("Usage: publish-items URL FILE")
	}
	if err := publishFile(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal("publish-items: ", err)
	}
}

func publishFile(ctx context.Context, url, path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	conn, err := nats.Connect(url)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	if _, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "ITEMS", Subjects: []string{"items.>"}}); err != nil {
		return err
	}
	for i, line := range bytes.Split(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := publish(ctx, js, line); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	fmt.Println("published")
	return awaitAcknowledgements(ctx, js)
}

func awaitAcknowledgements(ctx context.Context, js jetstream.JetStream) error {
	for ; ; time.Sleep(100 * time.Millisecond) {
		consumer, err := js.Consumer(ctx, "ITEMS", "graphsink")
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if info := consumer.CachedInfo(); info.NumPending == 0 && info.NumAckPending == 0 {
			fmt.Println("acknowledged")
			return nil
		}
	}
}

func publish(ctx context.Context, js jetstream.JetStream, line []byte) error {
	var item items.Item
	if err := protojson.Unmarshal(line, &item); err != nil {
		return err
	}
	message, err := proto.Marshal(&item)
	if err == nil {
		_, err = js.Publish(ctx, "items.found", message)
	}
	return err
}
