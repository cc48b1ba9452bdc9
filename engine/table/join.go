package table

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

// Join adds the cells of another table's rows to the rows that have their keys. A row that has no
// match gets nulls.
type Join struct {
	Origin Origin
	// Source says to the Finder which table is meant. Name is the same for two Joins only if that is.
	Source any
	Name   string
	Fields []Piece
	// Merge puts the cells of all a row's matches in one, and lets each of several keys match. Without it, a
	// row is repeated for each match, and a key of several values, on either side, matches nothing.
	Merge bool
	// Listable says that the Finder can give all rows at once.
	Listable bool
}

// Wanted asks for rows of a Join's table.
type Wanted struct {
	Fields []int   // positions in Join.Fields
	Keys   []Value // each once; nil for all rows
}

// Found answers a Wanted. It is plain data.
type Found struct {
	// Table has the keys that each row matches, then a number that ascends and tells it from all other
	// rows, and then the fields. A row may have other keys beside one that is wanted.
	Table *Table
	// Size is how many rows there are in all.
	Size int
	// Failures say why some keys could not be looked up.
	Failures []string
}

// The columns of Found.Table.
const (
	foundKeys = iota
	foundNumbers
	foundFields
)

// Finder passes rows of a Join's source to use, during which it pays for them. It must be safe for concurrent use.
type Finder func(ctx context.Context, source any, wanted Wanted, use func(*Found)) error

// Join returns a column for each of a Join's fields.
func (p *Plan) Join(key Expr, j *Join) []*Column {
	s := &joinStage{Join: j, key: p.Compute(key), pieces: p.newPieces(j.Fields)}
	p.add(s)
	return s.columns
}

// AnyIn is true if any value of a cell is one of some, and otherwise false.
func AnyIn(e Expr, values []Value) Expr {
	values = slices.SortedFunc(slices.Values(values), Value.Compare)
	f := among(e.Type(), slices.Clone(values))
	f.Name, f.Takes, f.Block = "any "+f.Name, WholeCells, nil
	f.Row = func(r *Row) error {
		found := false
		for i := 0; i < r.Count(0) && !found; i++ {
			_, found = slices.BinarySearchFunc(values, r.Value(0, i), Value.Compare)
		}
		return r.AddBool(found)
	}
	return Call(Origin{}, f, e)
}

type joinStage struct {
	*Join
	pieces
	key *Column
}

func (s *joinStage) String() string {
	return printColumns("join "+s.Name+" on "+s.key.String()+" for", s.columns)
}
func (s *joinStage) reads() []*Column { return []*Column{s.key} }

func (s *joinStage) effect() effect {
	if s.Merge {
		return keepsRows
	}
	return repeatsRows
}

func (s *joinStage) only(live columnSet) stage {
	narrowed := *s
	narrowed.pieces = s.among(live)
	return &narrowed
}

func (s *joinStage) open(w *worker, keep carried, next operator) operator {
	j := &joiner{
		joinStage: s, operator: next, worker: w, reporter: w.newReporter(s.Origin), shared: w.joins.of(s),
		in: w.slot(s.key), slots: w.slotsOf(s.columns), out: w.newBuilders(len(s.columns), forBatch),
	}
	if !s.Merge {
		j.repeated = w.newSelection(keep.without(s.columns))
	}
	return j
}

var errSeveralKeys = errors.New("LOOKUP JOIN encountered multi-value")

// joiner is a Join on one worker. It asks for the keys that it meets, and remembers their rows, until
// it pays to fetch the whole table for all workers.
type joiner struct {
	*joinStage
	operator // the next
	worker   *worker
	reporter reporter
	shared   *sharedJoin
	in       int
	slots    []int
	out      []*Builder
	repeated *selection

	table   *joinTable
	cache   handleCache // of the numbers that terms have in table
	spelled []string
	unknown []Value // the keys that table has been given, and has no rows for yet
	keys    []int32 // for each value of the batch, its key's number in table

	// The rows that wait to be passed on. Row i is rows[i] of the batch, with matches[starts[i]:starts[i+1]] of the table.
	rows, starts, matches []int32
	scratch               []int32
}

func (j *joiner) push(b *batch) {
	v := b.vectors[j.in]
	j.lookUp(v)
	switch {
	case !v.several && j.matchSingly():
		j.emit(b, j.startsOfRows(v))
	case j.Merge:
		j.merge(b, v)
	default:
		j.repeat(b, v)
	}
}

// lookUp numbers the keys of a Vector, and sees to it that the table has their rows.
func (j *joiner) lookUp(v *Vector) {
	if whole := j.shared.whole(); whole != nil && whole != j.table {
		j.use(whole)
	} else if j.table == nil || !j.table.complete && j.table.bytes > j.worker.joins.run.batchBytes() {
		j.use(newJoinTable(j.worker, j.joinStage))
	}
	t, used := j.table, j.worker.used
	j.unknown = j.unknown[:0]
	j.number(v)
	if len(j.unknown) > 0 {
		j.shared.find(j.worker.ctx, j.unknown, func(found *Found) {
			t.add(found.Table)
			for _, cause := range found.Failures {
				j.reporter.fail(errors.New(cause))
			}
		})
		t.bytes += j.worker.used - used
	}
	if t.hasSeveral && slices.ContainsFunc(j.keys, func(key int32) bool { return t.several[key] }) {
		j.reporter.fail(errSeveralKeys)
	}
}

