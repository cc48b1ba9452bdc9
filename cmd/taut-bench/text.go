package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-json"
)

// Each text document gets two more fields, so that any file can be filtered.
const (
	groups  = 20
	ratings = 10_000
)

// textCorpus loads documents under given ids, in no order of id.
func textCorpus(o *options) (*corpus, error) {
	docs, err := readText(o.Text)
	if err != nil {
		return nil, err
	}
	if o.TextDocs > 0 {
		docs = docs[:min(len(docs), o.TextDocs)]
	}
	field := quote(o.TextField)
	c := &corpus{name: "text", properties: field + `:{"type":"text"},"bench_group":{"type":"keyword"},"bench_rating":{"type":"integer"}`}
	c.tenth = `{"terms":{"bench_group":["g0","g1"]}}`
	rng := rand.New(rand.NewPCG(o.Seed, 0))
	words := &vocabulary{field: field}
	for i, doc := range docs {
		var fields map[string]json.RawMessage
		var text string
		if err := json.Unmarshal(doc, &fields); err != nil || json.Unmarshal(fields[o.TextField], &text) != nil {
			return nil, fmt.Errorf("document %d is not a JSON object with text in %s", i+1, field)
		}
		if i%(len(docs)/sampledDocs+1) == 0 {
			words.sample = append(words.sample, strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
				return !unicode.IsLetter(r)
			}))
		}
		c.add(idOf(i), fmt.Appendf(slices.Clip(doc[:len(doc)-1]), `,"bench_group":"g%d","bench_rating":%d}`,
			rng.IntN(groups), rng.IntN(ratings)))
	}
	c.endBulk()
	if err := words.rank(); err != nil {
		return nil, err
	}
	c.classes = slices.Concat(words.classes(c), words.richClasses(c), lookups(c))
	return c, nil
}

func idOf(doc int) string { return fmt.Sprintf("%016x", uint64(doc)*0x9E3779B97F4A7C15) }

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	return string(quoted)
}

func readText(path string) (docs [][]byte, err error) {
	if path == "" {
		return readEnglish()
	}
	data, err := os.ReadFile(path)
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			docs = append(docs, line)
		}
	}
	return docs, err
}

const sampledDocs = 40_000

// vocabulary draws query words from a sample of the corpus.
type vocabulary struct {
	field  string // quoted
	sample [][]string
	bands  [3][]string // the 100 most frequent words, the next 3,000, and the rest
}

func (v *vocabulary) rank() error {
	counts := map[string]int{}
	for _, words := range v.sample {
		for _, word := range words {
			counts[word]++
		}
	}
	ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	v.sample = slices.DeleteFunc(v.sample, func(words []string) bool { return len(words) < 4 })
	if len(ranked) < 1000 || len(v.sample) == 0 {
		return errors.New("the text corpus needs at least 1,000 different words, and documents of four or more")
	}
	middling := min(3100, len(ranked)/2)
	v.bands = [3][]string{ranked[:100], ranked[100:middling], ranked[middling:]}
	return nil
}

// mixed returns words that are frequent, middling and rare with equal chance.
func (v *vocabulary) mixed(rng *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = pick(rng, pick(rng, v.bands[:]))
	}
	return quote(strings.Join(words, " "))
}

// together returns words of one document, so that their conjunction matches.
func (v *vocabulary) together(rng *rand.Rand, n int) string {
	doc := pick(rng, v.sample)
	words := make([]string, n)
	for i := range words {
		words[i] = pick(rng, doc)
	}
	return quote(strings.Join(words, " "))
}

func (v *vocabulary) phrase(rng *rand.Rand, n int) string {
	doc := pick(rng, v.sample)
	return quote(strings.Join(doc[rng.IntN(len(doc)-n+1):][:n], " "))
}

