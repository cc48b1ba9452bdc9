package write

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/parallel"
)

// This file is about writes to time series indices. A point's time chooses its backing
// index, and its dimensions and time make its id.

// extensionMargin is added to the look-ahead when a period is extended, so that the points of a
// clock that runs that far ahead do not need a change of the cluster state each.
const extensionMargin = 5 * time.Minute

// point is an op's document, as its destination's index reads it.
type point struct {
	mapping.Point
	readBy *mapping.Mapping // nil if the op is no point
	err    error
}

func (p *point) read(m *mapping.Mapping, op *Op) {
	p.readBy = m
	p.Point, p.err = m.ReadPoint(op.Source, op.Templates)
}

func (to *destination) takesPoints() bool {
	return to.index != nil && to.index.Mapping.IsTimeSeries() && to.index.Mapping.LoadErr() == nil
}

// readPoints returns a point for each op, or nil if none goes to a time series. It also lets
// data streams catch up with the present.
func (s *Service) readPoints(ctx context.Context, ops []Op, destinations map[string]*destination) (points []point) {
	for _, to := range destinations {
		if points == nil && to.takesPoints() {
			points = make([]point, len(ops))
		}
	}
	parallel.For(len(points), grain, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			op := &ops[i]
			if to := destinations[op.Index]; !op.finished && to.takesPoints() && (op.Action == bulk.Index || op.Action == bulk.Create) {
				points[i].read(to.index.Mapping.Compiled(), op)
			}
		}
	})
	for i := range points {
		if p := &points[i]; p.readBy != nil && p.err == nil {
			s.extendTo(ctx, destinations[ops[i].Index], ops[i].Index, p.Time)
		}
	}
	return points
}

// extendTo moves the end of a data stream's period past a point, unless that lies beyond the look-ahead.
func (s *Service) extendTo(ctx context.Context, to *destination, name string, at time.Time) {
	for to.canExtendTo(at) {
		ctx, cancel := context.WithTimeout(ctx, masterTimeout)
		extended, err := s.node.Master.Submit(ctx, &state.ExtendPeriod{
			Index: to.index.ID(), End: to.lookAhead().Add(extensionMargin).Truncate(time.Second),
		})
		cancel()
		if err != nil {
			to.err = compat.AsError(err)
			return
		}
		to.lookUp(extended, name) // which may have rolled over meanwhile
		to.open()
	}
}

// canExtendTo reports whether a time lies after the end of a data stream's period, and within its look-ahead.
func (to *destination) canExtendTo(at time.Time) bool {
	return to.stream != nil && to.err == nil && to.takesPoints() && !at.Before(to.period().End) && at.Before(to.lookAhead())
}

func (to *destination) lookAhead() time.Time {
	return time.Now().Add(settings.LookAheadTime.Get(to.index.Settings))
}

// period returns that of the destination's index.
func (to *destination) period() state.Period {
	if to.knownPeriod == nil {
		to.knownPeriod = new(to.index.Period())
	}
	return *to.knownPeriod
}

// at returns the destination for the points of a time, or nil if there is none.
func (to *destination) at(t time.Time) *destination {
	if to.period().Holds(t) {
		return to
	}
	if to.earlier == nil && to.stream != nil {
		for _, index := range slices.Backward(to.seenIn.TimeSeries(to.stream)) {
			backing := &destination{index: index, alias: to.alias, stream: to.stream, isStream: true, byIndex: to.byIndex}
			backing.open()
			to.earlier = append(to.earlier, backing)
		}
	}
	for _, backing := range to.earlier {
		if backing.period().Holds(t) {
			return backing
		}
	}
	return nil
}

