package search

import "sync"

// Derived returns what build computes from a reader. It is built once for each
// key, and kept as long as the reader. A key's type should be the caller's own.
func Derived[T any](r *Reader, key any, build func() T) T {
	once, found := r.derived.Load(key)
	if !found {
		once, _ = r.derived.LoadOrStore(key, sync.OnceValue(build))
	}
	return once.(func() T)()
}
