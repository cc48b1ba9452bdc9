package table

import "slices"

// Splitter cuts a term into pieces, each of which goes to a column of its own.
type Splitter struct {
	// Name is the same for two Splitters only if they do the same.
	Name   string
	Pieces []Piece
	// ScratchBytes, if not nil, says how much memory cutting a term takes.
	ScratchBytes func(term string) int
	// Open returns, for one goroutine, what cuts a term. That may add any number of values to each
	// piece, but none if it fails.
	Open func(add func(piece int, v Value)) func(term string) error
}

// Piece describes a column that a stage makes.
type Piece struct {
	Name string
	Type Type
}

// Split returns a column for each piece. A cell of several terms gets the pieces of all.
func (p *Plan) Split(origin Origin, terms Expr, splitter *Splitter) []*Column {
	s := &splitStage{Splitter: splitter, origin: origin, from: p.Compute(terms), pieces: p.newPieces(splitter.Pieces)}
	p.add(s)
	return s.columns
}

// pieces are the columns of a stage that makes several, of which it need only make those that are used.
type pieces struct {
	columns   []*Column
	positions []int // of each column among all that the stage could make
}

func (p *Plan) newPieces(all []Piece) pieces {
	made := pieces{positions: positions(len(all))}
	for _, piece := range all {
		made.columns = append(made.columns, p.newColumn(piece.Name, piece.Type))
	}
	return made
}

func (p pieces) makes() []*Column { return p.columns }

func (p pieces) among(live columnSet) (used pieces) {
	for i, c := range p.columns {
		if live[c] {
			used.columns, used.positions = append(used.columns, c), append(used.positions, p.positions[i])
		}
	}
	return used
}

type splitStage struct {
	*Splitter
	pieces
	origin Origin
	from   *Column
}

func (s *splitStage) String() string {
	return printColumns("split "+s.from.String()+" by "+s.Name+" into", s.columns)
}
func (s *splitStage) reads() []*Column { return []*Column{s.from} }
func (s *splitStage) effect() effect   { return keepsRows }

func (s *splitStage) only(live columnSet) stage {
	narrowed := *s
	narrowed.pieces = s.among(live)
	return &narrowed
}

func (s *splitStage) open(w *worker, _ carried, next operator) operator {
	o := &splitter{
		splitStage: s, operator: next, reporter: w.newReporter(s.origin), worker: w,
		in: w.slot(s.from), slots: w.slotsOf(s.columns), out: w.newBuilders(len(s.columns), forBatch),
	}
	o.cut = s.Open(func(piece int, v Value) {
		if at := slices.Index(s.positions, piece); at >= 0 {
			o.target[at].Add(s.columns[at].typ.Kind, v)
		}
	})
	return o
}

// splitter remembers the pieces of each distinct term, on the same terms as a memo.
type splitter struct {
	*splitStage
	operator // the next
	reporter reporter
	worker   *worker
	in       int
	slots    []int
	out      []*Builder

	cut     func(term string) error
	target  []*Builder // of cut
	scratch int        // bytes that are reserved for it
	spelled []string

	cache        handleCache
	known        []*Builder // a row for each term in the cache
	served       int        // terms, since known was last empty
	useless      bool
	rows, starts []int32
}

func (o *splitter) push(b *batch) {
	v := b.vectors[o.in]
	if o.remembers(v) {
		o.recall(v)
	} else {
		for _, out := range o.out {
			out.reset()
		}
		o.cutAll(v, o.out)
	}
	for i, out := range o.out {
		out.regroup(v.Starts, &o.starts)
		b.set(o.slots[i], &out.Vector)
	}
	o.operator.push(b)
}

// remembers reports whether the cache is to serve a Vector.
func (o *splitter) remembers(v *Vector) bool {
	const servedPerResult = 2
	bytes := 0
	for _, known := range o.known {
		bytes += 8*len(known.Values) + known.interned.footprint()
	}
	if bytes > maxMemoBytes*len(o.known) {
		o.useless = o.served < servedPerResult*o.known[0].rows
		o.cache.forget()
		for _, known := range o.known {
			o.worker.release(known.interned.footprint())
			known.reset()
			known.interned = newInterned()
		}
		o.served = 0
	}
	before := o.cache.of
	if o.useless || !o.cache.covers(o.worker, v) {
		return false
	}
	if o.known == nil {
		o.known = o.worker.newInterningBuilders(len(o.columns))
	} else if o.cache.of != before {
		for _, known := range o.known {
			known.reset()
		}
		o.served = 0
	}
	return true
}

func (o *splitter) recall(v *Vector) {
	o.served += len(v.Values)
	o.cache.lookUp(v.Values, sized(o.worker, &o.rows, len(v.Values)), func(missing []int64) {
		for i, handle := range missing {
			o.cache.set(handle, o.known[0].rows+i)
		}
		o.cutAll(&Vector{Values: missing, terms: v.terms}, o.known)
	})
	for i, out := range o.out {
		out.take(&o.known[i].Vector, o.rows)
	}
}

// cutAll appends a row of pieces for each value.
func (o *splitter) cutAll(v *Vector, target []*Builder) {
	o.target, o.spelled = target, v.AppendTerms(o.spelled[:0])
	for _, term := range o.spelled {
		o.worker.checkCancelled() // A pattern can take long on each.
		if o.ScratchBytes != nil {
			more := max(o.ScratchBytes(term)-o.scratch, 0)
			o.worker.reserve(more)
			o.scratch += more
		}
		if err := o.cut(term); err != nil {
			o.reporter.fail(err)
		}
		for _, out := range target {
			out.EndRow()
		}
	}
	clear(o.spelled)
}

// newInterningBuilders returns Builders whose terms go into lasting dictionaries of their own.
func (w *worker) newInterningBuilders(n int) []*Builder {
	builders := w.newBuilders(n, forShard)
	for _, b := range builders {
		b.interned = newInterned()
	}
	return builders
}

// regroup makes row i out of the present rows from starts[i] to before starts[i+1]. Empty starts
// leave the rows as they are. It swaps memory with a scratch slice.
func (b *Builder) regroup(starts []int32, scratch *[]int32) {
	if len(starts) == 0 {
		return
	}
	merged := sized(b.worker, scratch, len(starts))
	if b.OneEach() {
		copy(merged, starts)
	} else {
		gather(merged, b.Starts, starts)
	}
	*scratch, b.Starts, b.rows = b.Starts, merged, len(starts)-1
	most := int32(0)
	for i := range b.rows {
		most = max(most, merged[i+1]-merged[i])
	}
	b.several = most > 1
}