// placePoint returns the destination of an op on a time series, and gives a point its id.
func (s *Service) placePoint(ctx context.Context, r *Request, op *Op, named *destination, p *point) (*destination, *compat.Error) {
	if op.Action == bulk.Update {
		return nil, compat.IllegalArgument("update is not supported because the destination index [%s] is in time series mode",
			named.index.Name)
	}
	if err := named.refusal(op.Item, r.Verbatim); err != nil || op.Action == bulk.Delete {
		return named, err
	}
	if p.readBy == nil { // the stream has only just become a time series
		p.read(named.index.Mapping.Compiled(), op)
	}
	to := named.at(p.Time)
	if to != nil && to.index.Mapping.Compiled() != p.readBy && to.takesPoints() {
		p.read(to.index.Mapping.Compiled(), op)
	}
	if to != nil && to.err == nil && to.takesPoints() && p.Provisional {
		if err := s.mapAhead(ctx, to, op); err != nil {
			return nil, compat.AsError(err)
		}
		p.read(to.index.Mapping.Compiled(), op)
	}
	switch {
	case p.err != nil:
		return nil, compat.AsError(p.err)
	case to == nil && named.err != nil:
		return nil, named.err
	case to == nil:
		return nil, named.outOfTime(p.Time)
	case op.ID == nil || r.Copied:
		op.ID = p.ID[:]
	case r.Verbatim && len(op.ID) == len(p.ID): // Elasticsearch's ids start with their series too
	case !bytes.Equal(op.ID, p.ID[:]):
		return nil, compat.IllegalArgument("_id must be unset or set to [%s] but was [%s] because [%s] is in time_series mode",
			p.ID[:], op.ID, to.index.Name)
	}
	return to, nil
}

// mapAhead commits a point's new fields before its id is made, so that all points agree on which are dimensions.
// A document that does not fit the mapping is left for its primary to refuse.
func (s *Service) mapAhead(ctx context.Context, to *destination, op *Op) error {
	account := memory.Account{Pool: &s.node.Memory.WriteBatches, Label: "new fields of a point"}
	defer account.ReleaseAll()
	addition, err := to.index.Mapping.Compiled().Index(s.documentOf(op, &account), new(document.Doc))
	if err == nil && addition != nil {
		_, err = to.index.Mapping.Compiled().MergeDynamic(addition)
	}
	if err == nil && addition != nil {
		ctx, cancel := context.WithTimeout(ctx, masterTimeout)
		defer cancel()
		var committed *state.State
		change := &state.PutMapping{Indices: []state.IndexID{to.index.ID()}, Mapping: addition, Dynamic: true}
		committed, err = s.node.Master.Submit(ctx, change)
		to.index = cmp.Or(committed.Index(to.index.ID()), to.index)
	}
	if err != nil && compat.AsError(err).Status == http.StatusBadRequest {
		return nil
	}
	return err
}

// tryPoint returns why a write would find no place for a point: it has no dimension, or no index takes its time.
func tryPoint(current *state.State, m *mapping.Mapping, op *Op) error {
	if !m.IsTimeSeries() {
		return nil
	}
	p, err := m.ReadPoint(op.Source, op.Templates)
	if err != nil {
		return err
	}
	to := destination{byIndex: map[string]map[int]*shardOps{}}
	to.lookUp(current, op.Index)
	if to.takesPoints() && to.at(p.Time) == nil && !to.canExtendTo(p.Time) {
		return to.outOfTime(p.Time)
	}
	return nil
}

func (to *destination) outOfTime(t time.Time) *compat.Error {
	if to.stream != nil {
		var ranges []string
		for _, backing := range slices.Backward(to.earlier) {
			ranges = append(ranges, "["+compat.FormatTime(backing.period().Start)+","+compat.FormatTime(backing.period().End)+"]")
		}
		return compat.Errorf(http.StatusBadRequest, "timestamp_error",
			"the document timestamp [%s] is outside of ranges of currently writable indices [%s]",
			compat.FormatTime(t), strings.Join(ranges, ""))
	}
	rule, bound := "smaller", to.period().End
	if t.Before(to.period().Start) {
		rule, bound = "larger", to.period().Start
	}
	cause := compat.IllegalArgument("time series index @timestamp value [%s] must be %s than %s",
		compat.FormatTime(t), rule, compat.FormatTime(bound))
	return compat.Errorf(http.StatusBadRequest, "document_parsing_exception", "failed to parse: %s", cause.Reason).CausedBy(cause)
}
