package aggs

import (
	"bytes"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Compute opens a computed Source on a leaf. Each worker calls it, and keeps
// the Fill to itself.
type Compute func(leaf *search.Leaf) Fill

// Fill computes the values of a block's documents, and hands them to Rows.Add.
type Fill func(rows *Rows) error

// Rows is documents of one block whose values are being computed. They are
// known by their indexes, which ascend with the documents.
type Rows struct {
	values *values
	batch  *batch
	stored valueList
	terms  segment.TermIterator
	input  valueReader     // of a Source that is mapped from another
	keyOf  func(int64) Key // of the input
	scorer scorer
	scores []float32 // nil until asked for
	out    *valueList
	err    error
}

// Len returns the number of documents.
func (r *Rows) Len() int { return r.batch.count }

// Doc returns a document's number in the leaf.
func (r *Rows) Doc(i int) uint32 { return r.batch.doc(r.batch.listRows()[i]) }

// Bucket tells apart the buckets that the documents are being collected for.
func (r *Rows) Bucket(i int) int { return int(r.batch.ownerOf(i)) }

// Score returns a document's score.
func (r *Rows) Score(i int) float32 {
	if r.scores == nil {
		r.scores = r.scorer.score(r.batch)
	}
	return r.scores[i]
}

// Stored visits the values of the Source's field, or those that it is mapped
// from, with their documents' indexes. A term's is only good for Term.
func (r *Rows) Stored(visit func(i int, value int64) error) error {
	if r.input.values == nil {
		r.values.columns.gather(r.batch, &r.stored)
	} else if err := r.input.readInto(r.batch, &r.stored); err != nil {
		return err
	}
	for at, value := range r.stored.Values {
		if err := visit(r.stored.row(at), value); err != nil {
			return err
		}
	}
	return nil
}

// Term returns the term of a stored value. It is valid until the next call.
func (r *Rows) Term(ordinal int64) []byte {
	if r.keyOf != nil {
		return r.keyOf(ordinal).Term
	}
	r.terms.SeekOrdinal(int(ordinal))
	return r.terms.Term()
}

// Intern returns the value that stands for a computed term.
func (r *Rows) Intern(term []byte) int64 { return r.values.interned.add(term) }

// Reserve accounts for memory that the computation is about to take and keep.
func (r *Rows) Reserve(bytes int) error { return r.values.scope.reserve(bytes) }

// Add gives a document one more value. Indexes must not go back.
func (r *Rows) Add(i int, value int64) {
	if len(r.out.Values) == cap(r.out.Values) && r.err == nil {
		r.err = spare(r.values.scope.Run, &r.out.Values, 1)
	}
	if r.err == nil {
		r.out.add(i, value)
	}
}

// MapNumbers computes a value from each stored number, or drops it.
func MapNumbers(transform func(stored int64) (value int64, keep bool)) Compute {
	return func(*search.Leaf) Fill {
		return func(rows *Rows) error {
			return rows.Stored(func(i int, stored int64) error {
				if value, keep := transform(stored); keep {
					rows.Add(i, value)
				}
				return nil
			})
		}
	}
}

// MapTerms computes a term from each stored term. Transform
// appends it, and is called about once for each distinct term of a leaf.
func MapTerms(transform func(dst, stored []byte) []byte) Compute {
	return func(*search.Leaf) Fill {
		var known []uint32 // by ordinal: the computed term's value, plus one
		var term []byte
		return func(rows *Rows) error {
			return rows.Stored(func(i int, ordinal int64) error {
				if err := grow(rows.values.scope.Run, &known, int(ordinal)+1); err != nil {
					return err
				}
				if known[ordinal] == 0 {
					term = transform(term[:0], rows.Term(ordinal))
					known[ordinal] = uint32(rows.Intern(term)) + 1
				}
				rows.Add(i, int64(known[ordinal]-1))
				return nil
			})
		}
	}
}

// computer is one worker's side of a computed Source.
type computer struct {
	rows Rows
	leaf *search.Leaf
	fill Fill
}

func newComputer(v *values) *computer {
	c := &computer{rows: Rows{values: v, scorer: scorer{scope: v.scope}}}
	if v.input != nil {
		c.rows.input, c.rows.keyOf = v.input.open(), v.input.exporter()
	}
	return c
}

func (c *computer) compute(b *batch, out *valueList) error {
	r := &c.rows
	if c.leaf != b.leaf {
		c.leaf, c.fill = b.leaf, r.values.Compute(b.leaf)
		if terms := b.leaf.Segment.Field(r.values.Field).Terms(); terms != nil {
			r.terms.Reset(terms)
		}
	}
	out.reset()
	r.batch, r.out, r.scores = b, out, nil
	if err := c.fill(r); err != nil {
		return err
	}
	for _, values := range out.byRow(b.count) {
		if len(values) > 1 {
			slices.Sort(values)
		}
	}
	if r.err == nil && r.values.interned != nil {
		return r.values.interned.failure()
	}
	return r.err
}

// interned numbers computed terms as they are met, for all workers.
type interned struct {
	run *Run

	mu    sync.Mutex
	ids   map[string]int64
	terms [][]byte
	err   error
}

// add returns 0 once memory has run out, which failure then reports.
func (d *interned) add(term []byte) int64 {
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
		d.ids[string(term)], d.terms = id, append(d.terms, bytes.Clone(term))
	}
	return id
}

func (d *interned) term(id int64) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.terms[id]
}

func (d *interned) failure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}
