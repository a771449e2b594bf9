package main

import (
	"hash/maphash"
	"sync"
)

// key identifies an edge. A node has only the ID.
type key struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

type state struct {
	Version    int64               `json:"version"`
	Deleted    bool                `json:"deleted"`
	Labels     []string            `json:"labels,omitzero"`
	Properties map[string]property `json:"properties"`
}

// graph holds the newest state of every element, and is safe for concurrent use.
type graph struct {
	nodes *shardedMap[string]
	edges *shardedMap[key]
}

var placeholder = &state{Version: -1}

func newGraph() *graph { return &graph{newShardedMap[string](), newShardedMap[key]()} }

// apply returns false if the delta is stale.
func (g *graph) apply(d delta) bool {
	if d.key.Type == "" {
		return g.nodes.keepNewer(d.key.ID, d.state)
	}
	g.nodes.keepNewer(d.key.From, placeholder)
	g.nodes.keepNewer(d.key.To, placeholder)
	return g.edges.keepNewer(d.key, d.state)
}

type shardedMap[K comparable] struct {
	seed   maphash.Seed
	shards [256]struct {
		sync.Mutex
		states map[K]*state
	}
}

func newShardedMap[K comparable]() *shardedMap[K] {
	m := &shardedMap[K]{seed: maphash.MakeSeed()}
	for i := range m.shards {
		m.shards[i].states = map[K]*state{}
	}
	return m
}

func (m *shardedMap[K]) keepNewer(key K, next *state) bool {
	shard := &m.shards[maphash.Comparable(m.seed, key)%uint64(len(m.shards))]
	shard.Lock()
	defer shard.Unlock()
	if old := shard.states[key]; old != nil && (next == placeholder || old.Version >= next.Version) {
		return false
	}
	shard.states[key] = next
	return true
}

// all is for when nothing is being applied.
func (m *shardedMap[K]) all(yield func(K, *state) bool) {
	for i := range m.shards {
		for key, state := range m.shards[i].states {
			if !yield(key, state) {
				return
			}
		}
	}
}
