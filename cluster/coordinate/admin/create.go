package admin

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/template"
)

// These are the index.version.created of Elasticsearch 8.19, as a number and as a release name.
const formatVersion, formatRelease = "8536000", "8.19.0"

// providedName is the setting that keeps a name with its date math.
const providedName = "index.provided_name"

// Definition is what an index is created from.
type Definition struct {
	Settings settings.Values
	Mapping  []byte
	Aliases  []state.Alias
}

// ParseDefinition reads the body of a request to create an index.
func ParseDefinition(body []byte) (d Definition, err error) {
	if parse.IsBlank(body) {
		return d, nil
	}
	err = parse.Read(body, func(r *parse.Reader) error {
		return r.Options("create_index", parse.Options{
			parse.Func("settings", func() error { return readIndexSettings(r, &d.Settings) }),
			parse.Var("mappings", r.Raw, &d.Mapping),
			parse.Func("aliases", func() error { return d.readAliases(r) }),
			parse.Others(func(key string) error { return compat.ParseFailed("unknown key [%s] for create index", key) }),
		})
	})
	return d, err
}

func (d *Definition) readAliases(r *parse.Reader) error {
	return r.Object(func(name string) error { return d.readAlias(r, name) })
}

func (d *Definition) readAlias(r *parse.Reader, name string) error {
	if len(d.Aliases) == maxAliasActions {
		return compat.IllegalArgument("a request may change at most [%d] aliases", maxAliasActions)
	}
	change := AliasChange{Kind: "add", creating: name}
	if err := change.read(r); err != nil {
		return err
	}
	alias, err := change.named(name)
	if err == nil && alias.Name == access.TaskResults {
		err = state.InvalidAliasName(alias.Name, "it is the name of a restricted index")
	}
	if err == nil {
		d.Aliases = append(d.Aliases, *alias)
	}
	return err
}

// createInEmptyState returns the index that a command would create in an empty cluster, so that it
// can be checked without name conflicts.
func createInEmptyState(current *state.State, command *state.CreateIndex) (*state.Index, error) {
	alone, err := (&state.State{Synonyms: current.Synonyms}).Apply(1, command)
	return alone.Indices.Get(command.Name), err
}

// checkFilters compiles the filters of a new index's aliases against the mapping that it will have.
func checkFilters(current *state.State, command *state.CreateIndex) error {
	if !slices.ContainsFunc(command.Aliases, func(alias state.Alias) bool { return alias.Filter != nil }) {
		return nil
	}
	index, err := createInEmptyState(current, command)
	for i := 0; err == nil && i < len(command.Aliases); i++ {
		err = checkFilter(index, &command.Aliases[i])
	}
	return err
}

// Started is the response to a change that makes copies of shards start.
type Started struct {
	Acknowledged
	ShardsAcknowledged bool `json:"shards_acknowledged"`
}

// Created is the response to creating an index.
type Created struct {
	Started
	Index string `json:"index"`
}

// CreateIndex creates an index, and waits until each shard has activeShards
// copies (nil for the index's setting).
func (s *IndexService) CreateIndex(ctx context.Context, name string, d Definition, activeShards *int, t Timeouts) (Created, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return Created{}, err
	}
	if err := authorizeProvided(ctx, current, name); err != nil {
		return Created{}, err
	}
	command, err := s.builder.templatedCommand(current, name, d)
	if err == nil {
		err = authorizeNew(ctx, current, command.Name, d.Aliases)
	}
	if err != nil {
		return Created{}, err
	}
	started, err := s.committer.create(ctx, command, command, activeShards, t)
	return Created{started, command.Name}, err
}

func hasActive(index *state.Index, copies int) bool {
	return !slices.ContainsFunc(index.Shards, func(sh *state.Shard) bool { return !sh.HasActive(copies) })
}

// withTemplates merges the definition with a stack of templates, and takes precedence over them. In
// the templates' aliases, {index} is replaced by name.
func (d Definition) withTemplates(stack template.Stack, name string) (merged Definition, err error) {
	for _, layer := range stack.Layers {
		if layer.Aliases == nil {
			continue
		}
		err := parse.Read(layer.Aliases, func(r *parse.Reader) error {
			return r.Object(func(alias string) error { return merged.readAlias(r, strings.ReplaceAll(alias, "{index}", name)) })
		})
		if err != nil {
			return merged, err
		}
	}
	// Of two aliases with the same name, the later one wins.
	merged.Aliases = append(merged.Aliases, d.Aliases...)
	merged.Settings = stack.Settings().Merge(d.Settings.Prefixed("index."))
	merged.Mapping, err = stack.Mapping(d.Mapping)
	return merged, err
}

// newName resolves the dates in the name of a new index, and checks it.
func newName(provided string) (string, error) {
	name, invalid := coordinate.ResolveDates(provided, time.Now)
	if invalid != nil {
		return "", invalid
	}
	return name, CheckIndexName(name)
}

// checkStorage refuses a new index whose mapping cannot be stored. It leaves all other errors for
// the master to report.
func checkStorage(current *state.State, command *state.CreateIndex) error {
	index, err := createInEmptyState(current, command)
	if err != nil {
		return nil //nolint:nilerr // the master reports it, in its order of checks
	}
	return index.Mapping.Compiled().CheckStorage(nil)
}

// CheckIndexName refuses a name that no index may have.
func CheckIndexName(name string) error {
	if rule := brokenNameRule(name); rule != "" {
		return coordinate.InvalidIndexName(name, rule)
	}
	return nil
}

// brokenNameRule returns what is wrong with the name of a new index, or "".
func brokenNameRule(name string) string {
	const maxLength = 255
	switch {
	case name == "" || name == "." || name == "..":
		return "must not be empty, '.' or '..'"
	case strings.ContainsAny(name, ` "*,/<>?\|`):
		return `must not contain the following characters [' ','"','*',',','/','<','>','?','\','|']`
	case strings.ContainsAny(name, "#:"):
		return "must not contain '#' or ':'"
	case strings.ContainsAny(name[:1], "_-+"):
		return "must not start with '_', '-', or '+'"
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "must be printable UTF-8"
	case strings.ToLower(name) != name:
		return "must be lowercase"
	case len(name) > maxLength:
		return "index name is too long, (" + strconv.Itoa(len(name)) + " > " + strconv.Itoa(maxLength) + ")"
	}
	return ""
}
