package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/state"
)

// Define stores a definition, whose body the caller has checked.
func (s *Service) Define(ctx context.Context, d state.Define, t Timeouts) (Acknowledged, error) {
	return s.change(ctx, &d, t)
}

// Undefine removes definitions of a kind.
func (s *Service) Undefine(ctx context.Context, kind state.Kind, names []string, t Timeouts) (Acknowledged, error) {
	return s.change(ctx, &state.Undefine{Kind: kind, Names: names}, t)
}

// Change commits a command that the caller has built.
func (s *Service) Change(ctx context.Context, command state.Command, t Timeouts) (Acknowledged, error) {
	return s.change(ctx, command, t)
}
