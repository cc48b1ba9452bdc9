package state

import (
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/analyzer"
)

// MaxSynonymRules is the most that a set may hold, as in Elasticsearch.
const MaxSynonymRules = 10_000

// SynonymSet is a named list of rules that search analyzers can use.
type SynonymSet struct {
	Name  string        `json:"Name"`
	Rules []SynonymRule `json:"Rules"` // by id
}

// SynonymRule is one line in Solr's format.
type SynonymRule struct {
	ID       string `json:"id"`
	Synonyms string `json:"synonyms"`
}

// Find returns where a rule is, or would be.
func (set *SynonymSet) Find(id string) (at int, found bool) {
	return slices.BinarySearchFunc(set.Rules, id, func(r SynonymRule, id string) int { return strings.Compare(r.ID, id) })
}

// SynonymSet returns the set with a name.
func (s *State) SynonymSet(name string) (*SynonymSet, error) {
	if set := s.Synonyms.Get(name); set != nil {
		return set, nil
	}
	return nil, compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "synonyms set [%s] not found", name)
}

// SynonymLists returns the rules of the sets that some analyzers name.
func (s *State) SynonymLists(c analyzer.Config) analyzer.Lists {
	lists := analyzer.Lists{}
	for _, source := range c.Sources() {
		if set := s.Synonyms.Get(source.Name); source.IsSet && set != nil {
			lines := make([]string, len(set.Rules))
			for i, rule := range set.Rules {
				lines[i] = rule.Synonyms
			}
			lists[source.Setting] = lines
		}
	}
	return lists
}

// SynonymUsers returns the indices whose analyzers name a set.
func (s *State) SynonymUsers(name string) (users []*Index) {
	for ix := range s.Indices.All() {
		if slices.ContainsFunc(ix.Mapping.Settings().Analysis.Sources(), func(source analyzer.Source) bool {
			return source.IsSet && source.Name == name
		}) {
			users = append(users, ix)
		}
	}
	return users
}

// EditSynonyms changes a set and, in the same step, the analyzers that use it.
type EditSynonyms struct {
	Set     string        `json:"Set"`
	Replace bool          `json:"Replace"` // start from no rules
	Put     []SynonymRule `json:"Put"`
	Remove  []string      `json:"Remove"` // ids
	Delete  bool          `json:"Delete"` // the whole set
}

func (c *EditSynonyms) apply(s *State) error {
	edited := &SynonymSet{Name: c.Set}
	users := s.SynonymUsers(c.Set)
	if !c.Replace {
		old, err := s.SynonymSet(c.Set)
		if err != nil {
			return err
		}
		edited.Rules = old.Rules
	}
	if c.Delete {
		if len(users) > 0 {
			return compat.IllegalArgument("synonyms set [%s] cannot be deleted as it is used in the following indices: %s",
				c.Set, users[0].Name)
		}
		s.Synonyms = s.Synonyms.without(c.Set)
		return nil
	}
	rules := slices.Concat(edited.Rules, c.Put)
	// Reversing makes the last rule with each id the one that is kept.
	slices.Reverse(rules)
	slices.SortStableFunc(rules, func(a, b SynonymRule) int { return strings.Compare(a.ID, b.ID) })
	rules = slices.CompactFunc(rules, func(a, b SynonymRule) bool { return a.ID == b.ID })
	edited.Rules = slices.DeleteFunc(rules, func(r SynonymRule) bool { return slices.Contains(c.Remove, r.ID) })
	if len(edited.Rules) > MaxSynonymRules {
		return compat.IllegalArgument("The number of synonyms rules in a synonym set cannot exceed %d", MaxSynonymRules)
	}
	s.Synonyms = s.Synonyms.with(c.Set, edited)
	for _, ix := range users {
		if err := (&ReloadLists{ix.ID(), s.SynonymLists(ix.Mapping.Settings().Analysis)}).apply(s); err != nil {
			return err
		}
	}
	return nil
}

// ReloadLists rebuilds an index's analyzers with new contents for some of their lists.
type ReloadLists struct {
	Index IndexID        `json:"Index"`
	Lists analyzer.Lists `json:"Lists"`
}

func (c *ReloadLists) apply(s *State) error {
	return s.editIndex(c.Index, func(ix *Index) error {
		changed := ix.Mapping.Settings().WithLists(c.Lists)
		if changed.Equal(ix.Mapping.Settings()) {
			return nil
		}
		return ix.recompile(changed)
	})
}
