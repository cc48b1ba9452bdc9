package table

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

// loadStage reads columns from the shard.
type loadStage struct {
	scan    *scan
	columns []*Column // those that are stored come last
	stored  []*Column
}

func (s *scan) newLoad(columns []*Column) stage {
	load := &loadStage{scan: s}
	for _, c := range columns {
		b := s.binding(c)
		switch {
		case b.Stored:
			load.stored = append(load.stored, c)
			continue
		case b.Query != nil:
			s.prepared[c] = s.shard.Prepare(b.Query, false)
		case b.Scores != nil:
			s.prepared[c] = s.shard.Prepare(search.Bool{Should: s.queriesOf(b.Scores)}, true)
		}
		load.columns = append(load.columns, c)
	}
	load.columns = append(load.columns, load.stored...)
	return load
}

func (s *scan) queriesOf(columns []*Column) (queries []search.Query) {
	for _, c := range columns {
		queries = append(queries, s.binding(c).Query)
	}
	return queries
}

func (s *loadStage) String() string   { return printColumns("load", s.columns) }
func (s *loadStage) reads() []*Column { return nil }
func (s *loadStage) makes() []*Column { return s.columns }
func (s *loadStage) effect() effect   { return keepsRows }

// mayBeLarge reports whether a block of the columns could take any amount of memory.
func (s *loadStage) mayBeLarge() bool {
	return slices.ContainsFunc(s.columns, func(c *Column) bool {
		b := s.scan.bindings[c]
		return b.Stored || b.Values != nil && b.Values.Terms && !b.Values.Stored()
	})
}

// blockReader returns a column's cells for a batch whose documents are in one block.
type blockReader func(b *batch) *Vector

type loader struct {
	*loadStage
	operator // the next
	worker   *worker
	slots    []int
	readers  []blockReader // of the columns that are not stored
	extract  Extractor
	cut      []*Builder // the columns that are
	vectors  []*Vector

	// For documents in any order:
	inOrder, out []*Builder
	order, rows  []int32
	block        batch
}

func (s *loadStage) open(w *worker, _ carried, next operator) operator {
	l := &loader{
		loadStage: s, operator: next, worker: w, slots: w.slotsOf(s.columns), vectors: make([]*Vector, len(s.columns)),
		cut: w.newBuilders(len(s.stored), forBatch),
	}
	for _, c := range s.columns[:len(s.columns)-len(s.stored)] {
		l.readers = append(l.readers, s.scan.openReader(w, c))
	}
	if len(s.stored) > 0 {
		l.extract = s.scan.shard.Extractor(s.stored)
	}
	return l
}

func (l *loader) push(b *batch) {
	if b.docs.leaf != nil {
		l.readBlock(b)
	} else {
		l.readListed(b)
	}
	for i, v := range l.vectors {
		b.set(l.slots[i], v)
		l.worker.loadedValues += len(v.Values)
	}
	l.operator.push(b)
}

func (l *loader) readBlock(b *batch) {
	for i, read := range l.readers {
		l.vectors[i] = read(b)
	}
	if l.extract == nil {
		return
	}
	for i, cut := range l.cut {
		cut.reset()
		l.vectors[len(l.readers)+i] = &cut.Vector
	}
	fetcher := l.scan.shard.Reader().Fetcher()
	defer fetcher.Close()
	fetcher.ReserveOn(&l.worker.largeDocument)
	fetcher.SkimFor(l.extract.Wants)
	var stored search.Stored
	for row := range b.rows {
		var err error
		stored, err = fetcher.Stored(b.docs.at(row))
		check(err)
		check(l.extract.Extract(&stored, l.cut))
		for _, cut := range l.cut {
			cut.EndRow()
		}
	}
	for _, cut := range l.cut {
		l.worker.loadedBytes += cut.own.bytes
	}
}

