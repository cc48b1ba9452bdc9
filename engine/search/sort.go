package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/parallel"
)

// sortByKeys returns the first hits in the order of the request's keys.
func (e *execution) sortByKeys() []Hit {
	if e.sortsByDoc() {
		return e.firstByDoc()
	}
	workers := 1
	if sortsByScore(e.Sort[:1]) { // a sort by score visits every match, which pays for more workers
		workers = max(1, min(parallel.Cores(), len(e.reader.Leaves), e.plan.cost()/docsPerWorker))
	}
	found := make([][]Hit, workers)
	parallel.For(workers, 1, func(worker, _ int) {
		scratch := getScratch()
		s := &sorter{execution: e, columns: make([]sortColumn, len(e.Sort))}
		s.terms.Account = e.Memory
		for i, leaf := range e.leavesBestFirst() {
			if i%workers == worker && !s.beats(&e.reader.Leaves[leaf]) {
				s.sortLeaf(scratch.open(e.reader, leaf))
			}
		}
		found[worker] = s.hits
		scratch.release()
	})
	if workers == 1 {
		return found[0]
	}
	return e.firstOf(slices.Concat(found...))
}

// leavesBestFirst orders the leaves by their best value of the first key. A sort by time then
// finds most of its hits in the first leaf, and skips the others.
func (e *execution) leavesBestFirst() []int {
	key, best := &e.Sort[0], make([]sortCode, len(e.reader.Leaves))
	order := make([]int, len(best))
	for i := range e.reader.Leaves {
		order[i], best[i] = i, sortCode(i)
		if column := key.Source.Column(&e.reader.Leaves[i]); key.By == ByValue && !key.Source.Terms && column != nil {
			best[i] = column.Min()
			if key.Descending {
				best[i] = ^column.Max()
			}
		} else if key.By == ByDoc && key.Descending {
			best[i] = ^sortCode(i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(best[a], best[b]) })
	return order
}

func (e *execution) compareValues(a, b *Hit) int {
	for i := range e.Sort {
		if c := e.Sort[i].Compare(a.Values[i], b.Values[i]); c != 0 {
			return c
		}
	}
	return 0
}

func (e *execution) firstOf(hits []Hit) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(e.compareValues(&a, &b), cmp.Compare(a.Doc, b.Doc)) })
	if e.Collapse != nil {
		type group struct {
			number int64
			term   string
			null   bool
		}
		seen := map[group]bool{}
		hits = slices.DeleteFunc(hits, func(hit Hit) bool {
			g := group{hit.Group.Number, string(hit.Group.Term), hit.Group.Null}
			defer func() { seen[g] = true }()
			return seen[g]
		})
	}
	return hits[:min(len(hits), e.Size)]
}

// sorter finds the first hits by sort keys, for one worker. It works a leaf at a time, and
// within a leaf compares only sortCodes. The hits from earlier leaves give each new one a
// limit, so that it can skip blocks from the start.
type sorter struct {
	*execution
	hits    []Hit
	columns []sortColumn
	group   sortColumn // if collapsing
	leaf    *openLeaf
	matcher matcher
	kept    topRows
	after   []sortCode // a row, as in topRows; nil if there is no After
	set     Bits
	rows    []uint16
	terms   memory.Tally // of the hits, and those computed for the present leaf
}

// beats reports whether all the hits are found, and come before any document of a leaf. The bounds
// of a numeric column tell that without opening the query there.
func (s *sorter) beats(leaf *Leaf) bool {
	key := &s.Sort[0]
	if len(s.hits) == 0 || len(s.hits) < s.Size || key.By != ByValue || key.Source.Terms || !key.Source.Verbatim() {
		return false
	}
	column := key.Source.Column(leaf)
	if column == nil || column.MultiValued() {
		return false
	}
	last, best := s.hits[s.Size-1].Values[0], Value{Number: column.Min()}
	if key.Descending {
		best.Number = column.Max()
	}
	noneMissing := column.Len() == leaf.Segment.DocCount()
	return key.Compare(last, best) < 0 && (noneMissing || key.Compare(last, key.Missing) < 0)
}

func (s *sorter) sortLeaf(leaf *openLeaf) {
	s.leaf, s.matcher = leaf, s.plan.matcher(leaf)
	if s.matcher == nil {
		return
	}
	for i := range s.columns {
		s.columns[i].open(&s.Sort[i], leaf, s)
	}
	if s.stopped() {
		return
	}
	s.kept.reset(s.Size, len(s.columns), s.Collapse != nil)
	if s.Collapse != nil {
		s.group.open(s.Collapse, leaf, s)
	}
	if len(s.hits) == s.Size {
		s.kept.limit = s.rowOf(&s.hits[s.Size-1])
	}
	if s.After != nil {
		s.after = s.rowOf(s.After)
	}
	if s.Sort[0].ranks != nil {
		s.sortByRanks()
		return
	}
	blocks := leaf.Segment.BlockCount()
	head, _ := s.columns[0].extent(0)
	tail, _ := s.columns[0].extent(blocks - 1)
	for i := range blocks {
		if tail < head {
			i = blocks - 1 - i
		}
		if first, last, ok := s.wanted(i); ok && !s.stopped() {
			s.sortBlock(i, first, last)
		}
	}
	s.keepHits()
}

