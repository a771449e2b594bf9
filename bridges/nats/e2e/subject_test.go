package e2e

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"graphsink.example/graphsink.git/client-stubs/go/delta"
	"graphsink.example/graphsink.git/client-stubs/go/graphsink"
)

func TestAPlainSubjectOutlastsAnAbsentSidecarAndBadMessages(t *testing.T) {
	r := withStream(t)
	bridge := r.bridge("--subject", "p.>").await("cannot replay")
	r.publish("p.a", nodes(0, 10)...)
	r.publish("p.bad", "{")
	r.publish("p.a", nodes(10, 20)...)
	bridge.await("waiting for the sidecar")
	var cured atomic.Bool
	r.sidecar(failOn("4", errors.New("not that one"), &cured))
	r.awaitNodes(19)
	bridge.await("refused, and lost").await("subject=p.bad").await("kept in memory")
	cured.Store(true)
	r.awaitNodes(20)

	r.publish("p.a", nodes(20, 2000)...)
	equal(t, bridge.stop(syscall.SIGTERM), 0)
	equal(t, r.countNodes(), 2000)
}

func TestAConsumerThatFailsOnEverythingLosesNothing(t *testing.T) {
	r := withStream(t)
	var cured atomic.Bool
	r.sidecar(nil, "--consumer", r.serve(graphsink.StartConsumer(graphsink.Consumer{
		OnRecord: func(_ context.Context, record graphsink.Record) (graphsink.Result, error) {
			if !cured.Load() {
				return graphsink.Result{}, errors.New("its database is away")
			}
			return graphsink.Produce(delta.Node{ID: string(record.Value)}), nil
		},
	}, graphsink.WithAddress(":0"), quiet)))
	bridge := r.bridge("--subject", "p", "--batch-size", "10").await("cannot replay")
	r.publish("p", nodes(0, 1100)...)
	eventually(t, func() bool { return strings.Count(bridge.log(), "kept in memory") == 1010 })
	cured.Store(true)
	r.awaitNodes(1100)
}

func TestMessagesThatAreSlowToFailKeepNoOtherOut(t *testing.T) {
	r := withStream(t)
	r.sidecar(nil, "--consumer", r.serve(graphsink.StartConsumer(graphsink.Consumer{
		OnRecord: func(_ context.Context, record graphsink.Record) (graphsink.Result, error) {
			if strings.Contains(string(record.Value), "good") {
				return graphsink.Produce(delta.Node{ID: "good"}), nil
			}
			time.Sleep(100 * time.Millisecond)
			return graphsink.Result{}, errors.New("not that one")
		},
	}, graphsink.WithAddress(":0"), quiet)))
	r.bridge("--subject", "p", "--batch-size", "2").await("cannot replay")
	// Trying them all takes longer than each is put off for.
	r.publish("p", append(nodes(0, 50), node("good"))...)
	r.awaitNodes(1)
}

func TestASlowConsumerSaysHowMuchItLost(t *testing.T) {
	r := withStream(t)
	bridge := r.bridge("--subject", "p", "--buffer-bytes", "1000").await("cannot replay")
	r.publish("p", node("first"))
	bridge.await("waiting for the sidecar")
	r.publish("p", nodes(0, 100)...)
	bridge.await("slow consumer")
	r.sidecar(nil)
	lastTotal := regexp.MustCompile(`(?s).*are lost total=(\d+)`)
	eventually(t, func() bool {
		lost := lastTotal.FindStringSubmatch(bridge.log())
		return lost != nil && r.countNodes()+must(strconv.Atoi(lost[1])) == 101
	})
}

func TestAStopSaysWhatWasNotDelivered(t *testing.T) {
	r := withStream(t)
	bridge := r.bridge("--subject", "p", "--batch-size", "2", "--stop-wait", "1s").await("cannot replay")
	r.publish("p", nodes(0, 5)...)
	equal(t, bridge.await("waiting for the sidecar").stop(syscall.SIGTERM), 1)
	bridge.await("5 lost")
}
