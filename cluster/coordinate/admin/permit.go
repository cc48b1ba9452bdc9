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

// authorizeNew checks that the caller may create the name and the aliases that the request asks
// for. Aliases from a template were checked against the template's author, by authorizeTemplate.
func authorizeNew(ctx context.Context, current *state.State, name string, aliases []state.Alias) error {
	rights := coordinate.PermitOf(ctx).Rights
	err := coordinate.Authorize(rights, current, name, access.CreateIndex)
	for i := 0; err == nil && i < len(aliases); i++ {
		err = coordinate.AuthorizeLink(rights, current, name, aliases[i].Name)
	}
	return coordinate.GoError(err)
}

// authorizeProvided checks that the caller may create a name. It runs before the templates are
// read, because their errors would reveal their contents.
func authorizeProvided(ctx context.Context, current *state.State, provided string) error {
	name, err := newName(provided)
	if err != nil {
		return err
	}
	return authorizeNew(ctx, current, name, nil)
}

// authorizeLinks checks the commands that add indices to aliases or data streams, or remove them.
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

// authorizeOutcome refuses a command that would let the caller read documents that they could not
// read before. It compares the states before and after, so it covers every way of rearranging
// names.
func authorizeOutcome(ctx context.Context, command state.Command, current, next *state.State) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil || next.Aliases == current.Aliases && next.Streams == current.Streams {
		return nil
	}
	for index := range next.Indices.All() {
		before := current.Index(index.ID())
		changed := before != index || next.Streams.Get(index.DataStream) != current.Streams.Get(index.DataStream)
		if changed && before != nil && coordinate.CanRead(rights, next, index) && !coordinate.CanRead(rights, current, before) {
			return rights.Refusal(index.Name, access.Read)
		}
	}
	// Documents that will later be written to an alias or a data stream count too.
	for group := range next.Aliases.All() {
		if group != current.Aliases.Get(group.Name) && makesWritesReadable(rights, current, next, group.Name) {
			return rights.Refusal(group.Name, access.Read)
		}
	}
	if rollover, is := command.(*state.RollOver); is && rollover.Generation > 0 {
		// The caller did not choose the name of the data stream's next index.
		return nil
	}
	for stream := range next.Streams.All() {
		if stream != current.Streams.Get(stream.Name) && makesWritesReadable(rights, current, next, stream.Name) {
			return rights.Refusal(stream.Name, access.Read)
		}
	}
	return nil
}

// makesWritesReadable reports whether the writes to a name move from an index that the caller
// cannot read to one that they can. If an alias had no write index, each of its indices counts,
// because otherwise the move could be made in two steps.
func makesWritesReadable(rights *access.Rights, current, next *state.State, name string) bool {
	to, _ := next.WriteIndex(name)
	if to == nil || !coordinate.CanRead(rights, next, to) {
		return false
	}
	isUnreadable := func(index *state.Index) bool { return !coordinate.CanRead(rights, current, index) }
	from, _ := current.WriteIndex(name)
	if from != nil {
		return isUnreadable(from)
	}
	group := current.Aliases.Get(name)
	if group == nil {
		return false
	}
	for member := range current.Members(group) {
		index, _ := current.WriteIndex(member)
		if index != nil && isUnreadable(index) {
			return true
		}
	}
	return false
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

// authorizeTemplate checks that the author of a template could, by hand, add its aliases to every
// index that it matches, and cause the deletions that its lifecycle would. The state next must
// already hold the template.
func authorizeTemplate(ctx context.Context, next *state.State, t *template.Template) error {
	rights := coordinate.PermitOf(ctx).Rights
	if rights == nil {
		return nil
	}
	stack := t.Stack(next)
	// This stands for {index}. It is random, so that it occurs in no name of the template.
	placeholder := rand.Text()
	d, err := Definition{}.withTemplates(stack, placeholder)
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

// patternsOf returns the index patterns of a template. For a component template, it returns those
// of all templates that are composed of it.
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

// privilegeToDelete returns the privileges that are needed to let these templates delete an index,
// or delete it sooner. It returns 0 if they cannot.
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
