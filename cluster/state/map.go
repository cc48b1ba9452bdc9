package state

import (
	"iter"

	iradix "github.com/hashicorp/go-immutable-radix"
)

// Map is an immutable map, ordered by key. The zero value is empty.
type Map[V any] struct{ tree *iradix.Tree }

var emptyTree = iradix.New()

func (m Map[V]) root() *iradix.Tree {
	if m.tree == nil {
		return emptyTree
	}
	return m.tree
}

// Get returns a key's value, or the zero V.
func (m Map[V]) Get(key string) V {
	found, _ := m.root().Get([]byte(key))
	value, _ := found.(V)
	return value
}

// Len returns the number of keys.
func (m Map[V]) Len() int { return m.root().Len() }

// All visits the values in the order of their keys.
func (m Map[V]) All() iter.Seq[V] { return m.WithPrefix("") }

// WithPrefix is All for the keys that start with prefix.
func (m Map[V]) WithPrefix(prefix string) iter.Seq[V] {
	return func(yield func(V) bool) {
		m.root().Root().WalkPrefix([]byte(prefix), func(_ []byte, value any) (stop bool) { return !yield(value.(V)) })
	}
}

func (m Map[V]) with(key string, value V) Map[V] {
	tree, _, _ := m.root().Insert([]byte(key), value)
	return Map[V]{tree}
}

func (m Map[V]) without(key string) Map[V] {
	tree, _, _ := m.root().Delete([]byte(key))
	return Map[V]{tree}
}

// NotIn iterates over the values whose key is missing from other, or has a different value there.
func (m Map[V]) NotIn(other Map[V]) iter.Seq[V] {
	return func(yield func(V) bool) {
		if m.tree == other.tree {
			return
		}
		m.root().Root().Walk(func(key []byte, value any) (stop bool) {
			theirs, _ := other.root().Get(key)
			return theirs != value && !yield(value.(V))
		})
	}
}
