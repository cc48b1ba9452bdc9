package mapping

import (
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

// maxCachedKeys bounds the memory of a field with ever new keys.
const maxCachedKeys = 4096

// maxDocumentKeys bounds one document's keys that have fields of their own, as each takes kilobytes until the next refresh.
const maxDocumentKeys = 10_000

// keys makes a field for each key of a flattened or rank_features field. Such
// a field can be read from the engine, but takes no room in the mapping.
type keys struct {
	owner  *Field
	model  Field
	cache  sync.Map
	cached atomic.Int32
	// shared returns the engine's fields that hold the keys of a flattened field.
	shared func() *[document.KeyShares]document.Field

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

func (k *keys) describeShared() *[document.KeyShares]document.Field {
	shared := new([document.KeyShares]document.Field)
	for i := range shared {
		shared[i] = k.model.engine
		shared[i].Name = document.SharedField(k.owner.Name, i)
	}
	return shared
}

// addKeyword writes a keyword, which the owner has accepted, to the shared field of its key.
func (k *keys) addKeyword(w *writer, key string, value parse.Scalar) error {
	if len(key) > document.MaxKeyLength {
		return k.add(w, key, value)
	}
	if (k.model.Indexed || k.model.DocValues) && (k.reserved == nil || !k.isReserved(k.owner.Name+"."+key)) {
		w.doc.Begin(&k.shared()[document.ShareOfKey(key)])
		w.doc.AddKeyedTerm(key, value.Bytes())
	}
	return nil
}

// add writes a value to a field that is the key's own.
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
		return compat.IllegalArgument("the document has more than [%d] keys that are of a rank_features field, or very long",
			maxDocumentKeys)
	}
	return f.Values.add(w, f, value)
}
