package search

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/segment"
)

// A restricted Reader hides the root documents that do not match a filter, and all
// that is nested in them. It has the segments and document numbers of the Reader
// that it came from, and lists the hidden documents among its leaves' Deletes. So
// whatever skips deleted documents skips hidden ones, at no further cost.
//
// A deleted document still leaves traces: its terms stay in the dictionary, and its
// values within the bounds of a column. Code that shows such a trace to a user must
// ask Reader.Restricted, and then count live documents only. The one exception is
// the statistics behind scores, which cover the whole shard, as in Elasticsearch.

// Restrict returns a Reader of the documents that match a filter. The caller must Release it.
// Its sets of documents are reserved from a pool, which may be nil, for as long as it lives.
func (r *Reader) Restrict(ctx context.Context, filter Query, pool *memory.Pool) (*Reader, error) {
	// The hidden documents are held as a bitmap and as plain words. The visible ones are garbage by then.
	const bitsPerDoc = 2
	account := &memory.Account{Pool: pool, Label: "restricted reader"}
	if err := account.Reserve(r.docs * bitsPerDoc / 8); err != nil {
		return nil, err
	}
	var collectors []*visibleDocs
	_, err := Search(ctx, r, &Request{Query: filter, NewCollector: func() Collector {
		c := &visibleDocs{nested: r.hasChildren(), byLeaf: map[*segment.Segment]*roaring.Bitmap{}}
		collectors = append(collectors, c)
		return c
	}})
	if err != nil {
		account.ReleaseAll()
		return nil, err
	}
	leaves := slices.Clone(r.Leaves)
	for i, leaf := range leaves {
		hidden := roaring.New()
		hidden.AddRange(0, uint64(leaf.Segment.DocCount()))
		for _, c := range collectors {
			if visible := c.byLeaf[leaf.Segment]; visible != nil {
				hidden.AndNot(visible)
			}
		}
		leaves[i].Deletes = segment.NewDocSet(hidden) // deleted documents were not collected, so they are in it
	}
	restricted := NewReader(leaves)
	restricted.restricted = true
	restricted.AfterRelease(account.ReleaseAll)
	return restricted, nil
}

// visibleDocs collects one worker's matches of a filter, with the documents nested in them.
type visibleDocs struct {
	nested bool
	byLeaf map[*segment.Segment]*roaring.Bitmap
	docs   []uint32
}

func (c *visibleDocs) Collect(leaf *Leaf, block int, matches *Bits) error {
	visible := c.byLeaf[leaf.Segment]
	if visible == nil {
		visible = roaring.New()
		c.byLeaf[leaf.Segment] = visible
	}
	c.docs = matches.AppendDocs(c.docs[:0], firstDoc(block))
	if !c.nested {
		visible.AddMany(c.docs)
		return nil
	}
	for _, root := range c.docs {
		first, end := leaf.Segment.DocsOf(leaf.Segment.Version(root).SeqNo)
		visible.AddRange(uint64(first), uint64(end))
	}
	return nil
}

// Restricted reports whether the Reader came from Restrict.
func (r *Reader) Restricted() bool { return r.restricted }

// maxKeptRestrictions bounds the restricted readers that one Reader keeps. Each
// takes up to two bits for a document.
const maxKeptRestrictions = 16

// keptRestrictions holds a reference to each restricted reader that was recently
// used, until the Reader that they came from ends. They do not refer back to it.
type keptRestrictions struct {
	mu     sync.Mutex
	recent []keptRestriction // the most recently used is last
}

type keptRestriction struct {
	key    any
	reader *Reader
}

// RestrictOnce returns the restricted reader that is kept under a key, and otherwise
// keeps the one that restrict makes from r. Requests with the same filter so share one
// reader, and what is cached with it. The caller must Release the result.
func (r *Reader) RestrictOnce(key any, restrict func() (*Reader, error)) (*Reader, error) {
	kept := Derived(r, (*keptRestrictions)(nil), func() *keptRestrictions {
		kept := new(keptRestrictions)
		r.AfterRelease(func() { kept.trim(0) })
		return kept
	})
	if found := kept.find(key); found != nil {
		return found, nil
	}
	made, err := restrict()
	if _, refused := errors.AsType[*memory.LimitError](err); refused {
		kept.trim(0) // those that are only kept give way
		made, err = restrict()
	}
	if err != nil {
		return nil, err
	}
	kept.add(key, made)
	kept.trim(maxKeptRestrictions)
	return made, nil
}

// find returns the reader of a key with a reference for the caller, or nil.
func (k *keptRestrictions) find(key any) *Reader {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, found := range k.recent {
		if found.key == key {
			k.recent = append(slices.Delete(k.recent, i, i+1), found)
			found.reader.Retain()
			return found.reader
		}
	}
	return nil
}

// add keeps a reader, unless a concurrent request has added one for the same key.
func (k *keptRestrictions) add(key any, reader *Reader) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !slices.ContainsFunc(k.recent, func(other keptRestriction) bool { return other.key == key }) {
		reader.Retain()
		k.recent = append(k.recent, keptRestriction{key: key, reader: reader})
	}
}

// trim releases all but the most recently used readers.
func (k *keptRestrictions) trim(keep int) {
	k.mu.Lock()
	dropped := slices.Clone(k.recent[:max(0, len(k.recent)-keep)])
	k.recent = slices.Delete(k.recent, 0, len(dropped))
	k.mu.Unlock()
	for _, old := range dropped {
		old.reader.Release()
	}
}

// liveDocFreq returns how many live documents have a term.
func (r *Reader) liveDocFreq(t *termPlan) (docs int) {
	postings := new(segment.Postings)
	for i := range r.Leaves {
		docs += r.Leaves[i].CountLive(&t.lists[i], postings, math.MaxInt)
	}
	return docs
}

// hidesTerm reports whether only hidden documents of a leaf have the iterator's term.
func (r *Reader) hidesTerm(leaf int, it *segment.TermIterator) bool {
	return r.restricted && r.Leaves[leaf].CountLive(new(it.List()), new(segment.Postings), 1) == 0
}

// FieldNames returns the names of the fields that the documents have, in order. Keys are
// among them only if they are asked for. Deleted documents count, unless the Reader is restricted.
func (r *Reader) FieldNames(asked []string) (names []string, err error) {
	for _, leaf := range r.Leaves {
		fields := slices.Clone(leaf.Segment.Fields())
		for _, name := range asked {
			if f := leaf.Segment.Field(name); f != nil {
				fields = append(fields, f)
			}
		}
		for _, f := range fields {
			if r.restricted {
				present, err := f.Present()
				if err != nil {
					return nil, err
				}
				if roaring.AndNot(present.Bitmap(), leaf.Deletes.Bitmap()).IsEmpty() {
					continue
				}
			}
			names = append(names, f.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
