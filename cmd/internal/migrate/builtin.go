package migrate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	clusterstate "github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/policy"
	"github.com/taut-search/taut/dsl/template"
)

// builtIns are the definitions that every taut starts with.
var builtIns = sync.OnceValue(func() catalog {
	all := catalog{}
	for _, d := range clusterstate.BuiltIn(time.Time{}) {
		f := families[slices.IndexFunc(families, func(f *family) bool { return f.title == string(d.Kind) })]
		var definition object
		if f == policies {
			p, _ := policy.Decode(d.Name, d.Body) // BuiltIn has just encoded it
			body, _ := p.MarshalJSON()
			definition = object{"policy": body}
		} else {
			_ = json.Unmarshal(d.Body, &definition)
		}
		all[reference{family: f, name: d.Name}] = definition
	}
	return all
})

// isBuiltIn reports whether a definition of the target's is a built-in one that nobody has changed.
func isBuiltIn(r reference, held object) bool {
	return builtIns()[r] != nil && r.digestOf(held) == r.digestOf(builtIns()[r])
}

// setBuiltInsAside disables the built-in index templates that the source lacks, and that would
// override the source's. For example, logs-*-* would turn tomorrow's index into a data stream. They
// are given a pattern that matches nothing in use, because a deleted one would be recreated.
func (m *migration) setBuiltInsAside(ctx context.Context, offered, chosen catalog, names []string) error {
	scopes := chosen.templateScopes()
	for _, name := range builtIns().names(indexTemplates) {
		r := reference{family: indexTemplates, name: name}
		if offered[r] != nil || !scopes.areOverriddenBy(scopeOf(builtIns()[r]), names) {
			continue
		}
		if err := m.reportProblem("built-in "+r.String(), m.setAside(ctx, r)); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) setAside(ctx context.Context, r reference) error {
	held := catalog{}
	if err := held.read(ctx, m.target, indexTemplates); err != nil || !isBuiltIn(r, held[r]) {
		return err
	}
	m.meter.Printf("%s: taut's built-in one is set aside, as it would take names that the source uses otherwise", r)
	disabled := maps.Clone(held[r])
	disabled["index_patterns"], _ = json.Marshal([]string{"set-aside-by-migrate-" + r.name})
	return m.putDefinition(ctx, r, disabled)
}

// areOverriddenBy reports whether another template would clash with one of these, or would be
// chosen instead of them for one of the names.
func (scopes templateScopes) areOverriddenBy(other templateScope, names []string) bool {
	for r, scope := range scopes {
		overlaps := (&template.Template{Patterns: scope.Patterns}).Overlaps(&template.Template{Patterns: other.Patterns})
		if r.family == indexTemplates && scope.Priority == other.Priority && overlaps {
			return true
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		if !compat.MatchAny(other.Patterns, name) {
			return false
		}
		top, found := scopes.top(name)
		return !found || scopes[top].Priority < other.Priority
	})
}
