package table

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// sortStage keeps the first rows in an order. Without keys, that is the order in which they come.
type sortStage struct {
	keys  []sortKey
	limit int
}

type sortKey struct {
	column                 *Column
	descending, nullsFirst bool
}

func (s *sortStage) String() string {
	var parts []string
	for _, key := range s.keys {
		text := "sort " + key.column.String()
		if key.descending {
			text += " descending"
		}
		if key.nullsFirst {
			text += " nulls first"
		}
		parts = append(parts, text)
	}
	if s.limit != unbounded {
		parts = append(parts, "limit "+strconv.Itoa(s.limit))
	}
	return cmp.Or(strings.Join(parts, ", "), "keep all")
}

func (s *sortStage) makes() []*Column { return nil }

func (s *sortStage) reads() []*Column {
	columns := make([]*Column, len(s.keys))
	for i, key := range s.keys {
		columns[i] = key.column
	}
	return columns
}

// thenBy returns the same sort with a last key.
func (s *sortStage) thenBy(c *Column) *sortStage {
	return &sortStage{keys: append(slices.Clip(s.keys), sortKey{column: c}), limit: s.limit}
}

func (s *sortStage) open(w *worker, keep carried, next operator) operator {
	return &sortOperator{sorter: s.newSorter(w, keep.columns, forShard), next: next}
}

type sortOperator struct {
	*sorter
	next operator
}

func (o *sortOperator) finish() {
	o.worker.enough = false
	if b := o.result(); b.rows > 0 {
		o.next.push(b)
	}
	o.next.finish()
}

// sorter holds the first rows that it has been given so far. Rows pile up, and are sorted and cut
// now and then. The last of those that remain is the bound, and later rows are compared with it
// key by key, so most are dropped after one comparison of numbers.
type sorter struct {
	*sortStage
	worker      *worker
	columns     []*Column // the keys among them
	slots       []int
	keyAt       []int // each key's position in columns
	kept, spare []*Builder
	rows        int
	sorted      int        // how many rows there were after the last cut
	bound       []boundKey // nil until there have been enough rows
	after       Bookmark   // if not nil, only rows after it are taken
	portion     int        // how many rows are looked at before the bound may change

	views        []keyView
	chosen, tied []int32
	order        []int32
	resumed      []int32
	orders       []int8
}

type boundKey struct {
	Value
	Null bool
}

func (s *sortStage) newSorter(w *worker, columns []*Column, keep retention) *sorter {
	columns = columnSet{}.add(columns).add(s.reads()).sorted()
	o := &sorter{
		sortStage: s, worker: w, columns: columns, slots: w.slotsOf(columns), views: make([]keyView, len(s.keys)),
		kept: w.newBuilders(len(columns), keep), spare: w.newBuilders(len(columns), keep), portion: min(s.limit, batchRows),
	}
	for _, key := range s.keys {
		o.keyAt = append(o.keyAt, slices.Index(columns, key.column))
	}
	return o
}

func (o *sorter) finish() {}

func (o *sorter) push(b *batch) { o.pushFrom(b, o.slots) }

// pushFrom is push for a batch that has the columns in other slots.
func (o *sorter) pushFrom(b *batch, slots []int) {
	all := o.worker.firstRows(b.rows)
	if len(o.keys) == 0 || o.limit == 0 {
		o.append(b, slots, all[:min(b.rows, o.limit-o.rows)])
		o.sorted, o.worker.enough = o.rows, o.rows == o.limit
		return
	}
	const leastPile = 32 // rows, for which it is worth sorting
	for len(all) > 0 {
		portion := all[:min(len(all), o.portion)]
		all, o.portion = all[len(portion):], min(2*o.portion, batchRows)
		if o.after != nil {
			o.resumed = append(o.resumed[:0], o.beside(o.after, 1, b, slots, portion)...)
			portion = o.resumed
		}
		if o.bound != nil {
			portion = o.beside(o.bound, -1, b, slots, portion)
		}
		o.append(b, slots, portion)
		if o.rows >= o.limit && (o.bound == nil || o.rows-o.limit >= max(o.limit, leastPile)) {
			o.cut()
		}
	}
}

func (o *sorter) append(b *batch, slots []int, rows []int32) {
	for i := 0; i < len(slots) && len(rows) > 0; i++ {
		o.kept[i].appendRows(b.vectors[slots[i]], rows)
	}
	o.rows += len(rows)
}

// beside returns those of some rows that come before a bound if side is -1, or after it if that is 1, in their order.
func (o *sorter) beside(bound []boundKey, side int8, b *batch, slots []int, rows []int32) []int32 {
	chosen, tied := sized(o.worker, &o.chosen, len(rows))[:0], sized(o.worker, &o.tied, len(rows))
	for k := 0; k < len(o.keys) && len(rows) > 0; k++ {
		view, orders := &o.views[k], sized(o.worker, &o.orders, len(rows))
		view.read(o.worker, &o.keys[k], b.vectors[slots[o.keyAt[k]]], rows)
		view.compareWith(bound[k], orders)
		ties := 0
		for i, order := range orders {
			switch order {
			case side:
				chosen = append(chosen, rows[i])
			case 0:
				tied[ties] = rows[i]
				ties++
			}
		}
		rows = tied[:ties]
	}
	slices.Sort(chosen)
	return chosen
}

// cut sorts the rows, and drops those beyond the limit.
func (o *sorter) cut() {
	w := o.worker
	w.checkCancelled()
	order := sized(w, &o.order, o.rows)
	copy(order, w.firstRows(o.rows))
	for k := range o.keys {
		o.views[k].read(w, &o.keys[k], &o.kept[o.keyAt[k]].Vector, order)
	}
	slices.SortFunc(order, func(a, b int32) int {
		for k := range o.views {
			if c := o.views[k].compare(a, b); c != 0 {
				return c
			}
		}
		return cmp.Compare(a, b)
	})
	if o.rows >= o.limit {
		order, o.bound = order[:o.limit], o.bound[:0]
		for k := range o.views {
			o.bound = append(o.bound, o.views[k].boundAt(order[o.limit-1]))
		}
	}
	for i, kept := range o.kept {
		o.spare[i].take(&kept.Vector, order)
	}
	o.kept, o.spare = o.spare, o.kept
	o.rows, o.sorted = len(order), len(order)
}

// result returns the rows in order, as one batch.
func (o *sorter) result() *batch {
	if o.sorted < o.rows {
		o.cut()
	}
	b := &batch{rows: o.rows}
	for i, slot := range o.slots {
		b.set(slot, &o.kept[i].Vector)
	}
	return b
}
