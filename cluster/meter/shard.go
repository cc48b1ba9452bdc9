package meter

import (
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A copy keeps figures for so many labels, of at most that length, and no others.
const maxGroups, maxLabel = 256, 256

// Shard counts the requests to one copy of a shard, which its engine does not see as such.
type Shard struct {
	Phases
	Suggests, Scrolls Meter
	Contexts          atomic.Int64 // that hold a reader now

	Gets, Found Meter

	Bulks                          Meter
	BulkBytes, Failed, NoopUpdates atomic.Int64

	groups     sync.Map // from label to *Phases
	groupCount atomic.Int32
}

// Phases counts the two halves of searches.
type Phases struct{ Queries, Fetches Meter }

// EndQuery ends a span of Queries, and counts it under the search's labels too.
func (s *Shard) EndQuery(span Span, labels []string) time.Duration {
	took := span.End()
	for _, label := range labels {
		if g := s.group(label); g != nil {
			g.Queries.Add(took)
		}
	}
	return took
}

// EndFetch is EndQuery for Fetches.
func (s *Shard) EndFetch(span Span, labels []string) time.Duration {
	took := span.End()
	for _, label := range labels {
		if g := s.group(label); g != nil {
			g.Fetches.Add(took)
		}
	}
	return took
}

func (s *Shard) group(label string) *Phases {
	g, known := s.groups.Load(label)
	if !known {
		if len(label) > maxLabel || s.groupCount.Load() >= maxGroups {
			return nil
		}
		g, known = s.groups.LoadOrStore(strings.Clone(label), new(Phases))
		if !known {
			s.groupCount.Add(1)
		}
	}
	return g.(*Phases)
}

// Groups visits the labels that searches have given in "stats".
func (s *Shard) Groups() iter.Seq2[string, *Phases] {
	return func(yield func(string, *Phases) bool) {
		s.groups.Range(func(label, g any) bool { return yield(label.(string), g.(*Phases)) })
	}
}
