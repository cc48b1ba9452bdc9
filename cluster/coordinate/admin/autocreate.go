package admin

import (
	"context"
	"strings"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// AutoCreateService creates the indices and data streams that writes need.
type AutoCreateService struct {
	master    *master.Service
	committer *Committer
	builder   *commandBuilder
}

// AutoCreate creates what a write to name needs: an index, a data stream, or the next backing index
// of a data stream that is marked to roll over. It also succeeds if a concurrent write has just
// done so.
func (s *AutoCreateService) AutoCreate(ctx context.Context, name string) (*state.State, error) {
	current, err := s.master.Sync(ctx)
	if err != nil {
		return nil, err
	}
	if !current.NeedsNewIndex(name) {
		return current, nil
	}
	command, err := s.autoCommand(current, name)
	if err == nil {
		_, err = s.committer.submit(ctx, command)
	}
	if err != nil && s.master.State().NeedsNewIndex(name) {
		return nil, err
	}
	coordinate.AwaitAllNodes(ctx, s.master)
	return s.master.State(), nil
}

func (s *AutoCreateService) autoCommand(current *state.State, name string) (state.Command, error) {
	if stream := current.Streams.Get(name); stream != nil {
		return s.builder.rollStreamCommand(current, stream)
	}
	if err := s.CheckAutoCreate(current, name); err != nil {
		return nil, err
	}
	if templatesFor(current, name, false).MakesStream() {
		return s.builder.streamCommand(current, name)
	}
	return s.builder.templatedCommand(current, name, Definition{})
}

// CheckAutoCreate returns an error if a write may not create an index of this name. A template's
// allow_auto_create takes precedence over action.auto_create_index.
func (s *AutoCreateService) CheckAutoCreate(current *state.State, name string) error {
	why := forbidsAutoCreate(settings.AutoCreateIndex.Get(s.master.Settings()), name)
	if t := templatesFor(current, name, false).Top; t != nil && t.AllowAutoCreate != nil {
		why = ""
		if !*t.AllowAutoCreate {
			why = "composable template [" + strings.Join(t.Patterns, ", ") + "] forbids index auto creation"
		}
	}
	if why == "" {
		return nil
	}
	err := compat.IndexNotFound(name)
	err.Reason += " and " + why
	return err
}

// forbidsAutoCreate returns why the first matching rule of action.auto_create_index forbids
// creating name, or "" if it allows that.
func forbidsAutoCreate(rules []string, name string) string {
	const setting = "[action.auto_create_index] "
	list := strings.Join(rules, ",")
	switch list {
	case "true":
		return ""
	case "false":
		return setting + "is [false]"
	}
	for _, rule := range rules {
		if !compat.Match(strings.TrimLeft(rule, "+-"), name) {
			continue
		}
		if rule[0] == '-' {
			return setting + "contains [" + rule + "] which forbids automatic creation of the index"
		}
		return ""
	}
	return setting + "([" + list + "]) doesn't match"
}
