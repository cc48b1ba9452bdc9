package table

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/memory"
)

// joinTable holds rows of a Join's source, by key. Keys are numbered from 1 as they are added, and
// 0 stands for any that a complete table lacks. A complete table is only read, by any number of workers.
type joinTable struct {
	worker   *worker // pays for it
	stage    *joinStage
	complete bool
	bytes    int // that a table which is not complete has reserved

	terms   *interned
	numbers group.Table[uint32]
	// dense stands in for numbers if the table is complete, and its keys lie close together. It has
	// the number of each key from least on, and then a 0.
	dense     []int32
	least     int64
	denseKeys int

	// By key:
	starts     []int32 // into rows, and one more
	only       []int32 // its row if it has exactly one, and else noRow or manyRows
	several    []bool  // a row that has it among other keys was left out
	hasSeveral bool

	rows    []int32
	serials []int64    // by row, the number that the Finder gave it
	fields  []*Builder // with lasting dictionaries, so that later stages work on each term once
}

const (
	noRow    = -1
	manyRows = -2
)

func newJoinTable(w *worker, s *joinStage) *joinTable {
	return &joinTable{
		worker: w, stage: s, terms: newInterned(), numbers: group.Table[uint32]{Reserve: w.tryReserve},
		starts: []int32{0, 0}, only: []int32{noRow}, several: []bool{false}, fields: w.newInterningBuilders(len(s.columns)),
	}
}

func (t *joinTable) keyCount() int { return 1 + t.terms.size() + t.numbers.Len() + t.denseKeys }

func (t *joinTable) rowsOf(key int32) []int32 { return t.rows[t.starts[key]:t.starts[key+1]] }

// numberTerm returns the number of a key. If that is new, and the table is not complete, it is added, and appended to unknown.
func (t *joinTable) numberTerm(term string, unknown *[]Value) int32 {
	if handle, found := t.terms.handles[term]; found {
		return handle + 1
	}
	if t.complete {
		return 0
	}
	spare(t.worker, unknown, 1)
	*unknown = append(*unknown, TermValue(term))
	return int32(t.terms.add(t.worker, term)) + 1
}

// numberNumbers is numberTerm for many numbers.
func (t *joinTable) numberNumbers(values []int64, keys []int32, unknown *[]Value) {
	if t.dense != nil {
		for i, n := range values {
			keys[i] = t.findDense(n)
		}
		return
	}
	if t.complete {
		for i, n := range values {
			keys[i] = t.numbers.Find(0, n) + 1
		}
		return
	}
	check(t.numbers.MakeRoom(1, len(values)))
	for i, n := range values {
		known := t.numbers.Len()
		keys[i] = t.numbers.Group(0, n) + 1
		if t.numbers.Len() > known {
			spare(t.worker, unknown, 1)
			*unknown = append(*unknown, IntValue(n))
		}
	}
}

// addAll makes an empty table complete.
func (t *joinTable) addAll(found *Table) {
	if numbers := found.Columns[foundKeys].Numbers; len(numbers) > 0 {
		t.addNumbers(numbers)
	}
	for _, term := range found.Columns[foundKeys].Terms {
		t.terms.add(t.worker, term)
	}
	t.add(found)
	t.complete = true
}

func (t *joinTable) addNumbers(numbers []int64) {
	const placesPerKey = 8 // of dense, which then is no larger than a hash table
	t.least = slices.Min(numbers)
	span := uint64(slices.Max(numbers) - t.least)
	if span >= uint64(placesPerKey*len(numbers)) {
		check(t.numbers.MakeRoom(1, len(numbers)))
		for _, n := range numbers {
			t.numbers.Group(0, n)
		}
		return
	}
	grow(t.worker, &t.dense, int(span)+2)
	for _, n := range numbers {
		if t.dense[n-t.least] == 0 {
			t.denseKeys++
			t.dense[n-t.least] = int32(t.denseKeys)
		}
	}
}

func (t *joinTable) findDense(n int64) int32 {
	return t.dense[min(uint64(n-t.least), uint64(len(t.dense)-1))]
}

// add takes the rows of the keys that have been numbered since the last call.
func (t *joinTable) add(found *Table) {
	w, firstKey, firstRow := t.worker, int32(len(t.only)), int32(len(t.serials))
	grow(w, &t.only, t.keyCount())
	grow(w, &t.several, t.keyCount())
	grow(w, &t.starts, t.keyCount()+1)
	pairs := t.pairs(found, firstKey)
	defer w.release(memory.SizeOf[keyedRow](cap(pairs)))
	// This is a counting sort by key, in which only is first the count, and then the next free place.
	for _, pair := range pairs {
		t.only[pair.key]++
	}
	for key := int(firstKey); key < len(t.only); key++ {
		t.starts[key+1] = t.starts[key] + t.only[key]
		t.only[key] = t.starts[key]
	}
	grow(w, &t.rows, len(t.rows)+len(pairs))
	for _, pair := range pairs {
		t.rows[t.only[pair.key]] = firstRow + pair.row
		t.only[pair.key]++
	}
	for key := firstKey; int(key) < len(t.only); key++ {
		switch rows := t.rowsOf(key); len(rows) {
		case 0:
			t.only[key] = noRow
		case 1:
			t.only[key] = rows[0]
		default:
			t.only[key] = manyRows
		}
	}
	if found.Rows == 0 {
		return
	}
	spare(w, &t.serials, found.Rows)
	t.serials = append(t.serials, found.Columns[foundNumbers].Numbers...)
	for i, field := range t.fields {
		field.appendRows(found.Columns[foundFields+i].vector(), w.firstRows(found.Rows))
	}
}

