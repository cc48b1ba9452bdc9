package admin

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/parse"
)

// formatVersion is the index.version.created of Elasticsearch 8.19.
const formatVersion = "8536000"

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
				return readSettings(r, &d.Settings)
			case key == "mappings":
				return r.Raw(&d.Mapping)
			case key == "aliases":
				return r.Object(func(name string) error { return d.readAlias(r, name) })
			default:
				return compat.Errorf(http.StatusBadRequest, "parse_exception", "unknown key [%s] for create index", key)
			}
		})
	})
	return d, err
}

func (d *Definition) readAlias(r *parse.Reader, name string) error {
	change := AliasChange{Kind: "add", creating: name}
	if err := change.read(r); err != nil {
		return err
	}
	alias, err := change.named(name)
	if err == nil {
		d.Aliases = append(d.Aliases, *alias)
	}
	return err
}

// checkFilters compiles the filters of a new index's aliases against the mapping that it will have.
func checkFilters(current *state.State, command *state.CreateIndex) error {
	if len(command.Aliases) == 0 {
		return nil
	}
	alone, err := (&state.State{Synonyms: current.Synonyms}).Apply(1, command)
	for i := 0; err == nil && i < len(command.Aliases); i++ {
		err = checkFilter(alone.Indices.Get(command.Name), &command.Aliases[i])
	}
	return err
}

// Created is the response to creating an index.
type Created struct {
	Acknowledged
	ShardsAcknowledged bool   `json:"shards_acknowledged"`
	Index              string `json:"index"`
}

// CreateIndex creates an index, and waits until each shard has activeShards
// copies (nil for the index's setting).
func (s *Service) CreateIndex(ctx context.Context, name string, d Definition, activeShards *int, t Timeouts) (Created, error) {
	name, invalid := coordinate.ResolveDates(name, time.Now)
	if invalid != nil {
		return Created{}, invalid
	}
	command, err := s.createCommand(name, d)
	if err == nil {
		err = checkFilters(s.node.Master.State(), command)
	}
	if err != nil {
		return Created{}, err
	}
	wanted := settings.WaitForActiveShards.Get(command.Settings)
	if activeShards != nil {
		wanted = *activeShards
	}
	if copies := settings.NumberOfReplicas.Get(command.Settings) + 1; wanted > copies {
		return Created{}, compat.IllegalArgument("invalid wait_for_active_shards[%d]: cannot be greater than number of shard copies [%d]", wanted, copies)
	}
	created := Created{Index: name}
	if created.Acknowledged, err = s.change(ctx, command, t); err != nil {
		return created, err
	}
	ctx, cancel := context.WithTimeout(ctx, t.Ack)
	defer cancel()
	started, err := s.node.Master.Await(ctx, func(st *state.State) bool {
		index := st.Indices.Get(name)
		return index == nil || wanted == 0 || !slices.ContainsFunc(index.Shards, func(sh *state.Shard) bool { return !sh.HasActive(wanted) })
	})
	// The client's next request may go to another node, which must know of the copies too.
	created.ShardsAcknowledged = err == nil && s.node.Master.Acknowledged(ctx, started)
	return created, nil
}

// AutoCreate creates the index of a first write, unless another write just has.
func (s *Service) AutoCreate(ctx context.Context, name string) (*state.State, error) {
	if !mayAutoCreate(settings.AutoCreateIndex.Get(s.node.Master.Settings()), name) {
		err := compat.IndexNotFound(name)
		err.Reason += " and [action.auto_create_index] does not allow creating it"
		return nil, err
	}
	command, err := s.createCommand(name, Definition{})
	if err != nil {
		return nil, err
	}
	if _, err := s.submit(ctx, command); err != nil && !compat.IsType(err, "resource_already_exists_exception") && s.node.Master.State().Aliases.Get(name) == nil {
		return nil, err
	}
	coordinate.Spread(ctx, s.node.Master)
	return s.node.Master.State(), nil
}

// mayAutoCreate goes by the first rule that matches.
func mayAutoCreate(rules []string, name string) bool {
	if len(rules) == 1 && (rules[0] == "true" || rules[0] == "false") {
		return rules[0] == "true"
	}
	for _, rule := range rules {
		if compat.Match(strings.TrimLeft(rule, "+-"), name) {
			return rule[0] != '-'
		}
	}
	return false
}

func (s *Service) createCommand(name string, d Definition) (*state.CreateIndex, error) {
	if rule := brokenNameRule(name); rule != "" {
		return nil, coordinate.InvalidIndexName(name, rule)
	}
	id, now := state.NewID(), time.Now()
	record := settings.Values{
		"index.uuid":            settings.Text(id),
		"index.provided_name":   settings.Text(name),
		"index.creation_date":   settings.Text(strconv.FormatInt(now.UnixMilli(), 10)),
		"index.version.created": settings.Text(formatVersion),
	}
	// Settings that were read from one index can be used to create another.
	given := d.Settings.Prefixed("index.").Filter(func(name string) bool { return record[name].Text == "" })
	if err := settings.Index.Validate(given); err != nil {
		return nil, err
	}
	shards := settings.NumberOfShards.Get(given)
	if routing := settings.NumberOfRoutingShards.Get(given); routing%shards != 0 {
		return nil, compat.IllegalArgument("index.number_of_routing_shards [%d] must be a multiple of index.number_of_shards [%d]", routing, shards)
	}
	record[settings.NumberOfShards.Name] = settings.Text(strconv.Itoa(shards))
	record[settings.NumberOfReplicas.Name] = settings.Text(strconv.Itoa(settings.NumberOfReplicas.Get(given)))
	files, err := s.readLists(analyzer.ConfigFrom(given).Sources())
	if err != nil {
		return nil, err
	}
	return &state.CreateIndex{
		Files: files,
		Name:  name, UUID: id, Settings: settings.Values{}.Merge(given).Merge(record), Mapping: d.Mapping, Aliases: d.Aliases, At: now,
		MaxShardsPerNode: settings.MaxShardsPerNode.Get(s.node.Master.Settings()),
	}, nil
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
