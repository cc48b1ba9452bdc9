package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reading"
)

// AliasService changes aliases.
type AliasService struct {
	committer *Committer
}

// AliasesChanged is the response to changing aliases.
type AliasesChanged struct {
	Acknowledged
	Errors  bool          `json:"errors"`
	Results []aliasResult `json:"action_results,omitempty"` // only if there are errors
}

type aliasResult struct {
	Action struct {
		Type    string   `json:"type"`
		Indices []string `json:"indices"`
		Aliases []string `json:"aliases"`
	} `json:"action"`
	Status int             `json:"status"`
	Error  json.RawMessage `json:"error,omitempty"`
}

// UpdateAliases applies all changes atomically. Removing a missing alias fails the request only if
// must_exist is set, or if no other action remains.
func (s *AliasService) UpdateAliases(ctx context.Context, changes []AliasChange, t Timeouts) (response AliasesChanged, err error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return response, err
	}
	command := new(state.UpdateAliases)
	missing := []string(nil)
	for i := range changes {
		c := &changes[i]
		before := len(command.Actions)
		result := aliasResult{Status: http.StatusOK}
		if command.Actions, err = c.appendActions(ctx, command.Actions, current); err != nil {
			return response, err
		}
		result.Action.Type = c.Kind
		result.Action.Indices = c.Indices
		result.Action.Aliases = c.Aliases
		if len(command.Actions) == before {
			if c.MustExist != nil && *c.MustExist {
				return response, aliasesNotFound(c.Aliases)
			}
			result.Status = http.StatusNotFound
			result.Error = aliasesNotFound(c.Aliases).AppendJSON(nil)
			missing = append(missing, c.Aliases...)
			response.Errors = true
		}
		response.Results = append(response.Results, result)
	}
	if len(command.Actions) == 0 {
		return response, aliasesNotFound(missing)
	}
	if !response.Errors {
		response.Results = nil
	}
	response.Acknowledged, err = s.committer.Change(ctx, command, t)
	return response, err
}

func aliasesNotFound(names []string) *compat.Error {
	list := strings.Join(names, ", ")
	return compat.Errorf(http.StatusNotFound, "aliases_not_found_exception", "aliases [%s] missing", list).
		With("resource.type", "aliases").With("resource.id", list)
}

func (c *AliasChange) appendActions(ctx context.Context, actions []state.AliasAction, current *state.State) ([]state.AliasAction, error) {
	switch {
	case len(c.Indices) == 0:
		return nil, compat.IllegalArgument("One of [index] or [indices] is required")
	case len(c.Aliases) == 0 && c.Kind != "remove_index":
		return nil, compat.IllegalArgument("One of [alias] or [aliases] is required")
	}
	if c.Kind == "remove" {
		if err := authorizeAliasNames(ctx, current, c.Aliases); err != nil {
			return nil, err
		}
	}
	selector := coordinate.Selector{
		Names: c.Indices, Open: true, Hidden: c.Kind == "remove", NoAliases: true, NoStreams: c.Kind == "remove_index",
	}
	names, err := selector.Expand(ctx, current)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		index, _ := current.WriteIndex(name.Name)
		subject := state.AliasAction{Index: index.ID()}
		holder := AliasOwner{index.Name, index.Aliases}
		if stream := current.Streams.Get(name.Name); stream != nil {
			subject = state.AliasAction{Stream: stream.Name}
			holder = AliasOwner{stream.Name, stream.Aliases}
		} else if err := coordinate.Blocked(coordinate.Manage, index); err != nil {
			return nil, err
		}
		switch c.Kind {
		case "remove_index":
			actions = append(actions, subject)
		case "remove":
			for _, alias := range coordinate.PermittedAliases(ctx, current, holder.Named(c.Aliases)) {
				subject.Remove = alias.Name
				actions = append(actions, subject)
			}
		default:
			if actions, err = c.appendAdditions(actions, subject, index); err != nil {
				return nil, err
			}
		}
		if len(actions) > maxAliasActions {
			return nil, compat.IllegalArgument("a request may change at most [%d] aliases", maxAliasActions)
		}
	}
	return actions, nil
}

// appendAdditions appends an action for each alias that the change adds. It checks the filter
// against index, which for a data stream is its write index.
func (c *AliasChange) appendAdditions(
	actions []state.AliasAction, subject state.AliasAction, index *state.Index,
) (_ []state.AliasAction, err error) {
	for i, name := range c.Aliases {
		if subject.Add, err = c.named(name); err == nil && i == 0 {
			err = checkFilter(index, subject.Add)
		}
		if err == nil && subject.Stream != "" {
			err = checkStreamAliases(*subject.Add)
		}
		if err != nil {
			return nil, err
		}
		actions = append(actions, subject)
	}
	return actions, nil
}

