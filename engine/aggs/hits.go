package aggs

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/values"
)

// TopHits keeps the first documents in an order. Its Partial has Hits, unless there are none.
type TopHits struct {
	Sort        []search.SortKey // empty to rank by score
	Size        int
	TrackScores bool
	// Fields adds the least value of each, or Null, to a hit's sort values.
	Fields []values.Source
	// Load, if not nil, returns what is to be shown of each hit.
	Load func(hits []search.Hit) ([][]byte, error)
}

// Hits is the first of Total documents.
type Hits struct {
	Total    int64
	MaxScore float32 // NaN if scores were not computed
	List     []search.Hit
	Loaded   [][]byte
}

func (h *Hits) size() (size int) {
	if h == nil {
		return 0
	}
	for _, hit := range h.List {
		size += sizeOf[search.Hit](1) + sizeOf[search.Value](len(hit.Values)) + hit.TermBytes()
	}
	for _, loaded := range h.Loaded {
		size += len(loaded)
	}
	return size
}

// sortSource returns the values that a key sorts by.
func sortSource(k *search.SortKey) values.Source {
	switch k.By {
	case search.ByScore:
		return values.Scores()
	case search.ByDoc:
		return values.Docs()
	}
	source := k.Source
	source.Missing = nil
	if !k.Missing.Null {
		source.Missing = &k.Missing
	}
	return source
}

func (t *TopHits) bind(s scope) factory {
	keys := t.Sort
	if len(keys) == 0 {
		keys = []search.SortKey{{By: search.ByScore, Descending: true}}
	}
	var order []dimension
	for i := range keys {
		k := &keys[i]
		order = append(order, dimension{
			Dimension: Dimension{Descending: k.Descending, NullsFirst: k.NullsFirst}, values: s.bindSource(sortSource(k)),
		})
	}
	var fields []*boundSource
	for _, source := range t.Fields {
		fields = append(fields, s.bindSource(source))
	}
	return func() aggregator {
		h := &topHits{TopHits: t, scorer: scorer{scope: s}, keys: keys, order: order, fields: fields}
		h.scoreAt = slices.IndexFunc(keys, func(k search.SortKey) bool { return k.By == search.ByScore })
		for _, d := range order {
			h.sources = append(h.sources, d.values.open())
		}
		return &fold[topDocs]{run: s.Run, add: h.add, merge: h.merge, export: h.export}
	}
}

// topDocs is one owner's first documents, in order.
type topDocs struct {
	total    int64
	maxScore float32
	hits     []sortedHit
	spare    []element // of a hit that was pushed out
}

type sortedHit struct {
	doc   uint32
	score float32
	keys  []element
}

type topHits struct {
	*TopHits
	scorer  scorer
	keys    []search.SortKey
	scoreAt int // among keys, or -1
	order   []dimension
	sources []*sourceReader
	fields  []*boundSource
	table   []element // the batch's sort values, row by row
}

func (h *topHits) scored() bool { return h.scoreAt >= 0 || h.TrackScores }

func (h *topHits) add(b *docBatch, tops []topDocs) error {
	if err := h.readTable(b); err != nil {
		return err
	}
	var scores []float32
	if h.scoreAt < 0 && h.TrackScores {
		scores = h.scorer.score(b)
	}
	// Later documents tend to win a descending sort, and offering them first means that fewer are kept and then replaced.
	rows, width := b.listRows(), len(h.keys)
	i, step := 0, 1
	if h.keys[0].Descending && h.scoreAt != 0 {
		i, step = len(rows)-1, -1
	}
	for ; i >= 0 && i < len(rows); i += step {
		p, hit := &tops[b.ownerOf(i)], sortedHit{doc: b.leaf.Base + b.doc(rows[i]), keys: h.table[i*width:][:width]}
		if h.scoreAt >= 0 {
			hit.score = document.DecodeFloat32(hit.keys[h.scoreAt].key)
		} else if scores != nil {
			hit.score = scores[i]
		}
		p.total, p.maxScore = p.total+1, max(p.maxScore, hit.score)
		if err := h.offer(p, hit); err != nil {
			return err
		}
	}
	return nil
}

