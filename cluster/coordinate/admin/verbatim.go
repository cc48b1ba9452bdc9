package admin

import (
	"cmp"
	"context"
	"strconv"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// VerbatimIndex is a request for an index that is to be the copy of one on another cluster.
type VerbatimIndex struct {
	Name string
	Definition
	Stream string // if not empty, a data stream that rolls over to the index
}

// CreateVerbatim creates an index to which no template adds anything. It keeps the
// creation date and the provided name in its settings, on which lifecycles and rollovers depend.
func (s *IndexService) CreateVerbatim(ctx context.Context, v VerbatimIndex, activeShards *int, t Timeouts) (Created, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return Created{}, err
	}
	if err := v.authorize(ctx, current); err != nil {
		return Created{}, err
	}
	index, err := s.builder.createCommand(v.Name, v.Definition)
	if err != nil {
		return Created{}, err
	}
	if err := v.keepHistory(index); err != nil {
		return Created{}, err
	}
	var command state.Command = index
	if v.Stream != "" {
		if current.Streams.Get(v.Stream) == nil {
			return Created{}, compat.IndexNotFound(v.Stream)
		}
		writeIndex, _ := current.WriteIndex(v.Stream)
		if err := coordinate.Blocked(coordinate.Manage, writeIndex); err != nil {
			return Created{}, err
		}
		command = &state.RollOver{Target: v.Stream, From: writeIndex.ID(), To: index}
	}
	started, err := s.committer.create(ctx, command, index, activeShards, t)
	return Created{Started: started, Index: index.Name}, err
}

// authorize requires the privilege to manage the index. A caller who has it could also undo
// whatever a template adds, so skipping the templates gives them nothing more.
func (v VerbatimIndex) authorize(ctx context.Context, current *state.State) error {
	if err := CheckIndexName(v.Name); err != nil {
		// This also refuses date math.
		return err
	}
	rights := coordinate.PermitOf(ctx).Rights
	refusal := coordinate.Authorize(rights, current, v.Name, access.ManageIndex)
	if refusal == nil && v.Stream != "" {
		refusal = coordinate.AuthorizeLink(rights, current, v.Name, v.Stream)
	}
	if err := cmp.Or(coordinate.GoError(refusal), authorizeNew(ctx, current, v.Name, v.Aliases)); err != nil {
		return err
	}
	// A later rollover derives the next name from the provided one, and does not check privileges
	// on it.
	provided, err := newName(cmp.Or(v.Settings.Prefixed("index.")[providedName].Text, v.Name))
	if err != nil {
		return err
	}
	return coordinate.GoError(coordinate.AuthorizeLink(rights, current, provided, v.Name))
}

func (v VerbatimIndex) keepHistory(index *state.CreateIndex) error {
	const creationDate = "index.creation_date"
	given := v.Settings.Prefixed("index.")
	if date := given[creationDate]; date.Text != "" {
		if millis, err := strconv.ParseInt(date.Text, 10, 64); err != nil || millis < 0 {
			return compat.IllegalArgument("[%s] must be milliseconds since 1970, but was [%s]", creationDate, date.Text)
		}
		index.Settings[creationDate] = date
	}
	if provided := given[providedName]; provided.Text != "" {
		index.Settings[providedName] = provided
	}
	return nil
}
