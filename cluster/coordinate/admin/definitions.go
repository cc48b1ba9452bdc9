package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
)

// Define stores a definition, whose body the caller has checked. One that acts on indices later keeps its author.
func (s *Service) Define(ctx context.Context, d state.Define, t Timeouts) (Acknowledged, error) {
	if d.Kind == state.Policies || d.Kind == state.Pipelines {
		d.Author = coordinate.PermitOf(ctx).Author()
	}
	return s.Change(ctx, &d, t)
}

// Undefine removes definitions of a kind.
func (s *Service) Undefine(ctx context.Context, kind state.Kind, names []string, t Timeouts) (Acknowledged, error) {
	return s.Change(ctx, &state.Undefine{Kind: kind, Names: names}, t)
}