func (j *joiner) use(t *joinTable) {
	if j.table != nil {
		j.worker.release(j.table.bytes)
	}
	j.table = t
	j.cache.forget()
}

func (j *joiner) number(v *Vector) {
	keys := sized(j.worker, &j.keys, len(v.Values))
	switch {
	case j.key.typ.Kind != Bytes:
		j.table.numberNumbers(v.Values, keys, &j.unknown)
	case j.cache.covers(j.worker, v):
		j.cache.lookUp(v.Values, keys, func(missing []int64) { j.learn(v.terms, missing) })
	default:
		j.spelled = v.AppendTerms(j.spelled[:0])
		for i, term := range j.spelled {
			keys[i] = j.table.numberTerm(term, &j.unknown)
		}
	}
}

// learn caches the numbers of some handles. What one worker has found in a complete table serves all.
func (j *joiner) learn(terms dictionary, missing []int64) {
	var learned []atomic.Int32
	if stored, is := terms.(*storedTerms); is && j.table.complete {
		learned = j.shared.numbersOf(stored)
		missing = slices.DeleteFunc(missing, func(handle int64) bool {
			number := learned[handle].Load() - 1
			j.cache.set(handle, int(number))
			return number >= 0
		})
	}
	j.spelled = terms.appendTerms(j.spelled[:0], missing)
	for i, term := range j.spelled {
		number := j.table.numberTerm(term, &j.unknown)
		j.cache.set(missing[i], int(number))
		if learned != nil {
			learned[missing[i]].Store(number + 1)
		}
	}
}

// matchSingly lists the match of each key that has one, and reports whether none has more. It does not
// branch on the data, so that its reads of the table can overlap.
func (j *joiner) matchSingly() bool {
	matches, starts := sized(j.worker, &j.matches, len(j.keys)), sized(j.worker, &j.starts, len(j.keys)+1)
	gather(matches, j.table.only, j.keys)
	count, least := int32(0), int32(0)
	starts[0] = 0
	for i, match := range matches {
		matches[count], least = match, min(least, match)
		count += int32(oneIf(match >= 0))
		starts[i+1] = count
	}
	j.matches = matches[:count]
	return least != manyRows
}

// startsOfRows turns the starts that matchSingly has for each value into those of the rows.
func (j *joiner) startsOfRows(v *Vector) []int32 {
	switch {
	case len(j.matches) == len(v.Values):
		return v.Starts
	case v.OneEach():
		return j.starts
	}
	starts := sized(j.worker, &j.rows, len(v.Starts))
	gather(starts, j.starts, v.Starts)
	return starts
}

func (j *joiner) clear() {
	j.rows, j.matches, j.starts = j.rows[:0], j.matches[:0], append(j.starts[:0], 0)
}

// merge gives each row all its matches, each once, in the order of the table.
func (j *joiner) merge(b *batch, v *Vector) {
	j.clear()
	t := j.table
	for row := range b.rows {
		first, end := v.Span(row)
		before := len(j.matches)
		for _, key := range j.keys[first:end] {
			spare(j.worker, &j.matches, len(t.rowsOf(key)))
			j.matches = append(j.matches, t.rowsOf(key)...)
		}
		if end-first > 1 {
			j.matches = j.matches[:before+len(t.distinct(j.matches[before:]))]
		}
		spare(j.worker, &j.starts, 1)
		j.starts = append(j.starts, int32(len(j.matches)))
	}
	j.emit(b, j.starts)
}

// repeat makes a row for each match.
func (j *joiner) repeat(b *batch, v *Vector) {
	j.clear()
	for row := 0; row < b.rows && !j.worker.enough; row++ {
		var matches []int32
		if first, end := v.Span(row); end-first == 1 {
			matches = j.table.rowsOf(j.keys[first])
		} else if first < end {
			j.reporter.fail(errSeveralKeys)
		}
		for i := 0; i < max(1, len(matches)) && !j.worker.enough; i++ {
			if len(j.rows) == batchRows {
				j.flush(b)
			}
			if i < len(matches) {
				j.matches = append(j.matches, matches[i])
			}
			j.rows, j.starts = append(j.rows, int32(row)), append(j.starts, int32(len(j.matches)))
		}
	}
	j.flush(b)
}

func (j *joiner) flush(b *batch) {
	j.worker.checkCancelled()
	starts := j.starts
	if len(j.matches) == len(j.rows) {
		starts = nil
	}
	switch {
	case len(j.rows) == 0:
	case slices.Equal(j.rows, j.worker.firstRows(b.rows)):
		j.emit(b, starts)
	default:
		j.emit(j.repeated.take(b, j.rows), starts)
	}
	j.clear()
}

// emit passes a batch on with the cells of the matches. Without starts, each row has one.
func (j *joiner) emit(b *batch, starts []int32) {
	for i, out := range j.out {
		out.take(&j.table.fields[i].Vector, j.matches)
		out.regroup(starts, &j.scratch)
		b.set(j.slots[i], &out.Vector)
	}
	j.operator.push(b)
}
