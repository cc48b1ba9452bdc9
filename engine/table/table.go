package table

import "github.com/taut-search/taut/engine/memory"

// Table is rows that depend on no shard. It is plain data, and can be sent to another node.
type Table struct {
	Rows    int
	Columns []Cells
}

// Cells is one column of a Table. Its values are either Numbers or Terms.
type Cells struct {
	Numbers []int64  `codec:",omitempty"`
	Terms   []string `codec:",omitempty"`
	Starts  []int32  `codec:",omitempty"` // as in a Vector
}

// Span returns the positions of a row's values.
func (c *Cells) Span(row int) (first, end int) { return (&Vector{Starts: c.Starts}).Span(row) }

// Len returns the number of values in all rows.
func (c *Cells) Len() int { return len(c.Numbers) + len(c.Terms) }

// Value returns the value at a position.
func (c *Cells) Value(at int) Value {
	if len(c.Terms) > 0 {
		return Value{Term: c.Terms[at]}
	}
	return Value{Number: c.Numbers[at]}
}

// Cell returns the values of a row.
func (c *Cells) Cell(row int) (values []Value) {
	for at, end := c.Span(row); at < end; at++ {
		values = append(values, c.Value(at))
	}
	return values
}

// AddCell adds a row. It is for small tables that are made by hand.
func (c *Cells) AddCell(kind Kind, values ...Value) {
	if len(c.Starts) == 0 {
		c.Starts = append(c.Starts, 0)
	}
	for _, v := range values {
		if kind == Bytes {
			c.Terms = append(c.Terms, v.Term)
		} else {
			c.Numbers = append(c.Numbers, v.Number)
		}
	}
	c.Starts = append(c.Starts, int32(c.Len()))
}

// Slice returns the rows from first to before end. They share the Table's values.
func (t *Table) Slice(first, end int) *Table {
	part := &Table{Rows: end - first, Columns: make([]Cells, len(t.Columns))}
	for i := 0; i < len(t.Columns) && first < end; i++ {
		c, cells := &t.Columns[i], &part.Columns[i]
		from, _ := c.Span(first)
		_, to := c.Span(end - 1)
		if len(c.Terms) > 0 {
			cells.Terms = c.Terms[from:to]
		} else {
			cells.Numbers = c.Numbers[from:to]
		}
		for row := first; row <= end && len(c.Starts) > 0; row++ {
			cells.Starts = append(cells.Starts, c.Starts[row]-int32(from))
		}
	}
	return part
}

// Size returns about how many bytes the Table takes.
func (t *Table) Size() (bytes int) {
	for _, c := range t.Columns {
		bytes += memory.SizeOf[int64](len(c.Numbers)) + memory.SizeOf[string](len(c.Terms)) + memory.SizeOf[int32](len(c.Starts))
		for _, term := range c.Terms {
			bytes += len(term)
		}
	}
	return bytes
}

// vector returns the same cells as a Vector.
func (c *Cells) vector() *Vector {
	v := &Vector{Values: c.Numbers, Starts: c.Starts}
	if len(c.Terms) > 0 {
		v.Values, v.terms = make([]int64, len(c.Terms)), &termList{terms: c.Terms}
		for i := range v.Values {
			v.Values[i] = int64(i)
		}
	}
	for i := 1; i < len(c.Starts); i++ {
		v.several = v.several || c.Starts[i]-c.Starts[i-1] > 1
	}
	return v
}

// batch returns the rows as a batch that has the columns in the given slots.
func (t *Table) batch(slots []int) *batch {
	b := &batch{rows: t.Rows}
	for i, slot := range slots {
		b.set(slot, t.Columns[i].vector())
	}
	return b
}

// collector is the operator that makes a Table of all that it is given.
type collector struct {
	worker   *worker
	slots    []int
	builders []*Builder
	rows     int
}

func (w *worker) newCollector(slots []int) *collector {
	return &collector{worker: w, slots: slots, builders: w.newBuilders(len(slots), forGood)}
}

func (c *collector) push(b *batch) {
	for i, slot := range c.slots {
		c.builders[i].appendRows(b.vectors[slot], c.worker.firstRows(b.rows))
	}
	c.rows += b.rows
}

func (c *collector) finish() {}

func (c *collector) table() *Table {
	t := &Table{Rows: c.rows, Columns: make([]Cells, len(c.builders))}
	for i, b := range c.builders {
		t.Columns[i] = Cells{Numbers: b.Values, Starts: b.Starts}
		if b.terms != nil { // Each value was given a term of its own, in order.
			t.Columns[i] = Cells{Terms: b.own.terms, Starts: b.Starts}
		}
	}
	return t
}

// positions returns the numbers below n, as slots.
func positions(n int) []int {
	slots := make([]int, n)
	for i := range slots {
		slots[i] = i
	}
	return slots
}
