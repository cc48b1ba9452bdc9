package mapping

import (
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// maxCachedKeys bounds the memory of a field with ever new keys.
const maxCachedKeys = 4096

// maxDocumentKeys bounds one document's keys, as each takes kilobytes until the next refresh.
const maxDocumentKeys = 10_000

// keys makes a field for each key of a flattened or rank_features field. Such
// a field exists in the engine, but takes no room in the mapping.
type keys struct {
	owner  *Field
	model  Field
	cache  sync.Map
	cached atomic.Int32

	reserved         map[string]bool // see isReserved
	reservedPrefixes []string
}

func (k *keys) field(key string) *Field {
	if f, ok := k.cache.Load(key); ok {
		return f.(*Field)
	}
	f := k.model
	f.Name, f.nested = k.owner.Name+"."+key, k.owner.nested
	f.engine.Name = f.Name
	if k.cached.Load() < maxCachedKeys {
		k.cached.Add(1)
		k.cache.Store(f.Name[len(k.owner.Name)+1:], &f)
	}
	return &f
}

// add writes a value under a key.
func (k *keys) add(w *writer, key string, value parse.Scalar) error {
	f, root := k.field(key), w.root()
	if k.isReserved(f.Name) {
		return nil
	}
	if root.keys == nil {
		root.keys = map[string]struct{}{}
	}
	root.keys[f.Name] = struct{}{}
	if len(root.keys) > maxDocumentKeys {
		return compat.IllegalArgument("the document has more than [%d] keys in flattened and rank_features fields", maxDocumentKeys)
	}
	return f.Values.add(w, f, value)
}
