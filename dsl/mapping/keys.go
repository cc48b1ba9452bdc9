package mapping

import (
	"sync"
	"sync/atomic"
)

// maxCachedKeys bounds the memory of a field with ever new keys.
const maxCachedKeys = 4096

// keys makes a field for each key of a flattened or rank_features field. Such
// a field exists in the engine, but takes no room in the mapping.
type keys struct {
	owner  *Field
	model  Field
	cache  sync.Map
	cached atomic.Int32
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