// rowOf puts a hit last by the keys that it has no values for.
func (s *sorter) rowOf(hit *Hit) []sortCode {
	row := make([]sortCode, len(s.columns), len(s.columns)+1)
	for i := range row {
		row[i] = math.MaxInt64
		if i < len(hit.Values) {
			row[i] = s.columns[i].codeOf(hit.Values[i])
		}
	}
	return append(row, sortCode(hit.Doc))
}

// wanted returns the codes of the first key that can still make a hit, and whether a block may
// have any.
func (s *sorter) wanted(block int) (first, last sortCode, ok bool) {
	first, last = math.MinInt64, math.MaxInt64
	// With one key, ties are settled by where the block lies.
	lone, start := len(s.columns) == 1, sortCode(s.leaf.Base+firstDoc(block))
	if s.after != nil {
		first = s.after[0]
		if lone && s.after[1] >= start+blockDocs {
			first++
			if first == math.MinInt64 {
				return 0, 0, false
			}
		}
	}
	if limit := s.kept.limit; limit != nil {
		last = limit[0]
		if lone && limit[1] < start {
			last--
			if last == math.MaxInt64 {
				return 0, 0, false
			}
		}
	}
	lo, hi := s.columns[0].extent(block)
	return first, last, max(first, lo) <= min(last, hi)
}

func (s *sorter) sortBlock(block int, first, last sortCode) {
	if s.matcher.next(block) != block {
		return
	}
	s.findRows(block, first, last)
	s.leaf.DropDeleted(block, &s.set)
	s.rows = s.set.AppendRows(s.rows[:0])
	if len(s.rows) == 0 {
		return
	}
	for i := range s.columns {
		s.columns[i].load(block, s.rows)
	}
	if s.Collapse != nil {
		s.group.load(block, s.rows)
	}
	codes, start := s.columns[0].codes, sortCode(s.leaf.Base+firstDoc(block))
	backwards := codes[len(codes)-1] < codes[0] // the best first, so that the rest fail at once
	for i := range codes {
		if backwards {
			i = len(codes) - 1 - i
		}
		if p := codes[i]; p >= first && (s.kept.limit == nil || p <= s.kept.limit[0]) {
			s.offer(i, start+sortCode(s.rows[i]))
		}
	}
	s.kept.settle()
}

// findRows makes s.set the block's matches, less any that are known to lie
// outside [first, last].
func (s *sorter) findRows(block int, first, last sortCode) {
	lead := &s.columns[0]
	s.set = Bits{}
	switch {
	case lead.By == ByScore && lead.Descending && s.kept.limit != nil:
		found := &s.leaf.scratch.frames.push().scoredDocs
		lead.scorer.collect(block, max(noFloor, math.Nextafter32(document.DecodeFloat32(^last), noFloor)), found)
		setOf(&s.set, found.docs[:found.n])
		s.leaf.scratch.frames.pop()
	case lead.ranks != nil:
		lead.rankCandidates(block, first, last, &s.set)
		narrowByAll([]matcher{s.matcher}, block, &s.set)
	case s.kept.limit != nil && s.plan.cost() > lookupRows*s.reader.docs/blockDocs && lead.candidates(block, first, last, &s.set):
		if !s.set.Empty() {
			s.matcher.narrow(block, &s.set)
		}
	default:
		s.matcher.add(block, &s.set)
	}
}

func (s *sorter) offer(i int, doc sortCode) {
	row := s.kept.draft()
	for k := range s.columns {
		row[k] = s.columns[k].codes[i]
	}
	row[len(s.columns)] = doc
	if s.Collapse != nil {
		row[len(row)-1] = s.group.codes[i]
	}
	if s.after == nil || slices.Compare(row[:len(s.after)], s.after) > 0 {
		s.kept.submit()
	}
}

// keepHits merges the leaf's best rows into the hits.
func (s *sorter) keepHits() {
	s.kept.trim()
	keys, n := len(s.columns), s.kept.len()
	if n == 0 {
		return
	}
	values := make([]Value, n*keys)
	s.hits = slices.Grow(s.hits, n)
	for i := range n {
		row := s.kept.row(i)
		hit := Hit{Doc: uint32(row[keys]), Score: notScored, Values: values[i*keys : (i+1)*keys : (i+1)*keys]}
		for k := range s.columns {
			hit.Values[k] = s.columns[k].valueOf(row[k])
			if s.Sort[k].By == ByScore {
				hit.Score = document.DecodeFloat32(hit.Values[k].Number)
			}
		}
		if s.Collapse != nil {
			hit.Group = s.group.valueOf(row[keys+1])
		}
		if err := s.terms.Add(termCopies * hit.TermBytes()); err != nil {
			s.fail(err)
			return
		}
		s.hits = append(s.hits, hit)
	}
	s.hits = s.firstOf(s.hits)
	kept := 0
	for i := range s.hits {
		kept += s.hits[i].TermBytes()
	}
	s.terms.Lower(termCopies * kept)
}

// termCopies is how often a hit's terms are held: by the hit, and where hits are merged or sent.
const termCopies = 2

// TermBytes returns the length of the terms among the hit's values.
func (h *Hit) TermBytes() int {
	size := len(h.Group.Term)
	for i := range h.Values {
		size += len(h.Values[i].Term)
	}
	return size
}
