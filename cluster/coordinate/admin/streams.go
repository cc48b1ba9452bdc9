package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/policy"
	"github.com/taut-search/taut/dsl/template"
)

// StreamService creates, changes, deletes and describes data streams.
type StreamService struct {
	master    *master.Service
	committer *Committer
	builder   *commandBuilder
	sizes     *SizeService
}

const backingPrefix = ".ds-"

// CreateStream creates a data stream from its template, and waits for its first index.
func (s *StreamService) CreateStream(ctx context.Context, name string, t Timeouts) (Acknowledged, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	if err := authorizeProvided(ctx, current, name); err != nil {
		return Acknowledged{}, err
	}
	command, err := s.builder.streamCommand(current, name)
	if err == nil {
		err = authorizeNew(ctx, current, command.Stream.Name, nil)
	}
	if err != nil {
		return Acknowledged{}, err
	}
	started, err := s.committer.create(ctx, command, command.First, nil, t)
	return started.Acknowledged, err
}

// newStream returns the command that creates a data stream with the options of its template. The
// command has no backing index yet.
func newStream(current *state.State, provided string) (*state.CreateStream, error) {
	name, err := newName(provided)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(name, backingPrefix) {
		return nil, compat.IllegalArgument("data_stream [%s] must not start with '%s'", name, backingPrefix)
	}
	stack, err := streamTemplates(current, name)
	if err != nil {
		return nil, err
	}
	d, err := Definition{}.withTemplates(stack, name)
	lifecycle, invalid := stack.Lifecycle()
	return &state.CreateStream{Stream: state.DataStream{
		Name: name, UUID: state.NewID(), Aliases: d.Aliases, Meta: stack.Top.Meta, Lifecycle: lifecycle,
		Hidden: stack.Top.Stream.Hidden, AllowCustomRouting: stack.Top.Stream.AllowCustomRouting,
	}}, cmp.Or(err, invalid)
}

func streamTemplates(current *state.State, name string) (template.Stack, error) {
	stack := template.For(current, name, false)
	if stack.Top == nil {
		return stack, compat.IllegalArgument("no matching index template found for data stream [%s]", name)
	}
	if !stack.MakesStream() {
		return stack, compat.IllegalArgument("matching index template [%s] for data stream [%s] has no data stream template",
			stack.Top.Name, name)
	}
	return stack, nil
}

func checkStreamAliases(aliases ...state.Alias) error {
	for _, alias := range aliases {
		if alias.IndexRouting != "" || alias.SearchRouting != "" {
			return compat.IllegalArgument("aliases that point to data streams don't support routing")
		}
		if alias.IsHidden != nil {
			return compat.IllegalArgument("aliases that point to data streams don't support is_hidden")
		}
	}
	return nil
}

// MigrateToStream turns an alias into a data stream of the same name and indices.
func (s *StreamService) MigrateToStream(ctx context.Context, name string, t Timeouts) (Acknowledged, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	if err := authorizeNew(ctx, current, name, nil); err != nil {
		return Acknowledged{}, err
	}
	group := current.Aliases.Get(name)
	writeIndex, _ := current.WriteIndex(name)
	if group == nil || len(group.Indices) == 0 {
		return Acknowledged{}, compat.IllegalArgument("alias [%s] does not exist", name)
	}
	if writeIndex == nil {
		return Acknowledged{}, compat.IllegalArgument("alias [%s] must specify a write index", name)
	}
	command, err := newStream(current, name)
	if err != nil {
		return Acknowledged{}, err
	}
	for index, alias := range current.Members(group) {
		if alias.Filter != nil || alias.IndexRouting != "" || alias.SearchRouting != "" {
			return Acknowledged{}, compat.IllegalArgument("alias [%s] may not have custom filtering or routing", name)
		}
		if index != writeIndex.Name {
			command.Stream.Indices = append(command.Stream.Indices, index)
		}
	}
	command.Stream.Indices = append(command.Stream.Indices, writeIndex.Name)
	command.Stream.Generation = 1
	return s.committer.Change(ctx, command, t)
}

// ModifyStreams adds and removes the backing indices that the body of a request lists.
func (s *StreamService) ModifyStreams(ctx context.Context, body []byte, t Timeouts) (Acknowledged, error) {
	command := new(state.ModifyStreams)
	err := parse.Read(body, func(r *parse.Reader) error {
		action := func(remove bool) func() error {
			return func() error {
				a := state.StreamAction{Remove: remove}
				err := r.Options("data_stream_action", parse.Options{
					parse.Var("data_stream", r.String, &a.Stream), parse.Var("index", r.String, &a.Index),
				})
				command.Actions = append(command.Actions, a)
				return err
			}
		}
		kinds := parse.Options{
			parse.Func("add_backing_index", action(false)),
			parse.Func("remove_backing_index", action(true)),
		}
		return r.Options("data_stream_actions", parse.Options{
			parse.Func("actions", func() error {
				return r.OneOrMany(func() error { return r.Options("data_stream_action", kinds) })
			}),
		})
	})
	if err == nil && len(command.Actions) == 0 {
		err = compat.ValidationFailed("must specify at least one data stream modification action")
	}
	if err != nil {
		return Acknowledged{}, err
	}
	return s.committer.Change(ctx, command, t)
}

// StreamsOf returns the data streams among what a selector names.
func StreamsOf(ctx context.Context, current *state.State, selector *coordinate.Selector) (streams []*state.DataStream, err error) {
	names, err := selector.Expand(ctx, current)
	for _, name := range names {
		if stream := current.Streams.Get(name.Name); stream != nil {
			streams = append(streams, stream)
		}
	}
	return streams, err
}

// DeleteStreams deletes the selected data streams and their indices.
func (s *StreamService) DeleteStreams(ctx context.Context, selector *coordinate.Selector, t Timeouts) (Acknowledged, error) {
	return s.committer.changeStreams(ctx, selector, coordinate.Delete, t,
		func(current *state.State, ids []state.IndexID) (state.Command, error) {
			isOther := func(name string) bool { return current.Has(name) && current.Streams.Get(name) == nil }
			if i := slices.IndexFunc(selector.Names, isOther); i >= 0 {
				return nil, compat.IndexNotFound(selector.Names[i])
			}
			return &state.DeleteStreams{Streams: ids}, nil
		})
}

// SetRetention sets the lifecycle of the selected data streams. A nil lifecycle removes it.
func (s *StreamService) SetRetention(
	ctx context.Context, selector *coordinate.Selector, lifecycle *policy.Retention, t Timeouts,
) (Acknowledged, error) {
	return s.committer.changeStreams(ctx, selector, 0, t, func(_ *state.State, ids []state.IndexID) (state.Command, error) {
		return &state.SetRetention{Streams: ids, Lifecycle: lifecycle}, nil
	})
}
