package table

import (
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Input returns a column for a Computation. The source must have terms, or numbers in the encoding of the type.
func Input(t Type, source values.Source) *Column {
	return &Column{name: "input", typ: t, Field: &source}
}

// Computation evaluates an expression of Inputs outside any Plan, so that a values.Fill can use the
// kernels. It is for one goroutine. Its memory is a block for each part of the
// expression, and a bounded memo for each function of terms.
type Computation struct {
	expr Expr

	// These are opened when they are first needed, and again after a failure:
	worker     *worker
	evaluator  evaluator
	readers    []*valuesReader
	slots      []int
	batch      batch
	translator translator // of the result's terms, into those of the Batch
	handles    []int64
}

// NewComputation returns a Computation, which takes no memory until it is run.
func NewComputation(e Expr) *Computation { return &Computation{expr: e} }

func (c *Computation) open() {
	w := looseWorker()
	w.failures.fatal = true
	inputs, kept := ColumnsOf(c.expr), &keptRuns{limit: maxMemoBytes}
	*c = Computation{expr: c.expr, worker: w, evaluator: c.expr.open(w), slots: w.slotsOf(inputs)}
	for _, input := range inputs {
		source := input.Field.(*values.Source)
		c.readers = append(c.readers, w.newValuesReader(source, func(leaf *search.Leaf) (*storedTerms, int) {
			return newStoredTerms(group.OrdinalsOfLeaf(leaf, source.Field()), kept), 0
		}))
	}
}

// Run returns the cells of a batch's documents, which are valid until the next call. It returns nil if any of them fails.
func (c *Computation) Run(b *values.Batch) (cells *Vector) {
	if c.worker == nil {
		c.open()
	}
	c.batch.rows, c.batch.docs = len(b.Rows), docs{leaf: b.Leaf, block: b.Block, rows: b.Rows}
	err := fault.Guard(func() error {
		for i, r := range c.readers {
			c.batch.set(c.slots[i], r.read(&c.batch))
		}
		cells = c.evaluator.evaluate(&c.batch)
		return nil
	})
	if err != nil {
		c.worker = nil // Its memos may be half made.
	}
	return cells
}

// Fill is Run, and adds the cells to the batch. It reports false, and adds nothing, if any fails.
func (c *Computation) Fill(b *values.Batch) bool {
	cells := c.Run(b)
	if cells == nil {
		return false
	}
	results := cells.Values
	if cells.terms != nil {
		results = sized(c.worker, &c.handles, len(results))
		c.translator.forgetful = !b.HandlesLast()
		c.translator.translateBy(c.worker, cells, results, func(terms []string, handles []int64) {
			for i, term := range terms {
				handles[i] = b.Intern(bytesOf(term))
			}
		})
	}
	if cells.OneEach() {
		copy(b.OneEach(), results)
		return true
	}
	for row := range b.Rows {
		for at, end := cells.Span(row); at < end; at++ {
			b.Add(row, results[at])
		}
	}
	return true
}
