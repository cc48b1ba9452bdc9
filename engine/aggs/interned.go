package aggs

import (
	"bytes"
	"sync"
)

// interned is the values.Dictionary that numbers the computed terms of one Source, in
// the order that any worker meets them. It is safe for concurrent use.
type interned struct {
	run *Run

	mu    sync.Mutex // guards all that follows
	ids   map[string]int64
	terms [][]byte
	err   error
}

// Add returns 0 once memory has run out, which failure then reports.
func (d *interned) Add(term []byte) int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	id, found := d.ids[string(term)]
	if found || d.err != nil {
		return id
	}
	const overhead = 96 // of an entry in both ids and terms, as they grow
	d.err = d.run.reserve(2*len(term) + overhead)
	if d.err == nil || len(d.terms) == 0 {
		id = int64(len(d.terms))
		d.ids[string(term)] = id
		d.terms = append(d.terms, bytes.Clone(term))
	}
	return id
}

func (d *interned) Term(id int64) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.terms[id]
}

func (d *interned) failure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}
