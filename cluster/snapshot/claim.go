package snapshot

import (
	"context"
	"errors"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
)

// claim is the cluster's record of the last time that it began writing to a repository.
type claim struct {
	ID string `json:"ID"`
	// Folder is the UUID of the repository's folder, and Generation the one that it has reached.
	Folder     string `json:"Folder"`
	Generation uint64 `json:"Generation"`
}

// claimOn returns the last claim on a repository. It returns the zero claim if there is none, or
// only the bare id that the first release stored.
func claimOn(current *state.State, name string) claim {
	var c claim
	d := current.Definition(state.RepositoryClaims, name)
	if d == nil || json.Unmarshal(d.Body, &c) != nil {
		return claim{}
	}
	return c
}

// knownGeneration returns the generation that the folder must have reached. It is 0 if the cluster
// has not written to this folder under the repository's name.
func (s *Service) knownGeneration(repo *repository.Repository) uint64 {
	last := claimOn(s.node.Master.State(), repo.Name)
	if last.Folder != repo.UUID {
		return 0
	}
	return last.Generation
}

// takeOver claims a repository through Raft, which fences off any earlier master, and in its folder,
// which fences off other clusters. The folder's new generation is recorded only once it is durable there.
func (s *Service) takeOver(ctx context.Context, repo *repository.Repository) (*repository.Writer, error) {
	own := claim{ID: state.NewID(), Folder: repo.UUID, Generation: s.knownGeneration(repo)}
	recorded, err := s.recordClaim(ctx, repo.Name, own, nil)
	if err != nil {
		return nil, err
	}
	w, err := repo.TakeOver(own.Generation, func() error {
		current, err := s.committer.State(s.ctx, false, masterTimeout)
		if err != nil {
			return err
		}
		if claimOn(current, repo.Name).ID != own.ID {
			return errors.New("another master has taken over the repository")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	own.Generation = w.Generation()
	_, err = s.recordClaim(ctx, repo.Name, own, recorded)
	return w, err
}

// recordClaim commits a claim, and returns it as it is stored. If replaces is not nil, it fails
// unless that is the current claim.
func (s *Service) recordClaim(ctx context.Context, name string, c claim, replaces []byte) ([]byte, error) {
	body, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	definition := state.Definition{Kind: state.RepositoryClaims, Name: name, Body: body}
	_, err = s.node.Master.Submit(ctx, &state.Define{Definition: definition, Replaces: replaces})
	return body, err
}
