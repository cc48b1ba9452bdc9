package search

import "github.com/taut-search/taut/engine/segment"

// Exists matches the documents that have a field, with the score 1.
type Exists struct{ Field string }

func (q Exists) String() string { return "_exists_:" + q.Field }

func (q Exists) bind(b *binder, boost float32) plan {
	f := &existsFilter{field: q.Field, control: b.control}
	for _, leaf := range b.reader.Leaves {
		if field := leaf.Segment.Field(q.Field); field != nil {
			f.docs += field.DocCount()
		}
	}
	if f.docs == 0 {
		return nil
	}
	return constant(q, f, boost)
}

type existsFilter struct {
	field   string
	docs    int
	control *control
}

func (f *existsFilter) cost() int { return f.docs }

func (f *existsFilter) matcher(leaf *openLeaf) matcher {
	field := leaf.Segment.Field(f.field)
	if field == nil {
		return nil
	}
	if field.Everywhere() {
		return matchAll(field.DocCount())
	}
	docs, err := field.Present()
	if err != nil {
		f.control.fail(err)
		return nil
	}
	return &docSetMatcher{matchAll(leaf.Segment.DocCount()), docs}
}

type docSetMatcher struct {
	matchAll
	docs *segment.DocSet
}

func (m *docSetMatcher) count() int                  { return m.docs.Count() }
func (m *docSetMatcher) add(block int, set *Bits)    { set.Or(m.docs.Block(block)) }
func (m *docSetMatcher) narrow(block int, set *Bits) { set.And(m.docs.Block(block)) }
