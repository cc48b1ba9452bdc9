package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/template"
)

// TemplateService stores, deletes and simulates templates.
type TemplateService struct {
	committer *Committer
	builder   *commandBuilder
}

// PutTemplate stores a template, after checking that it and every template composed of it can
// create an index. With create, its name must be new.
func (s *TemplateService) PutTemplate(ctx context.Context, t *template.Template, create bool, timeouts Timeouts) (Acknowledged, error) {
	if err := settings.Index.CheckUnused(t.Settings); err != nil {
		return Acknowledged{}, err
	}
	current, err := s.committer.State(ctx, false, timeouts.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	command, next, err := s.tryTemplate(current, t, create)
	if err == nil {
		err = authorizeTemplate(ctx, next, t)
	}
	if err != nil {
		return Acknowledged{}, err
	}
	return s.committer.Change(ctx, command, timeouts)
}

// templatesFor returns the templates that apply to a new index. None applies to most system
// indices, because a template's aliases or pipelines could expose their documents.
func templatesFor(current *state.State, name string, hidden bool) template.Stack {
	if !access.TakesTemplates(name) {
		return template.Stack{}
	}
	return template.For(current, name, hidden || access.IsSystem(name))
}

// tryTemplate returns the command that stores a template, and the state that it would lead to.
func (s *TemplateService) tryTemplate(current *state.State, t *template.Template, create bool) (state.Command, *state.State, error) {
	body, err := t.JSON(true)
	if err != nil {
		return nil, nil, err
	}
	command := &state.Define{Definition: state.Definition{Kind: state.Kind(t.Kind), Name: t.Name, Body: body}, Create: create}
	next, err := current.Apply(current.Version, command)
	switch {
	case err != nil:
	case t.Kind == template.Index:
		err = cmp.Or(checkAgainstOtherTemplates(next, t), s.checkComposed(next, t), checkStreamsKeepTemplates(current, next))
	default:
		_, err = s.trialIndex(next, template.Stack{Layers: []*template.Content{&t.Content}}, trialName)
		for user := range next.Templates(template.Index) {
			if err == nil && t.Kind == template.Component && slices.Contains(user.ComposedOf, t.Name) {
				err = s.checkComposed(next, user)
			}
		}
	}
	return command, next, err
}

// checkAgainstOtherTemplates checks that the components of an index template exist, and that no
// other template has overlapping patterns and the same priority.
func checkAgainstOtherTemplates(current *state.State, t *template.Template) error {
	missing := slices.DeleteFunc(slices.Clone(t.ComposedOf), func(name string) bool {
		return !t.Needs(name) || current.Template(template.Component, name) != nil
	})
	if len(missing) > 0 {
		return t.Invalid("index template [" + t.Name + "] specifies component templates [" + strings.Join(missing, ", ") +
			"] that do not exist")
	}
	for other := range current.Templates(template.Index) {
		if t.Clashes(other) {
			return compat.IllegalArgument("index template [%s] has index patterns %v matching patterns from existing templates [%s] "+
				"with patterns (%[3]s => %v) "+
				"that have the same priority [%d], multiple index templates may not match during index creation, please use a "+
				"different priority",
				t.Name, t.Patterns, other.Name, other.Patterns, t.Rank())
		}
	}
	return nil
}

func (s *TemplateService) checkComposed(current *state.State, t *template.Template) error {
	stack := t.Stack(current)
	index, err := s.trialIndex(current, stack, trialName)
	if err != nil {
		return compat.IllegalArgument("composable template [%s] template after composition with component templates %v is invalid: %s",
			t.Name, t.ComposedOf, compat.AsError(err).Reason).CausedBy(err)
	}
	switch lifecycle, _ := stack.Lifecycle(); {
	case t.IsGlobal() && settings.Hidden.IsSet(index.Settings):
		return t.Invalid("global composable templates may not specify the setting index.hidden")
	case t.Stream == nil && lifecycle != nil:
		return compat.IllegalArgument(
			"index template [%s] specifies lifecycle configuration that can only be used in combination with a data stream", t.Name)
	case t.Stream != nil && !t.Stream.AllowCustomRouting && index.Mapping.Compiled().RoutingRequired():
		return compat.IllegalArgument("allow_custom_routing within data_stream field must be true when custom routing is enabled")
	case t.Stream != nil:
		return checkStreamAliases(index.Aliases...)
	}
	return nil
}

const trialName = "simulate_template_index"

// trialIndex returns the index that a stack of templates would create.
func (s *TemplateService) trialIndex(current *state.State, stack template.Stack, name string) (*state.Index, error) {
	d, err := Definition{}.withTemplates(stack, name)
	if _, invalid := stack.Lifecycle(); err != nil || invalid != nil {
		return nil, cmp.Or(err, invalid)
	}
	if stack.MakesStream() {
		err = d.completeTimeSeries(time.Now())
	} else if stack.Top == nil {
		err = d.dropTimeSeries()
	}
	if err != nil {
		return nil, err
	}
	command, err := s.builder.createCommand(name, d)
	if err != nil {
		return nil, err
	}
	return createInEmptyState(current, command)
}

// checkStreamsKeepTemplates refuses a change after which a data stream could not roll over.
func checkStreamsKeepTemplates(before, after *state.State) error {
	for stream := range after.Streams.All() {
		if was := template.For(before, stream.Name, false); was.MakesStream() && !template.For(after, stream.Name, false).MakesStream() {
			return compat.IllegalArgument(
				"composable template [%s] is in use by the data stream [%s], which would no longer match a data stream template",
				was.Top.Name, stream.Name)
		}
	}
	return nil
}

// TemplatesNamed returns the templates that match one of the patterns, or all templates if there
// are no patterns.
func TemplatesNamed(current *state.State, kind template.Kind, patterns []string) (found []*template.Template) {
	for t := range current.Templates(kind) {
		if len(patterns) == 0 || compat.MatchAny(patterns, t.Name) {
			found = append(found, t)
		}
	}
	return found
}

// DeleteTemplates removes the templates that match, unless one of them is in use. Every pattern
// except * must match something.
func (s *TemplateService) DeleteTemplates(ctx context.Context, kind template.Kind, patterns []string, t Timeouts) (Acknowledged, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return Acknowledged{}, err
	}
	for _, pattern := range patterns {
		if pattern != "*" && TemplatesNamed(current, kind, []string{pattern}) == nil {
			return Acknowledged{}, templateMissing(kind, pattern)
		}
	}
	command := &state.Undefine{Kind: state.Kind(kind)}
	for _, matched := range TemplatesNamed(current, kind, patterns) {
		command.Names = append(command.Names, matched.Name)
		for user := range current.Templates(template.Index) {
			if kind == template.Component && user.Needs(matched.Name) {
				return Acknowledged{}, compat.IllegalArgument(
					"component templates [%s] cannot be removed as they are still in use by index templates [%s]",
					matched.Name, user.Name)
			}
		}
	}
	next, err := current.Apply(current.Version, command)
	if err = cmp.Or(err, checkStreamsKeepTemplates(current, next)); err != nil {
		return Acknowledged{}, err
	}
	return s.committer.Change(ctx, command, t)
}

func templateMissing(kind template.Kind, name string) error {
	if kind == template.Component {
		return compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "%s", name)
	}
	return compat.Errorf(http.StatusNotFound, "index_template_missing_exception", "index_template [%s] missing", name)
}
