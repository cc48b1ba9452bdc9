package memory

import (
	"container/list"
	"sync"
)

// Reader is a view of a shard, or one of its segments, that cached values are computed from.
type Reader interface {
	// AfterRelease has a function called once the last user has released the reader.
	AfterRelease(func())
}

// Cache keeps values for as long as the reader that they were computed from, so none
// is ever out of date. The least recently used go sooner: when their pool is full, and
// when a request needs the room within the Budget's total.
//
// One mutex guards the Cache and all its Groups. It is never held while a value is
// computed, and no other lock is taken under it but a reader's. A pool holds the
// bytes of its entries. An evicted value stays valid for those who already have it.
type Cache struct {
	mu      sync.Mutex
	readers map[Reader]map[any]*cached
	recent  list.List // of *cached, from the most recently used
	byPool  map[*Pool]*list.List
}

// Entry is a value to be cached.
type Entry struct {
	Key   any // comparable, and of a type that is private to its user
	Value any
	Bytes int64
	Pool  *Pool
	Group *Group // may be nil
}

type cached struct {
	Entry
	reader        Reader
	inAll, inPool *list.Element
}

// Group is some entries, of any readers, that are counted and dropped together. The zero value is empty.
type Group struct {
	entries          map[*cached]struct{}
	bytes, evictions int64
}

// Get returns the value of a key, or nil.
func (c *Cache) Get(r Reader, key any) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.readers[r][key]
	if e == nil {
		return nil
	}
	c.touch(e)
	return e.Value
}

// Add caches an entry unless its key has a value already, and returns the key's value.
// The newest entry of a pool stays even if it alone passes the limit. The caller must hold the reader.
func (c *Cache) Add(r Reader, entry Entry) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.readers[r][entry.Key]; e != nil {
		c.touch(e)
		return e.Value
	}
	c.insert(&cached{Entry: entry, reader: r})
	for order := c.byPool[entry.Pool]; entry.Pool.Used() > entry.Pool.Limit() && order.Len() > 1; {
		c.evictEntry(order.Back().Value.(*cached))
	}
	return entry.Value
}

func (c *Cache) touch(e *cached) {
	c.recent.MoveToFront(e.inAll)
	c.byPool[e.Pool].MoveToFront(e.inPool)
}

func (c *Cache) insert(e *cached) {
	if c.readers == nil {
		c.readers, c.byPool = map[Reader]map[any]*cached{}, map[*Pool]*list.List{}
	}
	if r := e.reader; c.readers[r] == nil {
		c.readers[r] = map[any]*cached{}
		r.AfterRelease(func() { c.forget(r) })
	}
	if c.byPool[e.Pool] == nil {
		c.byPool[e.Pool] = list.New()
	}
	c.readers[e.reader][e.Key] = e
	e.inAll = c.recent.PushFront(e)
	e.inPool = c.byPool[e.Pool].PushFront(e)
	e.Pool.used.Add(e.Bytes)
	if g := e.Group; g != nil {
		if g.entries == nil {
			g.entries = map[*cached]struct{}{}
		}
		g.entries[e] = struct{}{}
		g.bytes += e.Bytes
	}
}

func (c *Cache) remove(e *cached) {
	delete(c.readers[e.reader], e.Key)
	c.recent.Remove(e.inAll)
	c.byPool[e.Pool].Remove(e.inPool)
	e.Pool.used.Add(-e.Bytes)
	if g := e.Group; g != nil {
		delete(g.entries, e)
		g.bytes -= e.Bytes
	}
}

func (c *Cache) evictEntry(e *cached) {
	c.remove(e)
	if e.Group != nil {
		e.Group.evictions++
	}
}

// evict drops the least recently used entries until so many bytes are free or none
// is left, and returns how many it has freed.
func (c *Cache) evict(bytes int64) (freed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for freed < bytes && c.recent.Len() > 0 {
		e := c.recent.Back().Value.(*cached)
		c.evictEntry(e)
		freed += e.Bytes
	}
	return freed
}

func (c *Cache) forget(r Reader) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.readers[r] {
		c.remove(e)
	}
	delete(c.readers, r)
}

// Visit shows each entry of a reader to a function, which must not use the Cache.
// Those for which it returns false are dropped.
func (c *Cache) Visit(r Reader, keep func(Entry) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.readers[r] {
		if !keep(e.Entry) {
			c.remove(e)
		}
	}
}

// Drop drops the entry of a key, if there is one.
func (c *Cache) Drop(r Reader, key any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.readers[r][key]; e != nil {
		c.remove(e)
	}
}

// Clear drops the entries of a group.
func (c *Cache) Clear(g *Group) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for e := range g.entries {
		c.remove(e)
	}
}

// Stats returns the size of a group's entries, and how many were ever evicted.
func (c *Cache) Stats(g *Group) (bytes, evictions int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return g.bytes, g.evictions
}

// Len returns the number of a group's entries.
func (c *Cache) Len(g *Group) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(g.entries)
}
