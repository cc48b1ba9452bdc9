package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/values"
)

// Dimension is one part of a key that has several.
type Dimension struct {
	Source values.Source
	Scale  Scale // nil for a key for each value
	// These three are for a Composite. WithNull keeps the documents without a value.
	Descending, WithNull, NullsFirst bool
}

// dimension is a Dimension bound to a reader. Workers share it.
type dimension struct {
	Dimension
	values *boundSource
	keys   keySpace
	width  int // of its table
}

// bindDimensions also returns how many tuples there can be.
func (s scope) bindDimensions(all []Dimension) (bound []dimension, tuples int) {
	tuples = s.owners
	for _, d := range all {
		v := s.bindSource(d.Source)
		var keys keySpace = newValueKeys(v)
		if d.Scale != nil {
			keys = d.Scale.keySpace(v)
		}
		if d.WithNull {
			tuples = min(2*tuples, unbounded)
		}
		var width int
		width, tuples = tableShape(tuples, keys.size(), true)
		bound = append(bound, dimension{Dimension: d, values: v, keys: keys, width: width})
	}
	return bound, tuples
}

// element is a tuple's key in one dimension.
type element struct {
	key  int64
	null bool
}

// owner returns the owner, in the dimension's table, of an element after a prefix.
func (d *dimension) owner(prefix bucketID, null bool) bucketID {
	switch {
	case !d.WithNull:
		return prefix
	case null:
		return 2*prefix + 1
	}
	return 2 * prefix
}

func (d *dimension) compare(a, b element) int {
	order := 0
	switch {
	case a.null && b.null:
	case a.null != b.null && a.null == d.NullsFirst:
		order = -1
	case a.null != b.null:
		order = 1
	case d.Descending:
		order = d.values.compare(b.key, a.key)
	default:
		order = d.values.compare(a.key, b.key)
	}
	return order
}

// tuples numbers the combinations of values that documents have. It has a table
// for each dimension, whose owners are the buckets of the one before: the prefixes.
type tuples struct {
	run        *Run
	dimensions []dimension
	sources    []*sourceReader
	tables     []*table
	last       *buckets // holds the last table

	// The batch's tuples so far, by ascending row. Its owners are their buckets.
	found, extended layer
	distinct        []uint16
}

func newTuples(s scope, dimensions []dimension, children []factory) *tuples {
	t := &tuples{run: s.Run, dimensions: dimensions}
	for _, d := range dimensions {
		t.last = &buckets{table: s.newTable(d.width, s.weights)}
		t.sources, t.tables = append(t.sources, d.values.open()), append(t.tables, &t.last.table)
	}
	t.last.children = newAggregators(children)
	return t
}

// count counts the tuples of a batch into found. Prune, if not nil, may drop
// entries in each dimension before they are counted.
func (t *tuples) count(b *docBatch, prune func(dimension int, entries *layer)) error {
	t.found.rows = append(t.found.rows[:0], b.listRows()...)
	t.found.owners = append(t.found.owners[:0], b.owners...)
	for len(t.found.owners) < b.count {
		t.found.owners = append(t.found.owners, b.owner)
	}
	prefixes := b.ownerCount
	for i := 0; i < len(t.tables) && len(t.found.rows) > 0; i++ {
		if err := t.extend(b, i); err != nil {
			return err
		}
		if prune != nil {
			prune(i, &t.found)
		}
		if err := t.tables[i].MakeRoom(int(t.dimensions[i].owner(bucketID(prefixes), false)), len(t.found.keys)); err != nil {
			return err
		}
		t.tables[i].Count(t.found.owners, t.found.keys, t.found.owners)
		prefixes = len(t.tables[i].Counts)
	}
	return nil
}

// extend gives each entry a key in a dimension, and repeats it for each further one.
func (t *tuples) extend(b *docBatch, dimension int) error {
	d, rows, part := &t.dimensions[dimension], t.found.rows, &b.space().next
	t.distinct = slices.Compact(append(t.distinct[:0], rows...))
	part.follow(b, 1)
	part.setRows(t.distinct, nil)
	list, err := t.sources[dimension].read(part)
	if err != nil {
		return err
	}
	d.keys.convert(list.Values)
	if list.OneEach() && len(t.distinct) == len(rows) && !d.WithNull {
		t.found.keys, list.Values = list.Values, t.found.keys
		return nil
	}
	list.DropRepeats()
	t.extended.reset()
	at := 0
	for i, keys := range list.ByDoc(len(t.distinct)) {
		for ; at < len(rows) && rows[at] == t.distinct[i]; at++ {
			if err := t.extended.spare(t.run, len(keys)+1); err != nil {
				return err
			}
			owner := d.owner(t.found.owners[at], len(keys) == 0)
			if len(keys) == 0 && d.WithNull {
				t.extended.push(rows[at], owner, 0)
			}
			for _, key := range keys {
				t.extended.push(rows[at], owner, key)
			}
		}
	}
	t.found, t.extended = t.extended, t.found
	return nil
}

// spare accounts for more entries, of which a few documents can make any number.
func (l *layer) spare(r *Run, n int) error {
	if len(l.keys)+n <= cap(l.keys) {
		return nil
	}
	if err := r.reserve(sizeOf[bucketID](2 * (len(l.keys) + n))); err != nil { // for rows and owners
		return err
	}
	return spare(r, &l.keys, n)
}

// descend hands the tuples that were found to the sub-aggregations, and weighs them.
func (t *tuples) descend(b *docBatch) error {
	if t.last.onlyCounts() {
		return nil
	}
	return b.collectLayers(t.found.rows, func(at int32) bucketID { return t.found.owners[at] }, len(t.last.Counts),
		func(*docBatch) error { return t.last.descend(b) })
}

// elements appends the tuple of a bucket of the last table.
func (t *tuples) elements(dst []element, id bucketID) []element {
	first := len(dst)
	for i := len(t.tables) - 1; i >= 0; i-- {
		var e element
		id, e.key = t.tables[i].Entry(id)
		if t.dimensions[i].WithNull {
			id, e.null = id/2, id%2 == 1
		}
		dst = append(dst, e)
	}
	slices.Reverse(dst[first:])
	return dst
}

func (t *tuples) compare(a, b []element) int {
	for i := range a {
		if order := t.dimensions[i].compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// comparer orders buckets of the last table by their tuples.
func (t *tuples) comparer() func(a, b int64) int {
	var x, y []element
	return func(a, b int64) int {
		x, y = t.elements(x[:0], bucketID(a)), t.elements(y[:0], bucketID(b))
		return t.compare(x, y)
	}
}

// exporter returns a function that tells the Key of a bucket of the last table.
func (t *tuples) exporter() func(id int64) Key {
	keyOf := make([]func(int64) Key, len(t.dimensions))
	for i, d := range t.dimensions {
		keyOf[i] = d.keys.exporter()
	}
	var tuple []element
	return func(id int64) Key {
		parts := make([]Key, len(keyOf))
		tuple = t.elements(tuple[:0], bucketID(id))
		for i, e := range tuple {
			parts[i].Null = true
			if !e.null {
				parts[i] = keyOf[i](e.key)
			}
		}
		return Key{Parts: parts}
	}
}
