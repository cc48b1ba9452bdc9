package tables

import (
	"context"
	"sync/atomic"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// Usage counts the statements of a language since the nodes started.
type Usage struct {
	Total  int64 `json:"total"`
	Failed int64 `json:"failed"`
}

type counters struct{ total, failed atomic.Int64 }

func (c *counters) count(err error) {
	c.total.Add(1)
	if err != nil {
		c.failed.Add(1)
	}
}

var usageAction = transport.NewAction[transport.None, map[string]Usage]("table/usage")

func (s *Service) startCounting() {
	s.usage = map[string]*counters{}
	for language := range s.compilers {
		s.usage[language] = new(counters)
	}
	usageAction.Handle(s.node.Transport, func(context.Context, *transport.None) (*map[string]Usage, error) {
		own := map[string]Usage{}
		for language, c := range s.usage {
			own[language] = Usage{Total: c.total.Load(), Failed: c.failed.Load()}
		}
		return &own, nil
	})
}

// Usage adds up the counts of the nodes that answer, by language.
func (s *Service) Usage(ctx context.Context, current *state.State) map[string]Usage {
	all := map[string]Usage{}
	for _, node := range coordinate.AskAll(ctx, s.node.Transport, current, usageAction) {
		for language, own := range *node.Answer {
			all[language] = Usage{Total: all[language].Total + own.Total, Failed: all[language].Failed + own.Failed}
		}
	}
	return all
}
