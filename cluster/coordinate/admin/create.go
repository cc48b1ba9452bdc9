package admin

import (
	"cmp"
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
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/template"
)

// The index.version.created of Elasticsearch 8.19, and how it is spelled for people.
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
		return r.Object(func(key string) error {
			switch {
			case r.Null():
				return nil
			case key == "settings":
				return readIndexSettings(r, &d.Settings)
			case key == "mappings":
				return r.Raw(&d.Mapping)
			case key == "aliases":
				return d.readAliases(r)
			default:
				return compat.ParseFailed("unknown key [%s] for create index", key)
			}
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

// createInEmptyState returns the index that a command would create in an empty cluster.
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

// Started is the response to a change after which copies have to start.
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
func (s *Service) CreateIndex(ctx context.Context, name string, d Definition, activeShards *int, t Timeouts) (Created, error) {
	current, err := s.State(ctx, false, t.Master)
	if err != nil {
		return Created{}, err
	}
	if err := authorizeProvided(ctx, current, name); err != nil {
		return Created{}, err
	}
	command, err := s.templatedCommand(current, name, d)
	if err == nil {
		err = authorizeNew(ctx, current, command.Name, d.Aliases)
	}
	if err != nil {
		return Created{}, err
	}
	started, err := s.create(ctx, command, command, activeShards, t)
	return Created{started, command.Name}, err
}

// create commits a command that creates an index, perhaps among other things, and waits for its copies.
func (s *Service) create(
	ctx context.Context, command state.Command, index *state.CreateIndex, activeShards *int, t Timeouts,
) (r Started, err error) {
	wanted := *cmp.Or(activeShards, new(settings.WaitForActiveShards.Get(index.Settings)))
	if copies := settings.NumberOfReplicas.Get(index.Settings) + 1; wanted > copies {
		return r, compat.IllegalArgument("invalid wait_for_active_shards[%d]: cannot be greater than number of shard copies [%d]",
			wanted, copies)
	}
	if r.Acknowledged, err = s.Change(ctx, command, t); err == nil {
		r.ShardsAcknowledged = s.awaitCopies(ctx, []state.IndexID{index.ID()}, &wanted, t)
	}
	return r, err
}

// awaitCopies reports whether each shard had activeShards copies (nil for its index's setting) in time.
func (s *Service) awaitCopies(ctx context.Context, ids []state.IndexID, activeShards *int, t Timeouts) bool {
	ctx, cancel := context.WithTimeout(ctx, t.Ack)
	defer cancel()
	started, err := s.node.Master.Await(ctx, func(st *state.State) bool {
		return !slices.ContainsFunc(ids, func(id state.IndexID) bool {
			index := st.Index(id)
			return index != nil && !hasActive(index, *cmp.Or(activeShards, new(settings.WaitForActiveShards.Get(index.Settings))))
		})
	})
	// The client's next request may go to another node, which must know of the copies too.
	return err == nil && s.node.Master.Acknowledged(ctx, started)
}

func hasActive(index *state.Index, copies int) bool {
	return !slices.ContainsFunc(index.Shards, func(sh *state.Shard) bool { return !sh.HasActive(copies) })
}

// templatedCommand lays a definition over the templates of its name.
func (s *Service) templatedCommand(current *state.State, provided string, own Definition) (*state.CreateIndex, error) {
	name, err := newName(provided)
	if err != nil {
		return nil, err
	}
	stack := templatesFor(current, name, settings.Hidden.Get(own.Settings.Prefixed("index.")))
	if stack.MakesStream() && current.Indices.Get(name) == nil {
		return nil, compat.IllegalArgument("cannot create index with name [%s], because it matches with template [%s] "+
			"that creates data streams only, use create data stream api instead", name, stack.Top.Name)
	}
	d, err := own.withTemplates(stack, name)
	if err != nil {
		return nil, err
	}
	return s.createCommand(provided, d)
}

// withTemplates returns the definition laid over templates, in whose aliases {index} stands for a name.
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
	merged.Aliases = append(merged.Aliases, d.Aliases...) // the last of a name wins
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

// createCommand takes a definition as it is, without templates.
func (s *Service) createCommand(provided string, d Definition) (*state.CreateIndex, error) {
	name, err := newName(provided)
	if err != nil {
		return nil, err
	}
	id, now := state.NewID(), time.Now()
	record := settings.Values{
		"index.uuid":            settings.Text(id),
		providedName:            settings.Text(provided),
		"index.creation_date":   settings.Text(strconv.FormatInt(now.UnixMilli(), 10)),
		"index.version.created": settings.Text(formatVersion),
	}
	// Settings that were read from one index can be used to create another.
	given := d.Settings.Prefixed("index.").Filter(func(name string) bool {
		return record[name].Text == "" && !strings.HasPrefix(name, resizeSource)
	})
	if err := settings.Index.Validate(given); err != nil {
		return nil, err
	}
	shards := settings.NumberOfShards.Get(given)
	if routing := settings.NumberOfRoutingShards.Get(given); routing%shards != 0 {
		return nil, compat.IllegalArgument("index.number_of_routing_shards [%d] must be a multiple of index.number_of_shards [%d]",
			routing, shards)
	}
	record[settings.NumberOfShards.Name] = settings.Text(strconv.Itoa(shards))
	record[settings.NumberOfReplicas.Name] = settings.Text(strconv.Itoa(settings.NumberOfReplicas.Get(given)))
	files, err := s.readLists(analyzer.ConfigFrom(given).Sources())
	if err != nil {
		return nil, err
	}
	command := &state.CreateIndex{
		Files: files,
		Name:  name, UUID: id, Settings: settings.Values{}.Merge(given).Merge(record), Mapping: d.Mapping, Aliases: d.Aliases, At: now,
		MaxShardsPerNode: settings.MaxShardsPerNode.Get(s.node.Master.Settings()),
	}
	current := s.node.Master.State()
	return command, cmp.Or(checkStorage(current, command), checkFilters(current, command))
}

// checkStorage leaves a mapping's other errors to the master.
func checkStorage(current *state.State, command *state.CreateIndex) error {
	index, err := createInEmptyState(current, command)
	if err != nil {
		return nil //nolint:nilerr // the master reports it, in its order of checks
	}
	return index.Mapping.CheckStorage(nil)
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