// compactFilter removes the white space from a filter. It returns nil if the filter is absent or
// empty.
func compactFilter(filter []byte) ([]byte, error) {
	var compact bytes.Buffer
	if filter == nil {
		return nil, nil
	}
	if err := json.Compact(&compact, filter); err != nil || compact.String() == "{}" {
		return nil, err
	}
	return compact.Bytes(), nil
}

func checkFilter(index *state.Index, alias *state.Alias) error {
	if alias.Filter == nil {
		return nil
	}
	if err := reading.CheckAliasFilter(alias.Filter, index.Name, index.Mapping.Compiled(), index.Settings); err != nil {
		return compat.IllegalArgument("failed to parse filter for alias [%s]", alias.Name).CausedBy(err)
	}
	return nil
}

// AliasOwner is an index or a data stream, with its aliases.
type AliasOwner struct {
	Name    string
	Aliases []state.Alias
}

// AliasOwnersOf returns the indices, with data streams in place of their backing indices, each with
// the aliases that the caller may list. It fails if asked names an alias that the caller may not
// list.
func AliasOwnersOf(ctx context.Context, current *state.State, indices []*state.Index, asked []string) (holders []AliasOwner, _ error) {
	if err := authorizeAliasNames(ctx, current, asked); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, index := range indices {
		stream := current.Streams.Get(index.DataStream)
		if stream == nil {
			holders = append(holders, AliasOwner{Name: index.Name, Aliases: coordinate.PermittedAliases(ctx, current, index.Aliases)})
			continue
		}
		if seen[stream.Name] {
			continue
		}
		seen[stream.Name] = true
		if aliases := coordinate.PermittedAliases(ctx, current, stream.Aliases); len(aliases) > 0 {
			holders = append(holders, AliasOwner{Name: stream.Name, Aliases: aliases})
		}
	}
	return holders, nil
}

// Named returns the aliases that a list of names and patterns selects. From the
// first pattern on, "-" excludes. An empty list selects all.
func (h AliasOwner) Named(names []string) []state.Alias {
	return slices.DeleteFunc(slices.Clone(h.Aliases), func(alias state.Alias) bool {
		return len(names) > 0 && !selectsAlias(names, alias.Name)
	})
}

func selectsAlias(names []string, alias string) (selected bool) {
	sawPattern := false
	for _, name := range names {
		sawPattern = sawPattern || name == "_all" || compat.IsPattern(name)
		if excluded, excludes := strings.CutPrefix(name, "-"); excludes && sawPattern {
			selected = selected && !compat.Match(excluded, alias)
		} else {
			selected = selected || name == "_all" || compat.Match(name, alias)
		}
	}
	return selected
}

// AppendAliases appends the response of _alias, and returns its status: 404 if
// an alias that was asked for by name is missing.
func AppendAliases(dst []byte, holders []AliasOwner, names []string) (_ []byte, status int, found int) {
	dst = append(dst, '{')
	status = http.StatusOK
	if missing := missingAliases(holders, names); len(missing) > 0 {
		noun := "aliases"
		status = http.StatusNotFound
		if len(missing) == 1 {
			noun = "alias"
		}
		dst = append(compat.AppendString(compat.AppendKey(dst, "error"), noun+" ["+strings.Join(missing, ",")+"] missing"),
			`,"status":404`...)
	}
	for _, holder := range holders {
		if aliases := holder.Named(names); len(aliases) > 0 || len(names) == 0 {
			dst = append(appendAliases(append(compat.AppendKey(dst, holder.Name), `{"aliases":`...), aliases), '}')
			found += len(aliases)
		}
	}
	return append(dst, '}'), status, found
}

func missingAliases(holders []AliasOwner, names []string) (missing []string) {
	for _, name := range names {
		has := func(h AliasOwner) bool {
			return slices.ContainsFunc(h.Aliases, func(alias state.Alias) bool { return alias.Name == name })
		}
		if name != "_all" && !compat.IsPattern(name) && selectsAlias(names, name) && !slices.ContainsFunc(holders, has) {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

func appendAliases(dst []byte, aliases []state.Alias) []byte {
	type view struct {
		Filter        json.RawMessage `json:"filter,omitempty"`
		IndexRouting  string          `json:"index_routing,omitempty"`
		SearchRouting string          `json:"search_routing,omitempty"`
		IsWriteIndex  *bool           `json:"is_write_index,omitempty"`
		IsHidden      *bool           `json:"is_hidden,omitempty"`
	}
	views := map[string]view{}
	for _, a := range aliases {
		views[a.Name] = view{
			Filter: a.Filter, IndexRouting: a.IndexRouting, SearchRouting: a.SearchRouting,
			IsWriteIndex: a.IsWriteIndex, IsHidden: a.IsHidden,
		}
	}
	// The filters are valid JSON, so this cannot fail.
	encoded, _ := json.Marshal(views)
	return append(dst, encoded...)
}
