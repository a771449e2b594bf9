// Command baseline is a sink inside a Go service, which reads a topic to its end into a graph.
package main

import (
	"context"
	"flag"
	"fmt"
	"gosink/latency"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

type sink struct {
	graph                      *graph
	latencies                  *latency.Log // Nil unless they are wanted.
	applied, stale, passedOver atomic.Int64
}

func main() {
	follow := flag.Bool("latency", false, "follow the topic, and record each delta's latency")
	flag.Parse()
	if flag.NArg() != 2 && flag.NArg() != 3 {
		log.Fatal("usage: go-baseline [--latency] BROKERS TOPIC [EXPORT_FILE]")
	}
	s := &sink{graph: newGraph()}
	if *follow {
		s.latencies = &latency.Log{}
	}
	if err := s.run(context.Background(), flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
	fmt.Fprintf(os.Stderr, "done: %d applied, %d stale, %d passed over\n", s.applied.Load(), s.stale.Load(), s.passedOver.Load())
	if flag.NArg() == 3 {
		if err := export(s.graph, flag.Arg(2)); err != nil {
			log.Fatal(err)
		}
	}
}

// run polls in one goroutine, and hands each partition's records to a goroutine of its own.
func (s *sink) run(ctx context.Context, brokers, topic string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers), kgo.ConsumeTopics(topic), kgo.DisableClientMetrics(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(25*time.Millisecond))
	if err != nil {
		return err
	}
	ends, err := kadm.NewClient(client).ListCommittedOffsets(ctx, topic)
	if err == nil {
		err = ends.Error()
	}
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	queues, unread := map[int32]chan []*kgo.Record{}, map[int32]bool{}
	for partition, end := range ends[topic] {
		queue := make(chan []*kgo.Record, 2)
		queues[partition] = queue
		workers.Go(func() { s.work(queue) })
		if end.Offset > 0 {
			unread[partition] = true
		}
	}
	if s.latencies != nil {
		fmt.Fprintln(os.Stderr, "ready")
	}
	for len(unread) > 0 || s.latencies != nil {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			if len(p.Records) == 0 {
				return
			}
			queues[p.Partition] <- p.Records
			if p.Records[len(p.Records)-1].Offset+1 >= ends[topic][p.Partition].Offset {
				delete(unread, p.Partition)
			}
		})
	}
	for _, queue := range queues {
		close(queue)
	}
	workers.Wait()
	return nil
}

func (s *sink) work(queue <-chan []*kgo.Record) {
	var applied, stale, passedOver int64
	for records := range queue {
		for _, record := range records {
			if len(record.Value) == 0 {
				passedOver++
				continue
			}
			d, err := readDelta(record.Key, record.Value)
			if err != nil {
				log.Fatalf("refused partition %d offset %d: %v", record.Partition, record.Offset, err)
			}
			if s.graph.apply(d) {
				applied++
			} else {
				stale++
			}
			if s.latencies != nil {
				s.latencies.Record(d.key.ID, d.state.Version)
			}
		}
	}
	s.applied.Add(applied)
	s.stale.Add(stale)
	s.passedOver.Add(passedOver)
}
