package admin

import (
	"context"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/parse"
)

// ParseSynonymSet reads the rules of a whole set, and gives an id to each that lacks one.
func ParseSynonymSet(body []byte) (rules []state.SynonymRule, err error) {
	given := false
	err = parse.Read(body, func(r *parse.Reader) error {
		return r.Options("synonyms_set", parse.Options{parse.Func("synonyms_set", func() error {
			given = true
			return r.OneOrMany(func() error {
				rules = append(rules, state.SynonymRule{ID: state.NewID()})
				return readSynonymRule(r, &rules[len(rules)-1])
			})
		})})
	})
	if err == nil && !given {
		err = compat.IllegalArgument("Required [synonyms_set]")
	}
	return rules, err
}

// ParseSynonymRule reads one rule.
func ParseSynonymRule(id string, body []byte) (rule state.SynonymRule, err error) {
	err = parse.Read(body, func(r *parse.Reader) error { return readSynonymRule(r, &rule) })
	rule.ID = id
	return rule, err
}

func readSynonymRule(r *parse.Reader, rule *state.SynonymRule) error {
	err := r.Options("synonym_rule", parse.Options{parse.Var("id", r.String, &rule.ID), parse.Var("synonyms", r.String, &rule.Synonyms)})
	if err != nil {
		return err
	}
	if err := analyzer.CheckSynonymRule(rule.Synonyms); err != nil {
		return compat.ValidationFailed(compat.AsError(err).Reason)
	}
	return nil
}

// SynonymsEdited is the response to a change of synonyms.
type SynonymsEdited struct {
	Result   string    `json:"result"`
	Reloaded *Reloaded `json:"reload_analyzers_details"`
}

// EditSynonyms changes a set, or one rule of it.
func (s *AnalysisService) EditSynonyms(ctx context.Context, edit *state.EditSynonyms, t Timeouts) (SynonymsEdited, error) {
	before, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return SynonymsEdited{}, err
	}
	result := "updated"
	switch {
	case edit.Remove != nil:
		result = "deleted"
		_, err = SynonymRule(before, edit.Set, edit.Remove[0])
	case edit.Replace && before.Synonyms.Get(edit.Set) == nil:
		result = "created"
	case !edit.Replace && edit.Put != nil:
		if _, missing := SynonymRule(before, edit.Set, edit.Put[0].ID); missing != nil {
			result = "created"
		}
	}
	if err == nil {
		_, err = s.committer.Change(ctx, edit, t)
	}
	return SynonymsEdited{result, reloaded(before, before.SynonymUsers(edit.Set))}, err
}

// SynonymRule returns one rule of a set.
func SynonymRule(s *state.State, name, id string) (state.SynonymRule, error) {
	set, err := s.SynonymSet(name)
	if err != nil {
		return state.SynonymRule{}, err
	}
	if at, found := set.Find(id); found {
		return set.Rules[at], nil
	}
	return state.SynonymRule{}, compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "synonym rule [%s] not found", id)
}

// Page is a part of a list.
type Page struct{ From, Size int }

func pageOf[T any](list []T, p Page) []T {
	list = list[min(p.From, len(list)):]
	return append([]T{}, list[:min(p.Size, len(list))]...)
}

// SynonymRules is a page of a set's rules.
type SynonymRules struct {
	Count int                 `json:"count"`
	Rules []state.SynonymRule `json:"synonyms_set"`
}

// ListSynonymRules returns a page of a set's rules.
func ListSynonymRules(s *state.State, name string, p Page) (SynonymRules, error) {
	set, err := s.SynonymSet(name)
	if err != nil {
		return SynonymRules{}, err
	}
	return SynonymRules{len(set.Rules), pageOf(set.Rules, p)}, nil
}

// SynonymSets is a page of the sets.
type SynonymSets struct {
	Count   int              `json:"count"`
	Results []SynonymSummary `json:"results"`
}

// SynonymSummary counts a set's rules.
type SynonymSummary struct {
	Name  string `json:"synonyms_set"`
	Count int    `json:"count"`
}

// ListSynonymSets returns a page of the sets.
func ListSynonymSets(s *state.State, p Page) SynonymSets {
	sets := SynonymSets{s.Synonyms.Len(), []SynonymSummary{}}
	for _, set := range pageOf(slices.Collect(s.Synonyms.All()), p) {
		sets.Results = append(sets.Results, SynonymSummary{set.Name, len(set.Rules)})
	}
	return sets
}
