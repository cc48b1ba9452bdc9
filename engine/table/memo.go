package table

// memo lets a function of terms run once for each distinct one. It keeps a row of results for each
// that it has met. Results that are terms are interned, so the next function gains as much.
//
// Many distinct terms would make it hold as much as the column. So it starts afresh at maxMemoBytes,
// and gives up if it has saved little by then.
type memo struct {
	argument int // the position of the terms
	cache    handleCache
	results  *Builder
	served   int // rows, since results was last empty
	useless  bool

	unknown Vector
	rows    []int32
	spread  []int32
}

const maxMemoBytes = 4 << 20

// covers reports whether the memo can serve the evaluator's present arguments.
func (m *memo) covers(e *callEvaluator) bool {
	v := e.row.arguments[m.argument].Vector
	if m.useless || v.several || e.Takes == WholeCells && !v.OneEach() {
		return false
	}
	if m.results != nil && m.results.footprint()+m.results.interned.footprint() > maxMemoBytes {
		const servedPerResult = 2
		m.useless = m.served < servedPerResult*m.results.rows
		m.cache.forget()
		m.empty(e.worker)
	}
	before := m.cache.of
	if m.useless || !m.cache.covers(e.worker, v) {
		return false
	}
	if m.results == nil {
		m.results = e.worker.newBuilder(forShard)
		m.results.interned = newInterned()
	} else if m.cache.of != before {
		m.results.reset()
		m.served = 0
	}
	return true
}

func (m *memo) empty(w *worker) {
	w.release(m.results.interned.footprint())
	m.results.reset()
	m.results.interned, m.served = newInterned(), 0
}

func (m *memo) evaluate(e *callEvaluator, rows int) *Vector {
	a := &e.row.arguments[m.argument]
	v := a.Vector
	m.served += rows
	m.cache.lookUp(v.Values, sized(e.worker, &m.rows, len(v.Values)), func(missing []int64) {
		for i, handle := range missing {
			m.cache.set(handle, m.results.rows+i)
		}
		m.unknown = Vector{Values: missing, terms: v.terms}
		a.use(&m.unknown)
		e.runRows(len(missing), m.results)
	})
	e.out.take(&m.results.Vector, m.rows)
	if !v.OneEach() {
		m.addNulls(e.out, v, rows)
	}
	return &e.out.Vector
}

// addNulls gives results, of which there is a row for each value of v, the null rows that v has.
func (m *memo) addNulls(results *Builder, v *Vector, rows int) {
	starts := sized(results.worker, &m.spread, rows+1)
	if results.OneEach() {
		copy(starts, v.Starts)
	} else {
		gather(starts, results.Starts, v.Starts)
	}
	m.spread, results.Starts, results.rows = results.Starts, starts, rows
}
