package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
)

// DefinitionService stores and deletes scripts, pipelines and lifecycle policies.
type DefinitionService struct {
	committer *Committer
}

// Define stores a definition, whose body the caller has checked. A policy or a pipeline is stored
// with its author's rights, because it acts on indices later.
func (s *DefinitionService) Define(ctx context.Context, d state.Define, t Timeouts) (Acknowledged, error) {
	if d.Kind == state.Policies || d.Kind == state.Pipelines {
		d.Author = coordinate.PermitOf(ctx).Author()
	}
	return s.committer.Change(ctx, &d, t)
}

// Undefine removes definitions of a kind.
func (s *DefinitionService) Undefine(ctx context.Context, kind state.Kind, names []string, t Timeouts) (Acknowledged, error) {
	return s.committer.Change(ctx, &state.Undefine{Kind: kind, Names: names}, t)
}
