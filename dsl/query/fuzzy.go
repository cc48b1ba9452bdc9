package query

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/search"
)

// fuzziness is the lengths from which a word may have one edit, and two.
type fuzziness struct{ one, two int }

const never = 1 << 30

var autoFuzziness = fuzziness{3, 6}

func parseFuzziness(text string) (f fuzziness, err error) {
	upper := strings.ToUpper(text)
	if upper == "AUTO" {
		return autoFuzziness, nil
	}
	if _, err := fmt.Sscanf(upper+".", "AUTO:%d,%d.", &f.one, &f.two); err == nil && 0 <= f.one && f.one <= f.two {
		return f, nil
	}
	edits, err := parse.ToFloat64(text)
	f, valid := map[float64]fuzziness{0: {never, never}, 1: {0, never}, 2: {0, 0}}[edits]
	if err != nil || !valid {
		return f, compat.IllegalArgument("fuzziness cannot be [%s]; it must be 0, 1, 2, AUTO or AUTO:low,high", text)
	}
	return f, nil
}

func (p *parser) fuzziness(into *fuzziness) (err error) {
	var text string
	if err = p.String(&text); err == nil {
		*into, err = parseFuzziness(text)
	}
	return err
}

// fuzzyOptions turns words into fuzzy queries.
type fuzzyOptions struct {
	fuzziness      *fuzziness // nil where words are to be exact
	prefixLength   int
	maxExpansions  int
	transpositions bool
	rewrite        *rewrite
}

var defaultFuzzyOptions = fuzzyOptions{maxExpansions: 50, transpositions: true}

// addOptions adds the keys that tune fuzziness. Each query spells them its own way.
func (o *fuzzyOptions) addOptions(
	p *parser, table parse.Options, prefixLength, maxExpansions, transpositions, rewrite string,
) parse.Options {
	return append(table,
		parse.Optional("fuzziness", p.fuzziness, &o.fuzziness),
		p.atLeast(prefixLength, 0, &o.prefixLength),
		p.atLeast(maxExpansions, 1, &o.maxExpansions),
		parse.Var(transpositions, p.Bool, &o.transpositions),
		parse.Optional(rewrite, p.rewrite, &o.rewrite),
	)
}

func (o fuzzyOptions) pattern(field, word string) search.Fuzzy {
	q, limits := search.Fuzzy{Field: field, Word: word, Prefix: o.prefixLength, Transpositions: o.transpositions}, autoFuzziness
	if o.fuzziness != nil {
		limits = *o.fuzziness
	}
	for _, least := range [...]int{limits.one, limits.two} {
		if utf8.RuneCountInString(word) >= least {
			q.Edits++
		}
	}
	return q
}

func (c *Compiler) fuzzy(f *mapping.Field, word string, o fuzzyOptions) (search.Query, error) {
	if holdsVersions(f) {
		q := o.pattern(f.Name, word)
		return onText(f, q, automaton.NewLevenshtein(q.Word, q.Edits, q.Prefix, q.Transpositions)), c.countPattern("fuzzy")
	}
	if !holdsStrings(f) {
		return nil, compat.IllegalArgument("Can only use fuzzy queries on keyword and text fields - not on [%s] which is of type [%s]",
			f.Name, f.Type)
	}
	how := rewrite{terms: min(o.maxExpansions, MaxClauses), scoring: search.AsCommonest}
	if o.rewrite != nil {
		how = *o.rewrite
	}
	return how.apply(o.pattern(f.Name, word), c.countPattern("fuzzy"))
}

type fuzzy struct {
	common
	fuzzyOptions
	field string
	value parse.Scalar
}

func parseFuzzy(p *parser) (Query, error) {
	q := &fuzzy{common: plain, fuzzyOptions: defaultFuzzyOptions}
	table := q.addOptions(p, parse.Options{parse.Var("value", p.Scalar, &q.value), parse.Var("term", p.Scalar, &q.value)}, "prefix_length",
		"max_expansions", "transpositions", "rewrite")
	return q, p.fieldOptions(&q.common, &q.field, &q.value, table)
}

func (q *fuzzy) compile(c *Compiler) (search.Query, error) {
	return c.onField(q.field, func(f *mapping.Field) (search.Query, error) {
		return c.fuzzy(f, f.Verbatim().Normalize(q.value.Text), q.fuzzyOptions)
	})
}
