package lifecycle

import (
	"context"
	"net/http"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/policy"
	"github.com/taut-search/taut/dsl/template"
)

// PutPolicy stores a policy under its next version, unless the last had the same text and author.
func (s *Service) PutPolicy(ctx context.Context, p *policy.Policy, t admin.Timeouts) (none admin.Acknowledged, err error) {
	current, err := s.admin.Committer.State(ctx, false, t.Master)
	if err != nil {
		return none, err
	}
	author := coordinate.PermitOf(ctx).Author()
	p.Version = 1
	p.Modified = time.Now()
	if old := current.Policy(p.Name); old != nil {
		p.Version = old.Version + 1
		if string(mustMarshal(old)) == string(mustMarshal(p)) && current.Definition(state.Policies, p.Name).Author.Equal(author) {
			return admin.Acknowledged{Acknowledged: true}, nil
		}
	}
	body, err := p.Encode()
	if err != nil {
		return none, err
	}
	return s.admin.Definitions.Define(ctx, state.Define{Definition: state.Definition{Kind: state.Policies, Name: p.Name, Body: body}}, t)
}

// mustMarshal returns the JSON of a policy or a phase. That cannot fail, because its parts were
// parsed from JSON.
func mustMarshal(value json.Marshaler) json.RawMessage {
	encoded, _ := value.MarshalJSON()
	return encoded
}

// DeletePolicy removes a policy, unless an index uses it.
func (s *Service) DeletePolicy(ctx context.Context, name string, t admin.Timeouts) (none admin.Acknowledged, err error) {
	current, err := s.admin.Committer.State(ctx, false, t.Master)
	if err != nil {
		return none, err
	}
	if current.Policy(name) == nil {
		return none, policyNotFound(name)
	}
	return s.admin.Definitions.Undefine(ctx, state.Policies, []string{name}, t)
}

func policyNotFound(name string) error {
	return compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "Lifecycle policy not found: %s", name)
}

// PolicyView is a policy as the API shows it.
type PolicyView struct {
	Version  int64           `json:"version"`
	Modified string          `json:"modified_date"`
	Policy   json.RawMessage `json:"policy"`
	InUseBy  struct {
		Indices   []string `json:"indices"`
		Streams   []string `json:"data_streams"`
		Templates []string `json:"composable_templates"`
	} `json:"in_use_by"`
}

// ViewPolicies describes the policies that match one of the patterns, or all policies if there are
// no patterns.
func ViewPolicies(current *state.State, patterns []string) (map[string]*PolicyView, error) {
	for _, name := range patterns {
		if !compat.IsPattern(name) && current.Policy(name) == nil {
			return nil, policyNotFound(name)
		}
	}
	views := map[string]*PolicyView{}
	for p := range current.Policies() {
		if len(patterns) == 0 || compat.MatchAny(patterns, p.Name) {
			view := &PolicyView{Version: p.Version, Modified: compat.FormatTime(p.Modified), Policy: mustMarshal(p)}
			view.InUseBy.Indices = []string{}
			view.InUseBy.Streams = []string{}
			view.InUseBy.Templates = []string{}
			views[p.Name] = view
		}
	}
	for index := range current.Indices.All() {
		if view := views[settings.PolicyName.Get(index.Settings)]; view != nil {
			view.InUseBy.Indices = append(view.InUseBy.Indices, index.Name)
		}
	}
	for stream := range current.Streams.All() {
		if view := views[settings.PolicyName.Get(template.For(current, stream.Name, false).Settings())]; view != nil {
			view.InUseBy.Streams = append(view.InUseBy.Streams, stream.Name)
		}
	}
	for t := range current.Templates(template.Index) {
		if view := views[settings.PolicyName.Get(t.Stack(current).Settings())]; view != nil {
			view.InUseBy.Templates = append(view.InUseBy.Templates, t.Name)
		}
	}
	return views, nil
}

// Retry clears the failures of indices, so that their failed steps are tried again at once.
func (s *Service) Retry(
	ctx context.Context, current *state.State, indices []*state.Index, t admin.Timeouts,
) (done admin.Acknowledged, err error) {
	for _, index := range indices {
		if s.Explain(current, index).Failure == nil {
			return done, compat.IllegalArgument(
				"cannot retry an action for an index [%s] that has not encountered an error when running a Lifecycle Policy", index.Name)
		}
	}
	for i := 0; i < len(indices) && err == nil; i++ {
		command := &state.SetProgress{
			Index: indices[i].ID(), Policy: settings.PolicyName.Get(indices[i].Settings), Progress: indices[i].Lifecycle,
		}
		command.Progress.Failure = nil
		done, err = s.admin.Committer.Change(ctx, command, t)
	}
	return done, err
}

// Removed is the response to taking indices off their policies, which succeeds for all or none.
type Removed struct {
	HasFailures bool      `json:"has_failures"`
	Failed      [0]string `json:"failed_indexes"`
}

// Remove takes the selected indices off their policies.
func (s *Service) Remove(ctx context.Context, selector *coordinate.Selector, t admin.Timeouts) (Removed, error) {
	changes := settings.Values{
		settings.PolicyName.Name: {Null: true}, settings.RolloverAlias.Name: {Null: true}, settings.IndexingComplete.Name: {Null: true},
	}
	_, err := s.admin.Settings.UpdateSettings(ctx, selector, admin.SettingsUpdate{Changes: changes}, t)
	return Removed{}, err
}