type keyedRow struct{ key, row int32 }

// pairs lists the matches of the keys from a number on, in the order of the rows.
func (t *joinTable) pairs(found *Table, firstKey int32) (pairs []keyedRow) {
	cells := &found.Columns[foundKeys]
	spare(t.worker, &pairs, cells.Len())
	for row := range found.Rows {
		first, end := cells.Span(row)
		for at := first; at < end; at++ {
			pair := keyedRow{t.find(cells.Value(at)), int32(row)}
			switch {
			case pair.key < firstKey:
			case end-first > 1 && !t.stage.Merge:
				t.several[pair.key], t.hasSeveral = true, true
			case len(pairs) == 0 || pairs[len(pairs)-1] != pair: // A cell has its numbers in order, but may repeat one.
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// find returns the number of a key, or 0.
func (t *joinTable) find(key Value) int32 {
	if t.dense != nil {
		return t.findDense(key.Number)
	}
	if t.stage.key.typ.Kind != Bytes {
		return t.numbers.Find(0, key.Number) + 1
	}
	if handle, found := t.terms.handles[key.Term]; found {
		return handle + 1
	}
	return 0
}

// distinct orders rows as their source does, and drops those that it has been given twice.
func (t *joinTable) distinct(rows []int32) []int32 {
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(t.serials[a], t.serials[b]) })
	return slices.CompactFunc(rows, func(a, b int32) bool { return t.serials[a] == t.serials[b] })
}

// joins is what the workers of a Run share of its Joins.
type joins struct {
	run *Run

	mu      sync.Mutex
	byStage map[string]*sharedJoin
}

func (j *joins) of(s *joinStage) *sharedJoin {
	j.mu.Lock()
	defer j.mu.Unlock()
	name := s.String()
	if j.byStage[name] == nil {
		if j.byStage == nil {
			j.byStage = map[string]*sharedJoin{}
		}
		shared := &sharedJoin{run: j.run, stage: s, worker: j.run.newWorker(), numbers: map[*storedTerms][]atomic.Int32{}}
		shared.fetchAll = sync.OnceValue(shared.tryAll)
		j.byStage[name] = shared
	}
	return j.byStage[name]
}

func (j *joins) close() {
	for _, shared := range j.byStage {
		shared.worker.close()
	}
}

// sharedJoin decides when a Join's whole table is fetched, and holds it.
type sharedJoin struct {
	run      *Run
	stage    *joinStage
	worker   *worker
	asked    atomic.Int64 // keys, by all workers
	worthAll atomic.Bool
	fetchAll func() *joinTable

	mu      sync.Mutex // guards numbers, and worker once the table is complete
	numbers map[*storedTerms][]atomic.Int32
}

const (
	// rowsPerKey is how many rows of a whole table are fetched in the time of asking for one key.
	rowsPerKey = 32
	// shareOfMemory is the part of the requests' memory that the rows of a whole table may take as
	// they arrive. They are held some three times over while the joinTable is built.
	shareOfMemory = 16
)

// find asks for the rows of some keys.
func (s *sharedJoin) find(ctx context.Context, keys []Value, use func(*Found)) {
	check(s.run.options.Find(ctx, s.stage.Source, Wanted{Fields: s.stage.positions, Keys: keys}, func(found *Found) {
		use(found)
		const leastRowBytes = 24
		asked, rowBytes := int(s.asked.Add(int64(len(keys)))), max(leastRowBytes, found.Table.Size()/max(1, found.Table.Rows))
		pool := s.run.options.Memory
		fits := pool == nil || int64(rowBytes*found.Size) <= pool.Limit()/shareOfMemory
		s.worthAll.Store(s.worthAll.Load() || s.stage.Listable && fits && asked*rowsPerKey >= found.Size)
	}))
}

// whole returns the complete table, or nil if there is to be none yet.
func (s *sharedJoin) whole() *joinTable {
	if !s.worthAll.Load() {
		return nil
	}
	return s.fetchAll()
}

// numbersOf returns, for each ordinal, one more than its term's number in the complete table, or 0 if that is not known yet.
func (s *sharedJoin) numbersOf(terms *storedTerms) []atomic.Int32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.numbers[terms] == nil {
		s.worker.reserve(memory.SizeOf[int32](terms.size()))
		s.numbers[terms] = make([]atomic.Int32, terms.size())
	}
	return s.numbers[terms]
}

// tryAll returns nil if the table cannot be had, as when it is larger than it seemed. The workers
// then go on asking by key, and so meet any failure that is not about its size.
func (s *sharedJoin) tryAll() *joinTable {
	t := newJoinTable(s.worker, s.stage)
	err := fault.Guard(func() error {
		return s.run.options.Find(s.run.ctx, s.stage.Source, Wanted{Fields: s.stage.positions},
			func(found *Found) { t.addAll(found.Table) })
	})
	if err != nil {
		s.worker.close()
		return nil
	}
	return t
}
