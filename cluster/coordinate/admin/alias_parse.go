package admin

import (
	"cmp"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// maxAliasActions bounds one request, after its patterns are expanded.
const maxAliasActions = 100_000

// AliasChange is one action of a request, whose names may be patterns.
type AliasChange struct {
	Kind             string // "add", "remove" or "remove_index"
	Indices, Aliases []string
	MustExist        *bool

	alias   state.Alias // the options of the alias; its name is not set
	routing string      // the default for both index_routing and search_routing
	// creating is the alias's name if it is part of a request to create an index, in which strings
	// and booleans are not converted into each other.
	creating string
}

// ParseAliasChanges reads the body of _aliases.
func ParseAliasChanges(body []byte) (changes []AliasChange, err error) {
	err = parse.Read(body, func(r *parse.Reader) error {
		return r.Options("aliases", parse.Options{
			parse.Func("actions", func() error {
				return r.OneOrMany(func() error {
					return r.Object(func(kind string) error {
						if kind != "add" && kind != "remove" && kind != "remove_index" {
							return r.Unknown("alias_action", kind)
						}
						changes = append(changes, AliasChange{Kind: kind})
						return changes[len(changes)-1].read(r)
					})
				})
			}),
		})
	})
	if err == nil && len(changes) == 0 {
		err = compat.IllegalArgument("No action specified")
	}
	return changes, err
}

// ParseBody reads the options of an alias. Names in the body take precedence over those in the URL.
func (c *AliasChange) ParseBody(body []byte) error {
	if parse.IsBlank(body) {
		return nil
	}
	return parse.Read(body, c.read)
}

func (c *AliasChange) read(r *parse.Reader) error {
	readNames := func(into *[]string) error {
		*into = nil
		return r.Strings(into)
	}
	table := parse.Options{parse.Var("index", readNames, &c.Indices), parse.Var("indices", readNames, &c.Indices)}
	if c.Kind != "remove_index" {
		table = append(table,
			parse.Var("alias", readNames, &c.Aliases),
			parse.Var("aliases", readNames, &c.Aliases),
			parse.Optional("must_exist", r.Bool, &c.MustExist),
		)
	}
	if c.Kind != "remove_index" && c.Kind != "remove" {
		table = append(table,
			parse.Var("filter", r.Raw, &c.alias.Filter),
			parse.Var("routing", r.String, &c.routing),
			parse.Var("index_routing", r.String, &c.alias.IndexRouting),
			parse.Var("indexRouting", r.String, &c.alias.IndexRouting),
			parse.Var("search_routing", r.String, &c.alias.SearchRouting),
			parse.Var("searchRouting", r.String, &c.alias.SearchRouting),
			parse.Optional("is_write_index", r.Bool, &c.alias.IsWriteIndex),
			parse.Optional("is_hidden", r.Bool, &c.alias.IsHidden),
		)
	}
	return r.Object(func(name string) error {
		switch isFlag := strings.HasPrefix(name, "is_"); {
		case r.Null(): // stored templates may hold aliases with a null under any key
			return nil
		case c.creating != "" && r.Kind() == parse.String && isFlag:
			return c.wrongType(r, "String", name)
		case c.creating != "" && r.Kind() == parse.Bool && !isFlag:
			return c.wrongType(r, "boolean", name)
		}
		return r.Option(c.Kind, name, table)
	})
}

func (c *AliasChange) wrongType(r *parse.Reader, kind, key string) error {
	var value string
	if err := r.String(&value); err != nil {
		return err
	}
	return compat.IllegalArgument("Unsupported %s type value [%s] for field [%s] in alias [%s]", kind, value, key, c.creating)
}

// named returns the alias that the change adds under a name.
func (c *AliasChange) named(name string) (*state.Alias, error) {
	name, invalid := coordinate.ResolveDates(name, time.Now)
	if invalid != nil {
		return nil, invalid
	}
	alias := c.alias
	alias.Name = name
	alias.IndexRouting = cmp.Or(alias.IndexRouting, c.routing)
	alias.SearchRouting = cmp.Or(alias.SearchRouting, c.routing)
	if rule := brokenNameRule(strings.ToLower(name)); rule != "" {
		return nil, state.InvalidAliasName(name, rule)
	}
	if strings.Contains(alias.IndexRouting, ",") {
		return nil, compat.IllegalArgument("alias [%s] has several index routing values associated with it", name)
	}
	var err error
	alias.Filter, err = compactFilter(alias.Filter)
	return &alias, err
}
