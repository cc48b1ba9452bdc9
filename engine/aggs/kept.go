package aggs

import (
	"container/list"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/search"
)

// tables are what aggregations compute from a whole field, and keep for the next
// request until their reader ends. The least recently used go sooner, so that all
// take at most half as much as the Budget.
type tables struct {
	mu     sync.Mutex
	bytes  int64
	recent list.List // of *keptTable, from the newest
}

type tableKey struct{ field, kind string }

type keptTable struct {
	tableKey
	shelf *shelf
	bytes int64
	value func() any
}

// shelf is the tables of one reader.
type shelf struct {
	owner atomic.Pointer[tables] // nil until there is one; its lock guards byKey
	byKey map[tableKey]*list.Element
}

type shelfKey struct{} // for search.Derived

func shelfOf(r *search.Reader) *shelf {
	return search.Derived(r, shelfKey{}, func() *shelf { return &shelf{byKey: map[tableKey]*list.Element{}} })
}

// kept returns a table of the Run's reader. Requests that want it at once share one build.
func kept[T any](r *Run, key tableKey, bytes int, build func() T) T {
	s, memory := shelfOf(r.reader), r.options.Memory
	if s.owner.CompareAndSwap(nil, &memory.budget.tables) {
		r.reader.AfterRelease(s.empty)
	}
	fresh := &keptTable{tableKey: key, shelf: s, bytes: int64(bytes), value: sync.OnceValue(func() any { return build() })}
	return s.owner.Load().find(fresh, memory.limit/2).value().(T)
}

// find returns the table with the same key and shelf, which is the given one if there was none.
func (t *tables) find(like *keptTable, limit int64) *keptTable {
	t.mu.Lock()
	defer t.mu.Unlock()
	if found := like.shelf.byKey[like.tableKey]; found != nil {
		t.recent.MoveToFront(found)
		return found.Value.(*keptTable)
	}
	like.shelf.byKey[like.tableKey] = t.recent.PushFront(like)
	for t.bytes += like.bytes; t.bytes > limit && t.recent.Len() > 1; {
		t.drop(t.recent.Back())
	}
	return like
}

func (t *tables) drop(e *list.Element) {
	old := t.recent.Remove(e).(*keptTable)
	t.bytes -= old.bytes
	delete(old.shelf.byKey, old.tableKey)
}

// each visits a shelf's tables under their lock.
func (s *shelf) each(visit func(*tables, *list.Element)) {
	if t := s.owner.Load(); t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, e := range s.byKey {
			visit(t, e)
		}
	}
}

func (s *shelf) empty() { s.each((*tables).drop) }

// DropTables forgets what aggregations keep with a reader for some fields.
func DropTables(r *search.Reader, ofField func(name string) bool) {
	shelfOf(r).each(func(t *tables, e *list.Element) {
		if ofField(e.Value.(*keptTable).field) {
			t.drop(e)
		}
	})
}

// FieldBytes returns the size of the tables that aggregations keep with a reader for each field.
func FieldBytes(r *search.Reader) map[string]int64 {
	sizes := map[string]int64{}
	shelfOf(r).each(func(_ *tables, e *list.Element) {
		if t := e.Value.(*keptTable); t.bytes > 0 {
			sizes[t.field] += t.bytes
		}
	})
	return sizes
}
