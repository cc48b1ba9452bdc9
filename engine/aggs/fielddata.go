package aggs

import (
	"sync"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// tableKey names a table that is computed from a whole field, and cached with its reader.
type tableKey struct{ field, kind string }

// kept returns a table of the Run's reader. Requests that want it at once share one build.
func kept[T any](r *Run, key tableKey, bytes int, build func() T) T {
	budget := r.options.Memory.Pool.Budget()
	table := budget.Cache.Add(r.reader, memory.Entry{Key: key, Value: sync.OnceValue(build), Bytes: int64(bytes), Pool: &budget.Fielddata})
	return table.(func() T)()
}

// DropTables forgets the tables that are cached with a reader for some fields.
func DropTables(budget *memory.Budget, r *search.Reader, ofField func(name string) bool) {
	budget.Cache.Visit(r, func(e memory.Entry) (keep bool) {
		key, isTable := e.Key.(tableKey)
		return !isTable || !ofField(key.field)
	})
}

// FieldBytes returns the size of the tables that are cached with a reader for each field.
func FieldBytes(budget *memory.Budget, r *search.Reader) map[string]int64 {
	sizes := map[string]int64{}
	budget.Cache.Visit(r, func(e memory.Entry) (keep bool) {
		if key, isTable := e.Key.(tableKey); isTable && e.Bytes > 0 {
			sizes[key.field] += e.Bytes
		}
		return true
	})
	return sizes
}
