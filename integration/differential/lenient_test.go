package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/server/nodetest"
)

// A request can be written in looser forms that mean the same. These tables hold the forms that
// Elasticsearch and OpenSearch both take, by "parent>key". The parent of the body's own keys is empty.
var (
	// oneOrMany are the options that take one value or a list.
	oneOrMany = strings.Fields(`bool>must bool>should bool>filter bool>must_not dis_max>queries multi_match>fields
		more_like_this>like ids>values >sort >rescore >stored_fields top_hits>sort`)
	// quotable are the numbers and booleans that may be written in a string, whatever their parent.
	quotable = strings.Fields(`boost slop size tie_breaker negative_boost max_expansions prefix_length min_doc_count
		min_children max_children lenient keyed track_scores case_insensitive fragment_size number_of_fragments`)
	// nullable are some options that may be null, by their parent.
	nullable = map[string][]string{
		"function_score":     {"score_mode", "boost_mode", "max_boost", "min_score"},
		"field_value_factor": {"modifier", "missing"},
		"more_like_this":     {"max_doc_freq", "analyzer"},
		"bool":               {"must", "should", "filter", "minimum_should_match"},
	}
)

// loosened returns the same request in other forms.
func (g *generator) loosened(q request) request {
	var body string
	_ = parse.Read([]byte(q.Body), func(r *parse.Reader) error { // the generator wrote it
		body = g.loosenedValue(r, "", "")
		return nil
	})
	return request{q.Path, g.comment() + body + g.comment()}
}

func (g *generator) comment() string {
	if g.IntN(8) > 0 {
		return ""
	}
	return pick(g, ` /* "a", */ `, "// b \"\n", "\r\n\t")
}

// loosenedValue reads the value of a key, and writes it again.
func (g *generator) loosenedValue(r *parse.Reader, parent, key string) string {
	if slices.Contains(oneOrMany, parent+">"+key) {
		return g.loosenedList(r, parent, key)
	}
	switch kind := r.Kind(); kind {
	case parse.Object:
		return g.loosenedObject(r, key)
	case parse.Array:
		return array(g.loosenedElements(r, key)...)
	default:
		var value parse.Scalar
		_ = r.Scalar(&value)
		if kind != parse.Null && slices.Contains(quotable, key) && g.IntN(2) == 0 {
			value.Kind = parse.String
		}
		return string(value.AppendJSON(nil))
	}
}

func (g *generator) loosenedElements(r *parse.Reader, key string) (elements []string) {
	_ = r.OneOrMany(func() error {
		elements = append(elements, g.comment()+g.loosenedValue(r, "[]", key))
		return nil
	})
	return elements
}

func (g *generator) loosenedList(r *parse.Reader, parent, key string) string {
	elements := g.loosenedElements(r, key)
	switch {
	case len(elements) == 1 && g.IntN(2) == 0:
		return elements[0]
	case len(elements) > 0 && parent == "bool" && g.IntN(3) == 0:
		elements = slices.Insert(elements, g.IntN(len(elements)), "null")
	}
	return array(elements...)
}

func (g *generator) loosenedObject(r *parse.Reader, name string) string {
	if name == "meta" || name == "params" { // these are data
		var raw []byte
		_ = r.Raw(&raw)
		return string(raw)
	}
	var keys, members []string
	_ = r.Object(func(key string) error {
		keys = append(keys, key)
		value := g.loosenedValue(r, name, key)
		if key == "must_not" && g.IntN(2) == 0 {
			key = "mustNot"
		}
		members = append(members, g.comment()+member(key, g.comment()+value))
		return nil
	})
	for _, key := range nullable[name] {
		if !slices.Contains(keys, key) && g.IntN(3) == 0 {
			members = slices.Insert(members, g.IntN(len(members)+1), member(key, "null"))
		}
	}
	return object(members...)
}

// looseDifference asks both servers a request in other forms, with the index as a parameter if the
// endpoint allows that. Each must answer as it did before.
func (r *run) looseDifference(g *generator, name string, q request, before [2]nodetest.Reply) (loose request, found string) {
	loose = g.loosened(q)
	target := loose.target(name)
	if q.Path == "/_search" && g.IntN(2) == 0 {
		target = "/_search?index=" + name[1:]
	}
	for i, server := range r.servers {
		reply := server.Do("POST", target, loose.Body, "Accept", pick(g, "application/json", "text/html, */*"))
		if found := difference(reply, before[i]); found != "" {
			return loose, fmt.Sprintf("server %d answers a looser form (first) otherwise than the plain one (second): %s", i+1, found)
		}
	}
	return loose, ""
}
