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
		return r.Object(func(key string) error {
			if key != "actions" {
				return r.Unknown("aliases", key)
			}
			return r.OneOrMany(func() error {
				return r.Object(func(kind string) error {
					if kind != "add" && kind != "remove" && kind != "remove_index" {
						return r.Unknown("alias_action", kind)
					}
					changes = append(changes, AliasChange{Kind: kind})
					return changes[len(changes)-1].read(r)
				})
			})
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
	return r.Object(func(key string) error {
		flag := func(into **bool) error { *into = new(bool); return r.Bool(*into) }
		switch {
		case r.Null():
			return nil
		case c.creating != "" && r.Kind() == parse.String && strings.HasPrefix(key, "is_"):
			return c.wrongType(r, "String", key)
		case c.creating != "" && r.Kind() == parse.Bool && !strings.HasPrefix(key, "is_"):
			return c.wrongType(r, "boolean", key)
		case key == "index" || key == "indices":
			c.Indices = nil
			return r.Strings(&c.Indices)
		case c.Kind == "remove_index":
		case key == "alias" || key == "aliases":
			c.Aliases = nil
			return r.Strings(&c.Aliases)
		case key == "must_exist":
			return flag(&c.MustExist)
		case c.Kind == "remove":
		case key == "filter":
			return r.Raw(&c.alias.Filter)
		case key == "routing":
			return r.String(&c.routing)
		case key == "index_routing" || key == "indexRouting":
			return r.String(&c.alias.IndexRouting)
		case key == "search_routing" || key == "searchRouting":
			return r.String(&c.alias.SearchRouting)
		case key == "is_write_index":
			return flag(&c.alias.IsWriteIndex)
		case key == "is_hidden":
			return flag(&c.alias.IsHidden)
		}
		return r.Unknown(c.Kind, key)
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
