package analyzer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cockroachdb/datadriven"

	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/analysis/lang"
)

func run(body string) ([]Token, error) {
	q, err := ParseRequest([]byte(body))
	if err != nil {
		return nil, err
	}
	a, err := q.ResolveAlone()
	if err != nil {
		return nil, err
	}
	response, err := q.Run(a, 1000)
	return *response.Tokens, err
}

// Each line of input is a body of _analyze. The command "terms" prints only
// those, and "tokens" prints position[+length]:term[start-end].
func TestAnalyze(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for body := range strings.Lines(d.Input) {
				tokens, err := run(body)
				var shown []string
				for _, token := range tokens {
					if d.Cmd == "terms" {
						shown = append(shown, token.Token)
						continue
					}
					length := strings.TrimSuffix(fmt.Sprint("+", token.PositionLength), "+0")
					shown = append(shown, fmt.Sprintf("%d%s:%s[%d-%d]", token.Position, length, token.Token, token.Start, token.End))
				}
				if err != nil {
					shown = []string{err.Error()}
				}
				fmt.Fprintln(&out, strings.Join(shown, " | "))
			}
			return out.String()
		})
	})
}

// everyPart returns each built-in analyzer and tokenizer, and each filter and stemmer after one that keeps odd words whole.
func everyPart() map[string]*analysis.Analyzer {
	r, all := NewRegistry(Config{}), map[string]*analysis.Analyzer{}
	add := func(name string, charFilters []string, tokenizer string, filters ...string) {
		if c, err := r.chain(charFilters, tokenizer, filters); err == nil { // some need options
			all[name] = c.analyzer()
		}
	}
	for name := range analyzers {
		a, _ := r.Analyzer(name)
		all["analyzer "+name] = a.Analyzer
	}
	for name := range tokenizers {
		add("tokenizer "+name, []string{"html_strip"}, name, "word_delimiter_graph", "flatten_graph")
	}
	for name := range filters {
		add("filter "+name, nil, "whitespace", name)
		add("whole "+name, nil, "keyword", name)
	}
	for name, stemmer := range lang.Stemmers {
		all["stemmer "+name] = &analysis.Analyzer{
			Tokenizer: analysis.WhitespaceTokenizer, Filters: []analysis.Filter{analysis.Stem(stemmer)},
		}
	}
	return all
}

func FuzzEveryPart(f *testing.F) {
	for _, text := range []string{
		"", "a", "'s l' ’ eed ies ing sses ion", "<p>Wi-Fi &amp; <![CDATA[x]]><script>y", "中华人民共和国 T恤 ｶﾞ ﾞ 😀",
		"ال و ة ـ \u200c ् ্ ্ব ঃ ههه ێ",
		"aux eaux ões ß nA ё ў", "a@b.com http://x.org/ I.B.M. 1.5",
	} {
		f.Add(text)
	}
	parts := everyPart()
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		var out analysis.Tokens
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			if parts[name].Analyze(text, &out) != nil {
				continue
			}
			for i, token := range out.List {
				if i > 0 && token.Position < out.List[i-1].Position || token.Position >= out.Positions || token.PositionLength == 0 ||
					token.Start > token.End || int(token.End) > len(text) || !utf8.Valid(out.Term(token)) {
					t.Fatalf("%s made %q %+v of %q", name, out.Term(token), token, text)
				}
			}
		}
	})
}

func FuzzRules(f *testing.F) {
	f.Add(`a b, c => d\,e`, "a b c")
	f.Add(`(?<n>\p{L}++)[a-z&&[^b]]\Q.\E|\k<n>`, "${n}$1\\")
	f.Fuzz(func(_ *testing.T, rule, text string) {
		for _, part := range []string{
			`"filter":[{"type":"synonym_graph","synonyms":[%[1]q]},{"type":"synonym","synonyms":[%[1]q]}]`,
			`"filter":[{"type":"synonym","format":"wordnet","synonyms":[%[1]q]}]`,
			`"char_filter":[{"type":"mapping","mappings":[%[1]q]}]`,
			`"char_filter":[{"type":"pattern_replace","pattern":%[1]q,"replacement":%[2]q}]`,
		} {
			_, _ = run(fmt.Sprintf(`{"tokenizer":"whitespace",`+part+`,"text":%[2]q}`, rule, text)) // only a panic fails
		}
	})
}
