package hits

import (
	"math"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// nestedSort picks the nested documents whose values a document is sorted by.
type nestedSort struct {
	path        string
	filter      query.Query // may be nil
	maxChildren int
	inner       *nestedSort
}

func (n *nestedSort) parse(r *parse.Reader) error {
	err := r.Object(func(key string) (err error) {
		switch key {
		case "path":
			return r.String(&n.path)
		case "max_children":
			return r.Int(&n.maxChildren)
		case "filter":
			n.filter, err = query.Parse(r)
			return err
		case "nested":
			n.inner = &nestedSort{maxChildren: math.MaxInt32}
			return n.inner.parse(r)
		}
		return compat.IllegalArgument("malformed nested sort format, unknown field name [%s]", key)
	})
	if err == nil && n.inner != nil && n.inner.maxChildren != math.MaxInt32 {
		return compat.IllegalArgument("max_children is only supported on top level of nested sort")
	}
	return err
}

// family is a nestedSort on one shard.
type family struct {
	parents     *search.Prepared
	all, chosen []*search.Prepared // the documents of each level, outermost first
	maxChildren int
}

// bind returns nil for a nil nestedSort.
func (n *nestedSort) bind(s *reading.Session, within *mapping.Nested) (*family, error) {
	if n == nil {
		return nil, nil
	}
	f := &family{parents: s.Prepare(within.Docs(), false), maxChildren: n.maxChildren}
	for ; n != nil; n = n.inner {
		level := s.Mapping.Nested(n.path)
		if level == nil {
			return nil, s.Errorf("[nested] failed to find nested object under path [%s]", n.path)
		}
		filter, err := reading.Compiled{Query: search.All{}}, error(nil)
		if n.filter != nil {
			if filter, err = s.Compile(n.filter, level); err != nil {
				return nil, err
			}
		}
		chosen := s.Prepare(filter.Query, false)
		if err := chosen.Err(); err != nil {
			return nil, query.RunError(err)
		}
		f.all, f.chosen = append(f.all, s.Prepare(level.Docs(), false)), append(f.chosen, chosen)
	}
	return f, nil
}

// overChildren walks back from a document to the one before it on its level. On that
// way, each nested document comes before those nested in it.
func overChildren[T any](f *family, leaf *search.Leaf, ofChild gatherer[T]) gatherer[T] {
	if f == nil {
		return ofChild
	}
	isParent, last := membership(f.parents, leaf), len(f.all)-1
	var isOnLevel, isChosen []func(uint32) bool
	for i := range f.all {
		isOnLevel, isChosen = append(isOnLevel, membership(f.all[i], leaf)), append(isChosen, membership(f.chosen[i], leaf))
	}
	passes, children := make([]bool, len(f.all)), []uint32(nil)
	return func(dst []T, parent uint32) []T {
		clear(passes)
		children = children[:0]
		for doc := parent - 1; doc < parent && !isParent(doc); doc-- {
			for i := range passes {
				if !isOnLevel[i](doc) {
					continue
				}
				passes[i] = (i == 0 || passes[i-1]) && isChosen[i](doc)
				if passes[i] && i == last {
					children = append(children, doc)
				}
			}
		}
		room := f.maxChildren
		for _, child := range slices.Backward(children) {
			if before := len(dst); room > 0 {
				dst = ofChild(dst, child)
				if len(dst) > before {
					room--
				}
			}
		}
		return dst
	}
}

// membership returns a test of a leaf's documents that works a block at a time.
func membership(shared *search.Prepared, leaf *search.Leaf) func(doc uint32) bool {
	p, loaded, set := shared.Fork(), -1, new(search.Bits)
	return func(doc uint32) bool {
		if block := int(doc / segment.BlockDocs); block != loaded {
			loaded, *set = block, search.Bits{}
			set.SetRange(0, leaf.Segment.DocsInBlock(block))
			p.Narrow(leaf, block, set)
		}
		return set.Has(doc)
	}
}
