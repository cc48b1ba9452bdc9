package table

import (
	"cmp"
	"maps"
	"slices"
)

// As no stage changes a column, a stage can be moved past any that neither makes what it reads
// nor depends on how many rows there are. Filters and limits move up, to leave less for the
// others. A sort moves down until it meets its limit, and then they move up together.

// rowStage is a stage that works on each row by itself, and keeps their order.
type rowStage interface {
	stage
	effect() effect
}

// effect is what a rowStage does to the number of rows.
type effect uint8

const (
	keepsRows effect = iota
	dropsRows
	repeatsRows // it drops none
)

type columnSet map[*Column]bool

func (s columnSet) add(columns []*Column) columnSet {
	for _, c := range columns {
		s[c] = true
	}
	return s
}

func (s columnSet) hasAny(columns []*Column) bool {
	return slices.ContainsFunc(columns, func(c *Column) bool { return s[c] })
}

// sorted lists the columns in an order that is the same on every node.
func (s columnSet) sorted() []*Column {
	return slices.SortedFunc(maps.Keys(s), func(a, b *Column) int { return cmp.Compare(a.id, b.id) })
}

func (p *Plan) add(s stage) {
	waiting := p.takeWaitingSort()
	switch s := s.(type) {
	case rowStage:
		p.stages = slices.Insert(p.stages, p.placeFor(s), stage(s))
		if waiting != nil {
			p.stages = append(p.stages, waiting)
		}
	case *sortStage:
		if waiting != nil && len(s.keys) == 0 {
			s.keys = waiting.keys
		}
		p.addSort(s)
	default:
		p.stages = append(p.stages, s)
	}
}

// takeWaitingSort removes the last stage if that is a sort without a limit.
func (p *Plan) takeWaitingSort() *sortStage {
	last := p.lastSort()
	if last == nil || last.limit != unbounded {
		return nil
	}
	p.stages = p.stages[:len(p.stages)-1]
	return last
}

// lastSort returns the last stage if that is a sort or a limit.
func (p *Plan) lastSort() *sortStage {
	if len(p.stages) == 0 {
		return nil
	}
	last, _ := p.stages[len(p.stages)-1].(*sortStage)
	return last
}

// placeFor returns where a stage goes. A filter does not pass another, which may guard it against failing.
func (p *Plan) placeFor(s rowStage) int {
	at := len(p.stages)
	if s.effect() != dropsRows {
		return at
	}
	reads := columnSet{}.add(s.reads())
	for ; at > 0; at-- {
		before, is := p.stages[at-1].(rowStage)
		if !is || before.effect() == dropsRows || reads.hasAny(before.makes()) {
			break
		}
	}
	return at
}

// addSort puts a sort that has a limit before the stages that it does not need. If one of those
// repeats rows, the limit is applied again after them.
func (p *Plan) addSort(s *sortStage) {
	if s.limit == unbounded {
		p.stages = append(p.stages, s)
		return
	}
	var postponed []stage
	needed, countMatters, repeated := columnSet{}.add(s.reads()), false, false
	for at := len(p.stages) - 1; at >= 0; at-- {
		before, is := p.stages[at].(rowStage)
		if !is {
			break
		}
		effect := before.effect()
		if effect == dropsRows || effect == repeatsRows && countMatters || needed.hasAny(before.makes()) {
			needed.add(before.reads())
			countMatters = countMatters || effect != keepsRows
			continue
		}
		postponed = append(postponed, before)
		repeated = repeated || effect == repeatsRows
		p.stages = slices.Delete(p.stages, at, at+1)
	}
	if last := p.lastSort(); last != nil && len(s.keys) == 0 {
		last.limit = min(last.limit, s.limit)
	} else {
		p.stages = append(p.stages, s)
	}
	slices.Reverse(postponed)
	p.stages = append(p.stages, postponed...)
	if repeated {
		p.stages = append(p.stages, &sortStage{limit: s.limit})
	}
}

// prune returns the stages without those, and those parts of them, that no wanted column depends on.
func prune(stages []stage, wanted []*Column) (kept []stage) {
	live := columnSet{}.add(wanted)
	for _, s := range slices.Backward(stages) {
		if row, is := s.(rowStage); is && row.effect() == keepsRows && !live.hasAny(s.makes()) {
			continue
		}
		if wide, is := s.(interface{ only(live columnSet) stage }); is {
			s = wide.only(live)
		}
		live.add(s.reads())
		kept = append(kept, s)
	}
	slices.Reverse(kept)
	return kept
}

// step is a stage, with what is needed after it.
type step struct {
	stage
	keep carried
}

// schedule works out what each stage must carry along, and which columns the first needs. If load
// is not nil, it gives the stage that reads columns from the shard, which comes just before their first use.
func schedule(stages []stage, wanted []*Column, load func(columns []*Column) stage) (steps []step, inputs []*Column) {
	loaded := columnSet{}
	for _, s := range stages {
		missing := slices.DeleteFunc(columnSet{}.add(s.reads()).sorted(), func(c *Column) bool { return c.Field == nil || loaded[c] })
		if load != nil && len(missing) > 0 {
			loaded.add(missing)
			steps = append(steps, step{stage: load(missing)})
		}
		steps = append(steps, step{stage: s})
	}
	live, loadsLater := columnSet{}.add(wanted), false
	for _, c := range wanted {
		if load != nil && c.Field != nil && !loaded[c] { // The caller loads it, for the rows that remain.
			delete(live, c)
			loadsLater = true
		}
	}
	for i, s := range slices.Backward(steps) {
		if row, is := s.stage.(rowStage); !is || row.effect() != keepsRows {
			steps[i].keep = carried{columns: live.sorted(), docs: loadsLater}
		}
		for _, c := range s.makes() {
			delete(live, c)
		}
		live.add(s.reads())
		_, loads := s.stage.(*loadStage)
		loadsLater = loadsLater || loads
	}
	return steps, live.sorted()
}

// chain opens steps, of which the last feeds a given operator, and returns the first.
func (w *worker) chain(steps []step, last operator) operator {
	for _, s := range slices.Backward(steps) {
		last = w.timed(s.stage, s.open(w, s.keep, last))
	}
	return last
}