// readListed reads each document once, block by block, and then puts the cells in the order of the rows.
func (l *loader) readListed(b *batch) {
	w, list := l.worker, b.docs.list
	if l.out == nil {
		l.inOrder, l.out = w.newBuilders(len(l.columns), forShard), w.newBuilders(len(l.columns), forBatch)
	}
	for _, builder := range l.inOrder {
		builder.reset()
	}
	order, rows := sized(w, &l.order, b.rows), sized(w, &l.rows, b.rows)
	copy(order, w.firstRows(b.rows))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(list[a], list[b]) })
	d, distinct := &l.block.docs, int32(0)
	for i, row := range order {
		if doc := list[row]; i == 0 || doc != list[order[i-1]] {
			leaf := l.scan.shard.Reader().LeafWith(doc)
			block := int(doc-leaf.Base) / codec.BlockDocs
			if leaf != d.leaf || block != d.block {
				l.appendBlock()
				d.leaf, d.block = leaf, block
			}
			d.rows = append(d.rows, uint16((doc-leaf.Base)%codec.BlockDocs))
			distinct++
		}
		rows[row] = distinct - 1
	}
	l.appendBlock()
	for i, builder := range l.inOrder {
		l.vectors[i] = l.out[i].take(&builder.Vector, rows)
	}
}

func (l *loader) appendBlock() {
	b := &l.block
	b.rows = len(b.docs.rows)
	if b.rows == 0 {
		return
	}
	l.worker.checkCancelled()
	l.readBlock(b)
	for i, v := range l.vectors {
		l.inOrder[i].appendRows(v, l.worker.firstRows(b.rows))
	}
	b.docs.rows = b.docs.rows[:0]
}

func (s *scan) openReader(w *worker, c *Column) blockReader {
	out := w.newBuilder(forBatch)
	switch binding := s.bindings[c]; {
	case c == s.run.plan.position:
		return func(b *batch) *Vector {
			first := int64(s.shard.Ordinal())<<32 + int64(b.docs.leaf.Base) + int64(b.docs.block*codec.BlockDocs)
			numbers := out.oneEach(b.rows)
			for i, row := range b.docs.inBlock() {
				numbers[i] = first + int64(row)
			}
			return &out.Vector
		}
	case binding.Values != nil:
		return w.newValuesReader(binding.Values, func(leaf *search.Leaf) (*storedTerms, int) {
			if terms := s.acrossLeaves[c]; terms != nil {
				return terms, s.shard.Reader().LeafOf(leaf.Base)
			}
			return s.termsOf(leaf, binding.Values.Field()), 0
		}).read
	case binding.Query != nil:
		return matchReader(s.prepared[c].Fork(), out)
	case binding.Scores != nil:
		return scoreReader(s.prepared[c].Fork(), out)
	default:
		return Const(c.typ, binding.Constant...).open(w).evaluate
	}
}

func matchReader(q *search.Prepared, out *Builder) blockReader {
	var matches search.Bits
	return func(b *batch) *Vector {
		matches = search.Bits{}
		rows, truths := b.docs.inBlock(), out.oneEach(b.rows)
		for _, row := range rows {
			matches.Set(uint32(row))
		}
		q.Narrow(b.docs.leaf, b.docs.block, &matches)
		check(q.Err())
		for i, row := range rows {
			truths[i] = oneIf(matches.Has(uint32(row)))
		}
		return &out.Vector
	}
}

func scoreReader(q *search.Prepared, out *Builder) blockReader {
	var inLeaf []uint32
	var scores []float32
	return func(b *batch) *Vector {
		sized(out.worker, &inLeaf, b.rows)
		for i, row := range b.docs.inBlock() {
			inLeaf[i] = uint32(b.docs.block*codec.BlockDocs) + uint32(row)
		}
		q.Score(b.docs.leaf, b.docs.block, inLeaf, sized(out.worker, &scores, b.rows))
		check(q.Err())
		for i, numbers := 0, out.oneEach(b.rows); i < b.rows; i++ {
			numbers[i] = document.EncodeFloat64(float64(max(scores[i], 0)))
		}
		return &out.Vector
	}
}
