// Package cache is the request cache: shards' answers to searches, kept in the node's
// memory.Cache for as long as the readers that gave them. So a refresh drops them,
// and none is ever out of date.
package cache

import (
	"sync/atomic"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// leastEntries bounds the size of an answer, so that one cannot push out all others.
const leastEntries = 4

// Key is all that an answer depends on beside its reader.
type Key struct {
	Request [32]byte // a hash
	Index   any      // identifies a version of the mapping and settings
}

// Stats are the figures of one copy of a shard.
type Stats struct {
	Bytes     int64 `json:"memory_size_in_bytes"`
	Evictions int64 `json:"evictions"`
	Hits      int64 `json:"hit_count"`
	Misses    int64 `json:"miss_count"`
}

// Shard is the cached answers of one copy of a shard. It is safe for concurrent use,
// and needs no closing, because it empties as the copy's readers are released.
type Shard struct {
	budget       *memory.Budget
	entries      memory.Group
	hits, misses atomic.Int64
}

// New returns an empty Shard.
func New(budget *memory.Budget) *Shard { return &Shard{budget: budget} }

// Get returns an answer, which must not be changed, or nil.
func (s *Shard) Get(r *search.Reader, key Key) []byte {
	answer, found := s.budget.Cache.Get(r, key).([]byte)
	if found {
		s.hits.Add(1)
	}
	return answer
}

// Miss counts an answer that was not cached, and reports whether one that takes so many
// bytes before it is encoded is worth encoding for Put.
func (s *Shard) Miss(decodedBytes int) bool {
	const shrinkage = 8 // encoding makes an answer about four times smaller
	s.misses.Add(1)
	return int64(decodedBytes/shrinkage) <= s.budget.RequestCache.Limit()/leastEntries
}

// Put takes over an answer. The caller must hold the reader.
func (s *Shard) Put(r *search.Reader, key Key, answer []byte) {
	const overhead = 384 // of an entry, its key, and its places in lists and maps
	pool, size := &s.budget.RequestCache, int64(cap(answer))+overhead
	if size <= pool.Limit()/leastEntries {
		s.budget.Cache.Add(r, memory.Entry{Key: key, Value: answer, Bytes: size, Pool: pool, Group: &s.entries})
	}
}

// Clear drops all answers.
func (s *Shard) Clear() { s.budget.Cache.Clear(&s.entries) }

// Stats returns the figures.
func (s *Shard) Stats() Stats {
	size, evictions := s.budget.Cache.Stats(&s.entries)
	return Stats{Bytes: size, Evictions: evictions, Hits: s.hits.Load(), Misses: s.misses.Load()}
}
