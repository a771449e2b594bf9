// Package latency records how long after its publication each delta was applied.
package latency

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

// Log is safe for concurrent use.
type Log struct {
	mu           sync.Mutex
	microseconds []int64
}

// Record takes a node whose version is its publish time. The node "last" prints the log.
func (l *Log) Record(id string, version int64) {
	now := time.Now().UnixMicro()
	l.mu.Lock()
	defer l.mu.Unlock()
	if id == "last" {
		fmt.Fprintln(os.Stderr, "latencies_us:", strings.Trim(fmt.Sprint(l.microseconds), "[]"))
		return
	}
	l.microseconds = append(l.microseconds, now-version)
}
