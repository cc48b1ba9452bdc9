package aggs

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// numberKeys is the keySpace of a numeric column. Where values lie close
// together, a key is the distance from the smallest. Otherwise it is the Key's
// Number, for which a Float32 is widened.
type numberKeys struct {
	origin int64
	count  int
	widen  bool
	listed func() []int64
}

func newNumberKeys(r *search.Reader, columns source, t *Terms) (_ *numberKeys, missingKey *int64) {
	var missing *int64
	if t.Missing != nil {
		missing = &t.Missing.Number
	}
	k := &numberKeys{count: unbounded, widen: t.Encoding == document.Float32}
	if lo, hi := columns.bounds(missing); !k.widen && uint64(hi-lo) < uint64(min(max(r.DocCount(), 1024), maxDenseCounts)) {
		k.origin, k.count = lo, int(hi-lo)+1
	}
	if missing != nil {
		missingKey = new(*missing - k.origin)
	}
	k.listed = sync.OnceValue(func() []int64 { return k.liveKeys(r, columns, missingKey) })
	return k, missingKey
}

// liveKeys returns the distinct keys of all live documents.
func (k *numberKeys) liveKeys(r *search.Reader, columns source, missing *int64) []int64 {
	var (
		seen   = map[int64]struct{}{}
		b      batch
		values segment.Values
	)
	for i := range r.Leaves {
		b.leaf, b.leafIndex = &r.Leaves[i], i
		for b.block = 0; b.block < b.leaf.Segment.BlockCount(); b.block++ {
			var live search.Bits
			live.SetRange(0, b.leaf.Segment.DocsInBlock(b.block))
			if b.leaf.Deletes != nil {
				live.AndNot(b.leaf.Deletes.Block(b.block))
			}
			b.setBits(&live, live.Count(), 0)
			block := columns.block(&b)
			gather(&block, &b, &values)
			k.convert(i, values.Values)
			for _, v := range values.Values {
				seen[v] = struct{}{}
			}
			if missing != nil && !block.Full {
				eachAbsent(values.Owners, b.count, func(int) { seen[*missing] = struct{}{} })
			}
		}
	}
	return slices.Collect(maps.Keys(seen))
}

func (k *numberKeys) size() int            { return k.count }
func (k *numberKeys) rank(key int64) int64 { return key }

func (k *numberKeys) keyOf(value int64) int64 {
	if k.widen {
		return document.EncodeFloat64(float64(document.DecodeFloat32(value)))
	}
	return value - k.origin
}

func (k *numberKeys) stretch(_ int, value int64) (key, last int64) { return k.keyOf(value), value }

func (k *numberKeys) convert(_ int, values []int64) {
	if k.widen || k.origin != 0 {
		for i, v := range values {
			values[i] = k.keyOf(v)
		}
	}
}

func (k *numberKeys) all() iter.Seq[int64] { return slices.Values(k.listed()) }

func (k *numberKeys) export(key int64) Key { return Key{Number: key + k.origin} }

func (k *numberKeys) exporter() func(int64) Key { return k.export }

func (k *numberKeys) filter(accept func(Key) bool) func(int64) bool {
	return func(key int64) bool { return accept(k.export(key)) }
}
