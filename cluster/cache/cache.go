// Package cache keeps shards' answers to searches, for as long as the readers
// that gave them. So a refresh drops them, and none is ever out of date.
package cache

import (
	"container/list"
	"sync"

	"github.com/taut-search/taut/engine/search"
)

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

// Cache holds a node's answers, and drops the least recently used to stay within a limit.
type Cache struct {
	limit int64

	mu     sync.Mutex // also guards every Part, shelf and entry
	bytes  int64
	recent list.List // of *entry, from the newest
}

// New returns a Cache of so many bytes.
func New(limit int64) *Cache { return &Cache{limit: limit} }

// Part is one copy's share of a Cache.
type Part struct {
	cache   *Cache
	stats   Stats
	shelves map[*search.Reader]shelf
}

// shelf is the entries of one reader.
type shelf map[Key]*list.Element

type entry struct {
	part   *Part
	shelf  shelf
	key    Key
	answer []byte
}

func (e *entry) size() int64 {
	const overhead = 256 // of the entry, and its places in the list and on the shelf
	return int64(cap(e.answer)) + overhead
}

// NewPart returns an empty Part. It needs no closing, as its readers' ends empty it.
func (c *Cache) NewPart() *Part { return &Part{cache: c, shelves: map[*search.Reader]shelf{}} }

// Get returns an answer, which must not be changed, or nil.
func (p *Part) Get(r *search.Reader, key Key) []byte {
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	found := p.shelves[r][key]
	if found == nil {
		return nil
	}
	p.stats.Hits++
	p.cache.recent.MoveToFront(found)
	return found.Value.(*entry).answer
}

// Put counts a miss, and takes over its answer. The caller must hold the reader.
func (p *Part) Put(r *search.Reader, key Key, answer []byte) {
	c := p.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	p.stats.Misses++
	if p.shelves[r] == nil {
		p.shelves[r] = shelf{}
		r.AfterRelease(func() { p.forget(r) })
	}
	e := &entry{part: p, shelf: p.shelves[r], key: key, answer: answer}
	const leastEntries = 4 // so that one answer cannot push out all others
	if e.shelf[key] != nil || e.size() > c.limit/leastEntries {
		return
	}
	for c.bytes+e.size() > c.limit {
		c.remove(c.recent.Back()).part.stats.Evictions++
	}
	e.shelf[key] = c.recent.PushFront(e)
	c.bytes, p.stats.Bytes = c.bytes+e.size(), p.stats.Bytes+e.size()
}

func (c *Cache) remove(element *list.Element) *entry {
	e := c.recent.Remove(element).(*entry)
	delete(e.shelf, e.key)
	c.bytes, e.part.stats.Bytes = c.bytes-e.size(), e.part.stats.Bytes-e.size()
	return e
}

func (p *Part) forget(r *search.Reader) {
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	for _, element := range p.shelves[r] {
		p.cache.remove(element)
	}
	delete(p.shelves, r)
}

// Clear drops all of the Part's answers.
func (p *Part) Clear() {
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	for _, s := range p.shelves {
		for _, element := range s {
			p.cache.remove(element)
		}
	}
}

// Stats returns the Part's figures.
func (p *Part) Stats() Stats {
	p.cache.mu.Lock()
	defer p.cache.mu.Unlock()
	return p.stats
}
