package search

import (
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/memory"
)

// FilterCache keeps the matches of one shard's costly filters, once they are seen to repeat. It is safe
// for concurrent use, and needs no closing.
//
// A filter's matches are kept for each segment, and as long as that lives. They include deleted and hidden
// documents, so every reader can share them. A join depends on all live documents, and is kept with its reader.
// A query is known by its structure (see filter_key.go), in which dates are numbers and no function can stand.
type FilterCache struct {
	budget              *memory.Budget
	entries             memory.Group
	hits, misses, added atomic.Int64

	mu     sync.Mutex
	recent []uint64 // the starts of the keys that were missed last, as a ring
	next   int
}

const (
	// recentFilters is how many misses are remembered.
	recentFilters = 256
	// A filter is cached once it has been used so often. One that reads all its terms, or runs a join, before
	// it gives its first match costs little more to cache. Others often run on only a few documents.
	eagerUses, lazyUses = 2, 5
	// manyClauses is how many make a bool costly, whatever they are.
	manyClauses = 16
	// leastFilters bounds the size of a filter's matches, so that one cannot push out all others.
	leastFilters = 4
	// entryOverhead is the memory of an entry, its key, and its places in lists and maps.
	entryOverhead = 384
)

// NewFilterCache returns an empty FilterCache.
func NewFilterCache(budget *memory.Budget) *FilterCache { return &FilterCache{budget: budget} }

// FilterCacheStats count entries, of which a filter has one for each segment.
type FilterCacheStats struct{ Bytes, Hits, Misses, Held, Added int64 }

// Stats returns the figures.
func (c *FilterCache) Stats() FilterCacheStats {
	bytes, _ := c.budget.Cache.Stats(&c.entries)
	held := c.budget.Cache.Len(&c.entries)
	return FilterCacheStats{Bytes: bytes, Hits: c.hits.Load(), Misses: c.misses.Load(), Held: int64(held), Added: c.added.Load()}
}

// Clear drops all entries.
func (c *FilterCache) Clear() { c.budget.Cache.Clear(&c.entries) }

// use notes a miss, and returns how many of the recent ones had the same key.
func (c *FilterCache) use(key filterKey) (uses int) {
	start := binary.LittleEndian.Uint64(key[:])
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.recent) < recentFilters {
		c.recent = append(c.recent, 0)
	}
	c.recent[c.next], c.next = start, (c.next+1)%recentFilters
	for _, other := range c.recent {
		uses += oneIf(other == start)
	}
	return uses
}

func (c *FilterCache) get(owner memory.Reader, key filterKey) any {
	found := c.budget.Cache.Get(owner, key)
	if found == nil {
		c.misses.Add(1)
	} else {
		c.hits.Add(1)
	}
	return found
}

func (c *FilterCache) fits(bytes int) bool {
	return int64(bytes) <= c.budget.QueryCache.Limit()/leastFilters
}

func (c *FilterCache) put(owner memory.Reader, key, value any, bytes int) {
	c.added.Add(1)
	c.budget.Cache.Add(owner, memory.Entry{
		Key: key, Value: value, Bytes: int64(bytes + entryOverhead), Pool: &c.budget.QueryCache, Group: &c.entries,
	})
}

// usesCache reports whether a query that is cached after so many uses should be looked up.
func (b *binder) usesCache(uses int) bool {
	return b.cache != nil && (!b.scoring || b.paging && uses == eagerUses) &&
		b.reader.docs >= blockDocs && b.cache.fits(b.reader.docs/8)
}

// admits notes a miss, and reports whether the query should now be cached.
func (b *binder) admits(key filterKey, uses int) bool {
	return b.paging && uses == eagerUses || b.cache.use(key) >= uses
}

// bindCached binds a costly query through the cache, if that has it or should now take it. The query
// must judge each segment by itself. If it is cached after eagerUses, it must score all matches alike.
func (b *binder) bindCached(q Query, boost float32, uses int) (_ plan, ok bool) {
	key, ok := keyOf(q)
	if !ok {
		return nil, false
	}
	f := make(cachedFilter, len(b.reader.Leaves))
	var missing []int
	for i, leaf := range b.reader.Leaves {
		f[i], _ = b.cache.get(leaf.Segment, key).(*cachedMatches)
		if f[i] == nil {
			missing = append(missing, i)
		}
	}
	if len(missing) == len(f) && !b.admits(key, uses) {
		return nil, false
	}
	if len(missing) > 0 {
		b.fillCache(q, key, f, missing)
	}
	if f.cost() == 0 {
		return nil, true
	}
	return constant(q, f, boost), true
}

