package group

import (
	"sync"

	"github.com/taut-search/taut/engine/aggs/sketch"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// cacheKey names a table that is computed from a whole field, and cached with its reader.
type cacheKey struct{ field, kind string }

// cached returns a table of a reader. Requests that want it at once share one build.
func cached[T any](budget *memory.Budget, r *search.Reader, key cacheKey, bytes int, build func() T) T {
	table := budget.Cache.Add(r, memory.Entry{Key: key, Value: sync.OnceValue(build), Bytes: int64(bytes), Pool: &budget.Fielddata})
	return table.(func() T)()
}

// Hashes returns sketch.HashTerm of each term, by ordinal. They are cached with the reader that the Ordinals are of.
func (o *Ordinals) Hashes(budget *memory.Budget, r *search.Reader) []uint64 {
	build := func() []uint64 { return Tabulate(o, sketch.HashTerm) }
	return cached(budget, r, cacheKey{o.field, "hashes"}, memory.SizeOf[uint64](o.count), build)
}

// DropTables forgets the tables that are cached with a reader for some fields.
func DropTables(budget *memory.Budget, r *search.Reader, ofField func(name string) bool) {
	budget.Cache.Visit(r, func(e memory.Entry) (keep bool) {
		key, isTable := e.Key.(cacheKey)
		return !isTable || !ofField(key.field)
	})
}

// FieldBytes returns the size of the tables that are cached with a reader for each field.
func FieldBytes(budget *memory.Budget, r *search.Reader) map[string]int64 {
	sizes := map[string]int64{}
	budget.Cache.Visit(r, func(e memory.Entry) (keep bool) {
		if key, isTable := e.Key.(cacheKey); isTable && e.Bytes > 0 {
			sizes[key.field] += e.Bytes
		}
		return true
	})
	return sizes
}
