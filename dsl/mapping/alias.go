package mapping

import "slices"

var (
	aliasPath = &parameter{name: "path", read: readString, mayChange: freely}

	// An alias has no values. It is resolved once every field is built.
	aliasType = &fieldType{name: "alias", parameters: []*parameter{aliasPath},
		build: func(d *definition, _ *Field, _ *Mapping) (Values, error) {
			return nil, d.require(aliasPath)
		}}
)

func (c *compiler) resolveAliases() error {
	for _, d := range c.aliases {
		path, problem := d.text(aliasPath), ""
		switch target := c.fields[path]; {
		case path == "":
			return parsingError("The [path] property must be specified for field [%s].", d.path)
		case path == d.path:
			problem = "an alias cannot refer to itself."
		case slices.ContainsFunc(c.aliases, func(other *definition) bool { return other.path == path }):
			problem = "an alias cannot refer to another alias."
		case target == nil:
			problem = "an alias must refer to an existing field in the mappings."
		case target.nested != c.NestedOf(d.path):
			problem = "an alias must have the same nested scope as its target."
		default:
			c.fields[d.path] = target
			continue
		}
		return parsingError("Invalid [path] value [%s] for field alias [%s]: %s", path, d.path, problem)
	}
	return nil
}
