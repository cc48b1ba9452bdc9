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

// authorizeWriteMoves refuses a change that sends the writes of an alias from an
// index that the caller cannot read to one that they can.
func authorizeWriteMoves(ctx context.Context, current, next *state.State) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil || next.Aliases == current.Aliases {
		return nil
	}
	for group := range next.Aliases.All() {
		if group == current.Aliases.Get(group.Name) {
			continue
		}
		from, _ := current.WriteIndex(group.Name)
		to, _ := next.WriteIndex(group.Name)
		if from == nil || to == nil || from.ID() == to.ID() {
			continue
		}
		if coordinate.CanRead(rights, next, to) && !coordinate.CanRead(rights, current, from) {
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

// authorizeTemplate lets a template give only the aliases that its author could
// add by hand, to every index that it would apply to. The state already holds it.
func authorizeTemplate(ctx context.Context, next *state.State, t *template.Template) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil {
		return nil
	}
	if t.Kind != template.Component {
		return authorizeTemplateAliases(rights, t.Stack(next), t.Patterns)
	}
	var patterns []string
	for user := range next.Templates(template.Index) {
		if slices.Contains(user.ComposedOf, t.Name) {
			patterns = append(patterns, user.Patterns...)
		}
	}
	return authorizeTemplateAliases(rights, t.Stack(next), patterns)
}

func authorizeTemplateAliases(rights *access.Rights, stack template.Stack, patterns []string) error {
	placeholder := rand.Text() // It stands for {index}, and is part of no name that the template spells out.
	d, err := Definition{}.over(stack, placeholder)
	if err != nil {
		return err
	}
	var none state.State // The indices do not exist yet.
	for _, pattern := range patterns {
		for _, alias := range d.Aliases {
			if err := coordinate.AuthorizeLink(rights, &none, pattern, strings.ReplaceAll(alias.Name, placeholder, pattern)); err != nil {
				return err
			}
		}
	}
	return nil
}
