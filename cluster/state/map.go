package state

import (
	"iter"
	"slices"
	"strings"
)

// Map is an immutable map, ordered by key. The zero value is empty. After an edit, it is not == to the original.
//
// Its entries lie in pages. An edit copies one page and the list of pages, and shares the rest. So comparing
// a map with one that it was edited from passes over nearly all entries.
type Map[V comparable] struct{ *book[V] }

// book holds a Map's pages, in order. None is empty.
type book[V comparable] struct {
	pages []*page[V]
	count int
}

type page[V comparable] []mapEntry[V]

type mapEntry[V comparable] struct {
	key   string
	value V
}

// pageEntries balances the two copies of an edit for maps of tens of thousands of keys.
const pageEntries = 64

func (m Map[V]) allPages() []*page[V] {
	if m.book == nil {
		return nil
	}
	return m.pages
}

// locate returns the page and the place in it where a key is, or belongs. The map must not be empty.
func (m Map[V]) locate(key string) (number, place int, found bool) {
	number, found = slices.BinarySearchFunc(m.pages, key, func(p *page[V], key string) int { return strings.Compare((*p)[0].key, key) })
	if found || number == 0 {
		return number, 0, found
	}
	compare := func(e mapEntry[V], key string) int { return strings.Compare(e.key, key) }
	place, found = slices.BinarySearchFunc(*m.pages[number-1], key, compare)
	return number - 1, place, found
}

// Get returns a key's value, or the zero V.
func (m Map[V]) Get(key string) (value V) {
	if m.Len() > 0 {
		if number, place, found := m.locate(key); found {
			return (*m.pages[number])[place].value
		}
	}
	return value
}

// Len returns the number of keys.
func (m Map[V]) Len() int {
	if m.book == nil {
		return 0
	}
	return m.count
}

// All visits the values in the order of their keys.
func (m Map[V]) All() iter.Seq[V] { return m.WithPrefix("") }

// WithPrefix is All for the keys that start with prefix.
func (m Map[V]) WithPrefix(prefix string) iter.Seq[V] {
	return func(yield func(V) bool) {
		if m.Len() == 0 {
			return
		}
		number, place, _ := m.locate(prefix)
		for _, p := range m.pages[number:] {
			for _, e := range (*p)[place:] {
				if !strings.HasPrefix(e.key, prefix) || !yield(e.value) {
					return
				}
			}
			place = 0
		}
	}
}

func (m Map[V]) with(key string, value V) Map[V] {
	added := page[V]{{key, value}}
	if m.Len() == 0 {
		return Map[V]{&book[V]{pages: []*page[V]{&added}, count: 1}}
	}
	number, place, found := m.locate(key)
	old, next := *m.pages[number], place
	if found {
		next++
	}
	return m.replacing(number, slices.Concat(old[:place], added, old[next:]))
}

func (m Map[V]) without(key string) Map[V] {
	if m.Len() > 0 {
		if number, place, found := m.locate(key); found {
			old := *m.pages[number]
			return m.replacing(number, slices.Concat(old[:place], old[place+1:]))
		}
	}
	return m
}

// replacing returns the map with other entries in place of a page. They make no page, one, or two.
func (m Map[V]) replacing(number int, entries page[V]) Map[V] {
	var pages []*page[V]
	switch half := len(entries) / 2; {
	case len(entries) > pageEntries:
		// The halves are copies, so that neither keeps values alive that the other has replaced.
		pages = []*page[V]{new(slices.Clone(entries[:half])), new(slices.Clone(entries[half:]))}
	case len(entries) > 0:
		pages = []*page[V]{&entries}
	}
	return Map[V]{&book[V]{
		pages: slices.Concat(m.pages[:number], pages, m.pages[number+1:]),
		count: m.count + len(entries) - len(*m.pages[number]),
	}}
}

// NotIn iterates over the values whose key is missing from other, or has a different value there.
func (m Map[V]) NotIn(other Map[V]) iter.Seq[V] {
	return func(yield func(V) bool) {
		theirs := other.allPages()
		for _, p := range m.allPages() {
			for len(theirs) > 0 && theirs[0] != p && (*theirs[0])[0].key < (*p)[0].key {
				theirs = theirs[1:]
			}
			if len(theirs) > 0 && theirs[0] == p {
				continue
			}
			for _, e := range *p {
				if other.Get(e.key) != e.value && !yield(e.value) {
					return
				}
			}
		}
	}
}