func (h *topHits) readTable(b *docBatch) error {
	width := len(h.keys)
	if err := grow(h.scorer.scope.Run, &h.table, b.count*width); err != nil {
		return err
	}
	for column, source := range h.sources {
		list, err := source.read(b)
		if err != nil {
			return err
		}
		for i, own := range list.ByDoc(b.count) {
			e := element{null: len(own) == 0}
			if len(own) == 1 {
				e.key = own[0]
			} else if len(own) > 1 {
				e.key = source.reduce(h.keys[column].Mode, own)
			}
			h.table[i*width+column] = e
		}
	}
	return nil
}

// reduce makes one sort value of a document's several.
func (v *boundSource) reduce(mode values.Mode, own []int64) int64 {
	switch {
	case v.interned == nil:
		return mode.Reduce(v.Encoding, own)
	case mode == values.Max: // the numbers of computed terms say nothing about their order
		return slices.MaxFunc(own, v.compare)
	}
	return slices.MinFunc(own, v.compare)
}

func (h *topHits) compare(a, b sortedHit) int {
	for i := range h.order {
		if order := h.order[i].compare(a.keys[i], b.keys[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.doc, b.doc)
}

func (h *topHits) offer(p *topDocs, hit sortedHit) error {
	if n := len(p.hits); n == h.Size {
		if n == 0 || h.compare(hit, p.hits[n-1]) > 0 {
			return nil
		}
		p.hits, p.spare = p.hits[:n-1], p.hits[n-1].keys[:0]
	} else if err := h.scorer.scope.reserve(sizeOf[sortedHit](2) + sizeOf[element](len(hit.keys))); err != nil {
		return err
	}
	hit.keys, p.spare = append(p.spare, hit.keys...), nil
	at, _ := slices.BinarySearchFunc(p.hits, hit, h.compare)
	p.hits = slices.Insert(p.hits, at, hit)
	return nil
}

func (h *topHits) merge(into, from *topDocs) error {
	into.total, into.maxScore = into.total+from.total, max(into.maxScore, from.maxScore)
	for _, hit := range from.hits {
		if err := h.offer(into, hit); err != nil {
			return err
		}
	}
	return nil
}

func (h *topHits) export(p *topDocs) (_ Partial, err error) {
	hits := &Hits{Total: p.total, MaxScore: float32(math.NaN()), List: make([]search.Hit, len(p.hits))}
	if h.scored() && p.total > 0 {
		hits.MaxScore = p.maxScore
	}
	for i, hit := range p.hits {
		out := &hits.List[i]
		out.Doc, out.Score = hit.doc, hit.score
		if !h.scored() {
			out.Score = hits.MaxScore
		}
		for k, e := range hit.keys[:len(h.Sort)] {
			out.Values = append(out.Values, h.order[k].values.sortValue(e))
		}
		if out.Values, err = h.appendFields(out.Values, hit.doc); err != nil {
			return Partial{}, err
		}
	}
	if h.Load != nil && len(hits.List) > 0 {
		if hits.Loaded, err = h.Load(hits.List); err != nil {
			return Partial{}, err
		}
	}
	return Partial{Hits: hits}, h.scorer.scope.reserve(hits.size())
}

func (v *boundSource) sortValue(e element) search.Value {
	if e.null {
		return search.Value{Null: true}
	}
	key := v.exporter()(e.key)
	return search.Value{Number: key.Number, Term: key.Term}
}

func (h *topHits) appendFields(dst []search.Value, doc uint32) ([]search.Value, error) {
	if len(h.fields) == 0 {
		return dst, nil
	}
	reader, b := h.scorer.scope.reader, getBatch()
	defer b.release()
	leaf := reader.LeafOf(doc)
	doc -= reader.Leaves[leaf].Base
	b.moveTo(reader, leaf, int(doc/segment.BlockDocs), 1)
	b.setRows([]uint16{uint16(doc % segment.BlockDocs)}, nil)
	for _, field := range h.fields {
		list, err := field.open().read(b)
		if err != nil {
			return nil, err
		}
		e := element{null: true}
		if len(list.Values) > 0 {
			e = element{key: slices.MinFunc(list.Values, field.compare)}
		}
		dst = append(dst, field.sortValue(e))
	}
	return dst, nil
}
