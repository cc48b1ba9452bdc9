package query

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/kql"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

// kqlQuery is one in the Kibana Query Language. What that means depends on the fields' types, so
// each shard translates it into the other queries.
type kqlQuery struct {
	common
	root                   *kql.Node
	defaultField, timeZone string
	caseInsensitive        bool
}

func parseKQL(p *parser) (Query, error) {
	q := &kqlQuery{common: plain}
	err := p.fields(&q.common, parse.Options{
		p.StringFunc("query", func(text string) (err error) {
			q.root, err = kql.Parse(text)
			return err
		}),
		parse.Var("default_field", p.String, &q.defaultField),
		parse.Var("time_zone", p.String, &q.timeZone),
		parse.Var("case_insensitive", p.Bool, &q.caseInsensitive),
	})
	return q, p.requires(err, q.root != nil, "query")
}

func (q *kqlQuery) compile(c *Compiler) (search.Query, error) {
	json, err := q.translate(c, q.root)
	if err != nil {
		return nil, err
	}
	translated, err := ParseJSON([]byte(json))
	if err != nil {
		return nil, err
	}
	return c.compile(translated)
}

func jsonString(text string) string { return string(compat.AppendString(nil, text)) }

func jsonBool(occur string, clauses []string) string {
	switch {
	case len(clauses) == 0 && occur == "should":
		return `{"match_none":{}}`
	case len(clauses) == 1 && occur != "must_not":
		return clauses[0]
	}
	return `{"bool":{"` + occur + `":[` + strings.Join(clauses, ",") + `]}}`
}

var kqlOccurs = map[kql.Kind]string{kql.And: "must", kql.Or: "should", kql.Not: "must_not"}

func (q *kqlQuery) translate(c *Compiler, n *kql.Node) (json string, err error) {
	clauses := make([]string, len(n.Children))
	for i, child := range n.Children {
		if clauses[i], err = q.translate(c, child); err != nil {
			return "", err
		}
	}
	switch {
	case kqlOccurs[n.Kind] != "":
		return jsonBool(kqlOccurs[n.Kind], clauses), nil
	case n.Kind == kql.Nested:
		return jsonNested(n.Field, clauses[0]), nil
	case n.Kind == kql.Is && n.Value.IsAny() && (n.Field == "" || n.Field == "*"):
		return `{"match_all":{}}`, nil
	case n.Field == "":
		return q.onDefaultFields(n.Value), nil
	}
	for _, f := range c.Mapping.Fields(n.Field) {
		if !compat.IsPattern(n.Field) || !strings.HasPrefix(f.Name, "_") {
			clauses = append(clauses, q.onField(f, n))
		}
	}
	// The translation is held whole, so the limit on clauses must bound it while it grows.
	return jsonBool("should", clauses), c.count(max(len(clauses)-1, 0))
}

func jsonNested(path, inner string) string {
	return `{"nested":{"path":` + jsonString(path) + `,"score_mode":"none","ignore_unmapped":true,"query":` + inner + `}}`
}

func (q *kqlQuery) onDefaultFields(v kql.Value) string {
	options := `,"lenient":true`
	if q.defaultField != "" {
		options += `,"fields":[` + jsonString(q.defaultField) + `]`
	}
	switch {
	case v.HasWildcard():
		return `{"query_string":{"query":` + jsonString(v.Pattern(escapeQueryString)) + options + `}}`
	case v.Quoted:
		options += `,"type":"phrase"`
	}
	return `{"multi_match":{"query":` + jsonString(v.String()) + options + `}}`
}

func (q *kqlQuery) onField(f *mapping.Field, n *kql.Node) string {
	name, v := jsonString(f.Name), n.Value
	text := jsonString(v.String())
	leaf := func(kind, options string) string { return `{"` + kind + `":{` + name + `:{` + options + `}}}` }
	isKeyword := f.Type == "keyword" || f.Type == "constant_keyword" || f.Type == "wildcard"
	isDate := f.Type == "date" || f.Type == "date_nanos"
	var zone, folding string
	if isDate && q.timeZone != "" {
		zone = `,"time_zone":` + jsonString(q.timeZone)
	}
	if q.caseInsensitive {
		folding = `,"case_insensitive":true`
	}
	switch {
	case n.Kind != kql.Is:
		return leaf("range", `"`+string(n.Kind)+`":`+text+zone)
	case v.IsAny():
		return `{"exists":{"field":` + name + `}}`
	case v.HasWildcard() && isKeyword:
		return leaf("wildcard", `"value":`+jsonString(v.Pattern(automaton.EscapeWildcard))+folding)
	case v.HasWildcard():
		return `{"query_string":{"lenient":true,"query":` + jsonString(v.Pattern(escapeQueryString)) + `,"fields":[` + name + `]}}`
	case isDate && !compat.IsPattern(n.Field):
		return leaf("range", `"gte":`+text+`,"lte":`+text+zone)
	case isKeyword:
		return leaf("term", `"value":`+text+folding)
	case v.Quoted && holdsStrings(f):
		return leaf("match_phrase", `"query":`+text)
	}
	return leaf("match", `"lenient":true,"query":`+text)
}

// escapeQueryString makes the operators of a query_string plain.
func escapeQueryString(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if strings.ContainsRune(`\+-!():^[]"{}~*?|&/<>=`, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
