package admin

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/template"
)

// authorizeNew checks the name that a request creates, and the aliases that it asks for.
// Those that a template adds were checked against its author, by authorizeTemplate.
func authorizeNew(ctx context.Context, current *state.State, name string, aliases []state.Alias) error {
	rights := coordinate.PermitOf(ctx).Rights
	err := coordinate.Authorize(rights, current, name, access.CreateIndex)
	for i := 0; err == nil && i < len(aliases); i++ {
		err = coordinate.AuthorizeLink(rights, current, name, aliases[i].Name)
	}
	return coordinate.GoError(err)
}

// authorizeProvided checks a new name before its templates are looked at, since their errors would describe them.
func authorizeProvided(ctx context.Context, current *state.State, provided string) error {
	name, err := newName(provided)
	if err != nil {
		return err
	}
	return authorizeNew(ctx, current, name, nil)
}

// authorizeLinks checks the commands that give indices further names, or take those away.
func authorizeLinks(ctx context.Context, current *state.State, command state.Command) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil {
		return nil
	}
	var links [][2]string
	switch c := command.(type) {
	case *state.UpdateAliases:
		for _, a := range c.Actions {
			if holder := a.Index.Name + a.Stream; a.Add != nil {
				links = append(links, [2]string{holder, a.Add.Name})
			} else if a.Remove != "" {
				links = append(links, [2]string{holder, a.Remove})
			}
		}
	case *state.ModifyStreams:
		for _, a := range c.Actions {
			links = append(links, [2]string{a.Index, a.Stream})
		}
	case *state.CreateStream:
		for i := 0; c.First == nil && i < len(c.Stream.Indices); i++ {
			links = append(links, [2]string{c.Stream.Indices[i], c.Stream.Name})
		}
	}
	for _, link := range links {
		if err := coordinate.AuthorizeLink(rights, current, link[0], link[1]); err != nil {
			return err
		}
	}
	return nil
}

// authorizeOutcome refuses any command after which the caller could read documents that
// they could not before, whichever names it uses to get there.
func authorizeOutcome(ctx context.Context, current, next *state.State) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil || next.Aliases == current.Aliases && next.Streams == current.Streams {
		return nil
	}
	gains := func(before, after *state.Index) bool {
		return before != nil && after != nil && coordinate.CanRead(rights, next, after) && !coordinate.CanRead(rights, current, before)
	}
	for index := range next.Indices.All() {
		before := current.Index(index.ID())
		changed := before != index || next.Streams.Get(index.DataStream) != current.Streams.Get(index.DataStream)
		if changed && gains(before, index) {
			return rights.Refusal(index.Name, access.Read)
		}
	}
	// The documents that are yet to be written to an alias count too.
	for group := range next.Aliases.All() {
		if group == current.Aliases.Get(group.Name) {
			continue
		}
		from, _ := current.WriteIndex(group.Name)
		to, _ := next.WriteIndex(group.Name)
		if gains(from, to) {
			return rights.Refusal(group.Name, access.Read)
		}
	}
	return nil
}

// authorizeAliasNames checks the aliases that a request spells out, whether they exist or not.
func authorizeAliasNames(ctx context.Context, current *state.State, names []string) error {
	permit := coordinate.PermitOf(ctx)
	for _, name := range names {
		if name == "_all" || compat.IsPattern(name) || strings.HasPrefix(name, "-") {
			continue
		}
		if err := coordinate.Authorize(permit.Rights, current, name, permit.Need); err != nil {
			return err
		}
	}
	return nil
}

// authorizeTemplate lets a template add only the aliases, and cause only the deletions, that
// its author could by hand on every index that it would apply to. The state already holds it.
func authorizeTemplate(ctx context.Context, next *state.State, t *template.Template) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil {
		return nil
	}
	stack := t.Stack(next)
	placeholder := rand.Text() // It stands for {index}, and is part of no name that the template spells out.
	d, err := Definition{}.over(stack, placeholder)
	if err != nil {
		return err
	}
	toDelete := privilegeToDelete(next, stack)
	var none state.State // The indices do not exist yet.
	for _, pattern := range patternsOf(next, t) {
		if err := coordinate.Authorize(rights, &none, pattern, toDelete); err != nil {
			return err
		}
		for _, alias := range d.Aliases {
			if err := coordinate.AuthorizeLink(rights, &none, pattern, strings.ReplaceAll(alias.Name, placeholder, pattern)); err != nil {
				return err
			}
		}
	}
	return nil
}

// patternsOf returns those of a template or, for a component, of the templates that are composed of it.
func patternsOf(current *state.State, t *template.Template) (patterns []string) {
	if t.Kind != template.Component {
		return t.Patterns
	}
	for user := range current.Templates(template.Index) {
		if slices.Contains(user.ComposedOf, t.Name) {
			patterns = append(patterns, user.Patterns...)
		}
	}
	return patterns
}

// privilegeToDelete is 0 unless the templates can have an index deleted, or deleted sooner.
func privilegeToDelete(current *state.State, stack template.Stack) (need access.Privilege) {
	if retention, _ := stack.Lifecycle(); retention != nil && retention.Period != "" {
		need |= access.ManageRetention
	}
	values := stack.Settings()
	p := current.Policy(settings.PolicyName.Get(values))
	if p != nil && p.Deletes() || settings.OriginationDate.IsSet(values) || settings.ParseOriginationDate.Get(values) {
		need |= access.DeleteIndex
	}
	return need
}
