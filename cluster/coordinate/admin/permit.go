package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
)

// authorizeNew checks the name that a request creates, and the aliases that it asks for.
// Those that a template adds are the template's author's doing.
func authorizeNew(ctx context.Context, current *state.State, name string, aliases []state.Alias) error {
	rights := coordinate.PermitOf(ctx).Rights
	err := coordinate.Authorize(rights, current, name, access.CreateIndex)
	for i := 0; err == nil && i < len(aliases); i++ {
		err = coordinate.AuthorizeLink(rights, current, name, aliases[i].Name)
	}
	return coordinate.GoError(err)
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
