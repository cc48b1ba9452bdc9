package admin

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/policy"
)

// Rollover asks for a new write index for an alias or a data stream.
type Rollover struct {
	Target       string
	NewIndex     string // empty to count on from the old one's name
	Conditions   policy.Conditions
	Definition   // of an alias's new index
	DryRun, Lazy bool
	From         *state.IndexID // if not nil, the only index that may be rolled over
}

// RolledOver is the response to a Rollover.
type RolledOver struct {
	Started
	OldIndex   string          `json:"old_index"`
	NewIndex   string          `json:"new_index"`
	RolledOver bool            `json:"rolled_over"`
	DryRun     bool            `json:"dry_run"`
	Lazy       bool            `json:"lazy"`
	Conditions map[string]bool `json:"conditions"`
}

// ParseBody reads the request's conditions, and its definition of the new index.
func (r *Rollover) ParseBody(body []byte) error {
	if parse.IsBlank(body) {
		return nil
	}
	return parse.Read(body, func(in *parse.Reader) error {
		return in.Into("rollover", parse.Into{
			"conditions": func() error { return r.Conditions.Read(in) },
			"settings":   func() error { return readIndexSettings(in, &r.Settings) },
			"aliases":    func() error { return r.readAliases(in) },
			"mappings":   &r.Mapping,
		})
	})
}

// Rollover rolls over if the conditions are met. If another rollover overtakes
// it, they are asked of the index that that one made.
func (s *Service) Rollover(ctx context.Context, r *Rollover, activeShards *int, t Timeouts) (RolledOver, error) {
	for {
		current, err := s.State(ctx, false, t.Master)
		if err != nil {
			return RolledOver{}, err
		}
		response, err := s.rollOver(ctx, current, r, activeShards, t)
		if err == nil || ctx.Err() != nil || writeIndexOf(current, r) == writeIndexOf(s.node.Master.State(), r) {
			return response, err
		}
	}
}

func writeIndexOf(current *state.State, r *Rollover) (id state.IndexID) {
	if index, _ := current.WriteIndex(r.Target); index != nil {
		id = index.ID()
	}
	return id
}

func (s *Service) rollOver(
	ctx context.Context, current *state.State, r *Rollover, activeShards *int, t Timeouts,
) (response RolledOver, err error) {
	if r.From != nil && *r.From != writeIndexOf(current, r) {
		return response, nil
	}
	rights := coordinate.PermitOf(ctx).Rights
	if err := coordinate.Authorize(rights, current, r.Target, access.ManageIndex); err != nil {
		return response, err
	}
	command, err := s.rollCommand(current, r)
	if err == nil && (r.NewIndex != "" || len(r.Aliases) > 0) {
		err = authorizeNew(ctx, current, command.To.Name, r.Aliases)
	}
	if err == nil && r.NewIndex != "" {
		err = coordinate.GoError(coordinate.AuthorizeLink(rights, current, command.To.Name, r.Target))
	}
	if err == nil {
		_, err = current.Apply(current.Version, command) // what would fail is reported, whatever the conditions
	}
	if err != nil {
		return response, err
	}
	old := current.Index(command.From)
	if err := coordinate.Blocked(coordinate.Manage, old); err != nil {
		return response, err
	}
	figures := new(policy.Figures)
	if len(r.Conditions) > 0 {
		if figures, err = s.Measure(ctx, old); err != nil {
			return response, err
		}
	}
	response = RolledOver{OldIndex: old.Name, NewIndex: command.To.Name, DryRun: r.DryRun, Lazy: r.Lazy, Conditions: map[string]bool{}}
	for _, c := range r.Conditions {
		response.Conditions[c.String()] = c.Holds(figures)
	}
	switch {
	case r.DryRun || !r.Conditions.Met(figures):
	case r.Lazy:
		response.Acknowledged, err = s.Change(ctx, &state.RollOverLazily{Stream: r.Target}, t)
	default:
		response.Started, err = s.create(ctx, command, command.To, activeShards, t)
		response.RolledOver = err == nil
	}
	return response, err
}

func (s *Service) rollCommand(current *state.State, r *Rollover) (*state.RollOver, error) {
	old, alias := current.WriteIndex(r.Target)
	switch stream := current.Streams.Get(r.Target); {
	case r.Lazy && len(r.Conditions) > 0:
		return nil, compat.IllegalArgument("Lazy rollover can be used only without any conditions.")
	case stream != nil && r.NewIndex != "":
		return nil, compat.IllegalArgument("new index name may not be specified when rolling over a data stream")
	case stream != nil && len(r.Settings)+len(r.Mapping)+len(r.Aliases) > 0:
		return nil, compat.IllegalArgument("aliases, mappings, and index settings may not be specified when rolling over a data stream")
	case stream != nil:
		return s.rollStreamCommand(current, stream)
	case !current.Has(r.Target):
		return nil, compat.IllegalArgument("rollover target [%s] does not exist", r.Target)
	case old == nil:
		return nil, compat.IllegalArgument("rollover target [%s] does not point to a write index", r.Target)
	case alias == nil:
		return nil, compat.IllegalArgument("rollover target is a [concrete index] but one of [alias,data_stream] was expected")
	case old.DataStream != "":
		return nil, compat.IllegalArgument("aliases to data streams cannot be rolled over. Please rollover the data stream itself.")
	case r.Lazy:
		return nil, compat.IllegalArgument("Lazy rollover can be applied only on a data stream.")
	}
	return s.rollAliasCommand(current, r, old)
}

func (s *Service) rollStreamCommand(current *state.State, stream *state.DataStream) (*state.RollOver, error) {
	next, generation, err := s.backingCommand(current, stream)
	return &state.RollOver{Target: stream.Name, From: current.Indices.Get(stream.WriteIndex()).ID(), To: next, Generation: generation}, err
}

func (s *Service) rollAliasCommand(current *state.State, r *Rollover, old *state.Index) (*state.RollOver, error) {
	name := cmp.Or(r.NewIndex, nextIndexName(old.Settings[providedName].Text))
	if name == "" {
		return nil, compat.IllegalArgument(`index name [%s] does not match pattern '^.*-\d+$'`, old.Name)
	}
	next, err := s.templatedCommand(current, name, r.Definition)
	if err != nil {
		return nil, err
	}
	for _, alias := range next.Aliases {
		if alias.Name == r.Target {
			return nil, compat.IllegalArgument(
				"Rollover alias [%s] can point to multiple indices, found duplicated alias in the new index or its template", r.Target)
		}
	}
	return &state.RollOver{Target: r.Target, From: old.ID(), To: next}, nil
}

// nextIndexName counts on in a name that ends in a number, and may hold date math. For any other it is "".
func nextIndexName(name string) string {
	name, dated := strings.CutSuffix(name, ">")
	dash := strings.LastIndexByte(name, '-')
	number, err := strconv.ParseUint(name[dash+1:], 10, 63)
	if dash < 0 || err != nil {
		return ""
	} else {
		name = fmt.Sprintf("%s-%06d", name[:dash], number+1)
		if dated {
			name += ">"
		}
	}
	return name
}