// fillCache runs a query on the leaves that lack its matches.
func (b *binder) fillCache(q Query, key filterKey, f cachedFilter, missing []int) {
	part := &binder{reader: new(Reader), control: b.control, terms: b.terms}
	for _, i := range missing {
		leaf := b.reader.Leaves[i]
		part.reader.Leaves = append(part.reader.Leaves, Leaf{Segment: leaf.Segment, Base: leaf.Base})
		part.reader.docs += leaf.Segment.DocCount()
	}
	matches := part.bindFilter(q)
	part.eachLeaf(func(leaf *openLeaf) {
		found := newCachedMatches(part.matchesOf(matches, leaf))
		f[missing[leaf.index]] = found
		if !b.control.stopped() { // otherwise some are lacking
			b.cache.put(leaf.Segment, key, found, found.bytes())
		}
	})
}

// matchesOf returns a leaf's matches of a filter, which may be nil.
func (b *binder) matchesOf(f filter, leaf *openLeaf) []Bits {
	blocks := make([]Bits, leaf.Segment.BlockCount())
	if f == nil {
		return blocks
	}
	for block, matches := range blocksOf(f.matcher(leaf)) {
		if b.control.stopped() {
			break
		}
		blocks[block] = *matches
	}
	return blocks
}

// cachedMatches is a filter's matches in one segment: as a roaring bitmap if they are few, and else as plain words.
type cachedMatches struct {
	docs   int
	sparse *roaring.Bitmap
	dense  []Bits
}

func newCachedMatches(blocks []Bits) *cachedMatches {
	const sparsePerBlock = 64 // so many are read from a bitmap about as fast as a block is used
	m := &cachedMatches{docs: leafSets{blocks}.cost(), dense: blocks}
	if m.docs <= sparsePerBlock*len(blocks) {
		m.sparse, m.dense = roaring.FromDense(wordsOf(blocks), true), nil
	}
	return m
}

func (m *cachedMatches) bytes() int {
	if m.sparse != nil {
		return int(m.sparse.GetSizeInBytes())
	}
	return memory.SizeOf[Bits](len(m.dense))
}

// cachedFilter has an element for each leaf.
type cachedFilter []*cachedMatches

func (f cachedFilter) cost() (docs int) {
	for _, m := range f {
		docs += m.docs
	}
	return docs
}

func (f cachedFilter) matcher(leaf *openLeaf) matcher {
	switch m := f[leaf.index]; {
	case m.docs == 0:
		return nil
	case m.sparse != nil:
		return &bitmapMatcher{bitmap: m.sparse, docs: m.sparse.Iterator()}
	default:
		return gatheredMatcher(m.dense)
	}
}

type bitmapMatcher struct {
	bitmap *roaring.Bitmap
	docs   roaring.IntPeekable
	passed int // the blocks before this one are behind docs
}

func (m *bitmapMatcher) next(block int) int {
	if block < m.passed {
		m.docs = m.bitmap.Iterator()
	}
	m.passed = block
	m.docs.AdvanceIfNeeded(firstDoc(block))
	if !m.docs.HasNext() {
		return noBlock
	}
	return int(m.docs.PeekNext() >> blockShift)
}

func (m *bitmapMatcher) add(block int, set *Bits) {
	m.next(block)
	m.passed = block + 1
	for m.docs.HasNext() && m.docs.PeekNext() < firstDoc(block+1) {
		set.Set(m.docs.Next())
	}
}

func (m *bitmapMatcher) narrow(block int, set *Bits) {
	var matches Bits
	m.add(block, &matches)
	set.And(&matches)
}

// isCostly reports whether a pattern has more to do than to look a few terms up.
func isCostly(q TermPattern) bool {
	set, isSet := q.(TermSet)
	return !isSet || len(set.Terms) > separateLists
}

func (q Bool) isCostly() bool {
	return len(q.Must)+len(q.Should)+len(q.Filter)+len(q.MustNot) >= manyClauses
}