func (v *vocabulary) classes(c *corpus) (classes []class) {
	add := func(name string, query func(rng *rand.Rand) string) {
		classes = append(classes, c.searches(name, func(rng *rand.Rand) string { return `{"query":` + query(rng) + `}` }))
	}
	on := func(kind, value string) string { return fmt.Sprintf(`{%q:{%s:%s}}`, kind, v.field, value) }
	add("term", func(rng *rand.Rand) string { return on("term", v.mixed(rng, 1)) })
	for _, n := range []int{2, 4, 8} {
		add(fmt.Sprint("or-", n), func(rng *rand.Rand) string { return on("match", v.mixed(rng, n)) })
	}
	for _, n := range []int{2, 4, 8} {
		add(fmt.Sprint("and-", n), func(rng *rand.Rand) string { return on("match", `{"operator":"and","query":`+v.together(rng, n)+`}`) })
	}
	for _, n := range []int{2, 4} {
		add(fmt.Sprint("phrase-", n), func(rng *rand.Rand) string { return on("match_phrase", v.phrase(rng, n)) })
	}
	add("filtered-bool", func(rng *rand.Rand) string {
		return fmt.Sprintf(`{"bool":{"must":%s,"filter":{"range":{"bench_rating":{"gte":%d}}},"must_not":{"term":{"bench_group":"g%d"}}}}`,
			on("match", v.mixed(rng, 3)), rng.IntN(ratings), rng.IntN(groups))
	})
	add("prefix", func(rng *rand.Rand) string {
		word := []rune(pick(rng, v.bands[1]))
		return on("prefix", quote(string(word[:min(len(word), 2+rng.IntN(3))])))
	})
	return append(classes, class{name: "count", next: func(rng *rand.Rand) request {
		return request{"POST", "/" + c.index() + "/_count", `{"query":` + on("match", v.mixed(rng, 4)) + `}`}
	}})
}

// richClasses are the queries that search boxes are built from.
func (v *vocabulary) richClasses(c *corpus) []class {
	query := func(name, format string, values func(rng *rand.Rand) []any) class {
		return c.searches(name, func(rng *rand.Rand) string {
			return strings.ReplaceAll(fmt.Sprintf(`{"query":`+format+`}`, values(rng)...), "FIELD", v.field)
		})
	}
	words := func(n int) func(*rand.Rand) []any {
		return func(rng *rand.Rand) []any { return []any{v.mixed(rng, n)} }
	}
	longWord := func(rng *rand.Rand) []rune {
		word := []rune(pick(rng, v.bands[1]))
		return append(word, []rune("tion")[min(4, max(0, len(word)-1)):]...)
	}
	return []class{
		query("multi-match", `{"multi_match":{"query":%s,"fields":[FIELD,"title^2"],"tie_breaker":0.2}}`, words(3)),
		query("query-string", `{"query_string":{"default_field":FIELD,"query":"(%s OR %s) AND (%s OR \"%s\") -%s"}}`,
			func(rng *rand.Rand) []any {
				return []any{
					pick(rng, v.bands[0]), pick(rng, v.bands[1]), pick(rng, v.bands[1]), strings.Trim(v.phrase(rng, 2), `"`),
					pick(rng, v.bands[0]),
				}
			}),
		query("wildcard", `{"wildcard":{FIELD:"%s*%s"}}`, func(rng *rand.Rand) []any {
			word := longWord(rng)
			return []any{string(word[:2]), string(word[len(word)-1:])}
		}),
		query("wildcard-leading", `{"wildcard":{FIELD:"*%s*"}}`, func(rng *rand.Rand) []any { return []any{string(longWord(rng)[1:5])} }),
		query("fuzzy", `{"match":{FIELD:{"query":"%s","fuzziness":"AUTO"}}}`, func(rng *rand.Rand) []any {
			word := longWord(rng)
			word[1+rng.IntN(len(word)-1)] = 'a' + rng.Int32N(26)
			return []any{string(word)}
		}),
		query("function-score", `{"function_score":{"query":{"match":{FIELD:%s}},"field_value_factor":{"field":"bench_rating",`+
			`"modifier":"log1p"}}}`, words(3)),
		query("script-score", `{"script_score":{"query":{"match":{FIELD:%s}},"script":{"source":"_score * Math.log(params.base + `+
			`doc['bench_rating'].value)","params":{"base":2}}}}`, words(3)),
		query("highlight", `{"match":{FIELD:%s}},"highlight":{"fields":{FIELD:{}}}`, words(3)),
	}
}

func lookups(c *corpus) []class {
	return []class{
		{name: "get", next: func(rng *rand.Rand) request {
			return request{"GET", "/" + c.index() + "/_doc/" + idOf(rng.IntN(c.docs)), ""}
		}},
		{name: "mget-50", next: func(rng *rand.Rand) request {
			ids := make([]string, 50)
			for i := range ids {
				ids[i] = quote(idOf(rng.IntN(c.docs)))
			}
			return request{"POST", "/" + c.index() + "/_mget", `{"ids":[` + strings.Join(ids, ",") + `]}`}
		}},
		c.exports("scroll", func(rng *rand.Rand) string {
			from := rng.IntN(ratings)
			return fmt.Sprintf(`{"range":{"bench_rating":{"gte":%d,"lt":%d}}}`, from, from+ratings/40)
		}),
	}
}
