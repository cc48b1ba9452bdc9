package functions

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

var (
	matchParameters = takes(ordered.named("field"), ordered.named("query").constant())
	queryText       = stringTypes.named("query").constant()
)

// The examples are of one document, whose text field title is "The quick fox".
var searchFunctions = []*Definition{
	{Name: ":", Role: Search, Parameters: matchParameters, build: match,
		Doc: "Is `MATCH` without options.", Example: `title : "FOX"`, Result: `true`},
	{Name: "kql", Role: Search, Parameters: takes(queryText), build: searching("kql", ""),
		Doc: "Runs a query in the Kibana Query Language.", Example: `KQL("title: qu* and not title: dog")`, Result: `true`},
	{Name: "match", Role: Search, Options: true, Parameters: matchParameters, build: match,
		Doc:     "Runs a `match` query on a field; it is lenient by default.",
		Example: `MATCH(title, "quick dog", {"operator": "AND"})`, Result: `false`},
	{Name: "match_phrase", Role: Search, Options: true, Parameters: takes(stringTypes.named("field"), queryText),
		build: searching("match_phrase", "analyzer boost slop zero_terms_query"),
		Doc:   "Runs a `match_phrase` query on a field.", Example: `MATCH_PHRASE(title, "the fox", {"slop": 1})`, Result: `true`},
	{Name: "qstr", Role: Search, Options: true, Parameters: takes(queryText),
		build: searching("query_string", `allow_leading_wildcard analyze_wildcard analyzer auto_generate_synonyms_phrase_query boost
			default_field default_operator enable_position_increments fuzziness fuzzy_max_expansions fuzzy_prefix_length fuzzy_rewrite
			fuzzy_transpositions lenient max_determinized_states minimum_should_match phrase_slop quote_analyzer quote_field_suffix
			rewrite time_zone`),
		Doc: "Runs a `query_string` query.", Example: `QSTR("title:quack~1")`, Result: `true`},
}

const matchOptions = `analyzer auto_generate_synonyms_phrase_query boost fuzziness fuzzy_rewrite fuzzy_transpositions lenient
	max_expansions minimum_should_match operator prefix_length zero_terms_query`

func match(c *Call) (table.Expr, error) {
	field, value := c.typeOf(0), c.typeOf(1)
	alike := field == value || numbers.has(field) && numbers.has(value) || dates.has(field) && dates.has(value)
	if !alike && !tabular.IsString(value) {
		return nil, c.problemf("[MATCH] function cannot operate on [%s] of type [%s] with a query of type [%s]",
			c.Arguments[0].Origin.Text, typeName(field), typeName(value))
	}
	return searching("match", matchOptions)(c)
}

// searching is the builder of a function that runs a kind of query. Its last argument is the text, and any other the field.
func searching(kind, options string) builder {
	return func(c *Call) (table.Expr, error) {
		last := len(c.Arguments) - 1
		body := compat.AppendBytes([]byte(`{"query":`), appendValue(nil, c.typeOf(last), c.value(last)))
		body, err := c.appendOptions(body, strings.Fields(options), kind == "match")
		if err != nil {
			return nil, err
		}
		if last > 0 {
			field := c.Arguments[0]
			if field.Field == nil {
				return nil, tabular.Problemf(field.Origin,
					"[%s] function cannot operate on [%s], which is not a field from an index mapping",
					strings.ToUpper(kind), field.Origin.Text)
			}
			body = objectOf(field.Field.Name, body)
		}
		q, err := query.ParseJSON(objectOf(kind, body))
		if err != nil {
			return nil, c.problemf("invalid [%s]: %v", c.Origin.Text, reasonOf(err))
		}
		return c.Search(c.Origin, q)
	}
}

func objectOf(key string, value []byte) []byte {
	return slices.Concat(compat.AppendString([]byte("{"), key), []byte(":"), value, []byte("}"))
}

// appendOptions ends an object with the call's options.
func (c *Call) appendOptions(body []byte, allowed []string, lenient bool) ([]byte, error) {
	if c.Options != nil {
		err := parse.Read(c.Options, func(r *parse.Reader) error {
			return r.Object(func(key string) error {
				if !slices.Contains(allowed, key) {
					return compat.IllegalArgument("Invalid option [%s] in [%s], expected one of [%s]",
						key, c.Origin.Text, strings.Join(allowed, ", "))
				}
				var value []byte
				err := r.Raw(&value)
				body = append(append(compat.AppendString(append(body, ','), key), ':'), value...)
				lenient = lenient && key != "lenient"
				return err
			})
		})
		if err != nil {
			return nil, c.problemf("%v", reasonOf(err))
		}
	}
	if lenient {
		body = append(body, `,"lenient":true`...)
	}
	return append(body, '}'), nil
}
