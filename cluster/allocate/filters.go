package allocate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// filters are the require, include and exclude settings of the cluster or an index.
type filters struct{ require, include, exclude []filter }

// filter is one such setting.
type filter struct {
	attribute string
	patterns  []string
	reason    string // the explanation for a node that the filter excludes
}

type filterSetting = *settings.Setting[[]string]

func parseFilters(values settings.Values, require, include, exclude filterSetting) filters {
	return filters{
		parseFilter(values, require, "does not match"),
		parseFilter(values, include, "does not match"),
		parseFilter(values, exclude, "matches"),
	}
}

func parseFilter(values settings.Values, setting filterSetting, verb string) (parsed []filter) {
	group := setting.Group(values)
	for _, attribute := range slices.Sorted(maps.Keys(group)) {
		// Indices copied from Elasticsearch name a tier, and every data node is in all of them.
		if patterns := group[attribute]; len(patterns) > 0 && attribute != "_tier_preference" {
			name := strings.TrimSuffix(setting.Name, "*") + attribute
			reason := fmt.Sprintf("the node %s the setting [%s: %s]", verb, name, strings.Join(patterns, ","))
			parsed = append(parsed, filter{attribute, patterns, reason})
		}
	}
	return parsed
}

// exclusionReason returns why the filters exclude a node, or "" if they allow it.
func (fs *filters) exclusionReason(n *state.Node) string {
	for _, f := range fs.require {
		if !f.matches(n) {
			return f.reason
		}
	}
	for _, f := range fs.exclude {
		if f.matches(n) {
			return f.reason
		}
	}
	if len(fs.include) > 0 && !slices.ContainsFunc(fs.include, func(f filter) bool { return f.matches(n) }) {
		return fs.include[0].reason
	}
	return ""
}

func (f filter) matches(n *state.Node) bool {
	switch f.attribute {
	case "_name":
		return compat.MatchAny(f.patterns, n.Name)
	case "_id":
		return compat.MatchAny(f.patterns, n.ID)
	case "_ip", "_host", "_host_ip", "_publish_ip":
		return compat.MatchAny(f.patterns, n.Host())
	}
	value, ok := n.Attributes[f.attribute]
	return ok && compat.MatchAny(f.patterns, value)
}
