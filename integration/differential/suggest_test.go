package differential

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// TestSuggest compares suggestions, which the families' comparison of hits does not see.
func TestSuggest(t *testing.T) {
	ours, theirs := nodetest.Start(t).Client, nodetest.NewClient(t, strings.TrimPrefix(*peerURL, "http://"))
	if *peerURL == "" {
		theirs = nodetest.Start(t).Client
	}
	g, differing := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}, 0
	ix, name := suggestible(g), fmt.Sprintf("/differential-suggest-%d", os.Getpid())
	for _, server := range []nodetest.Client{ours, theirs} {
		ix.load(server, name)
		defer server.Do("DELETE", name, "")
		server.Must("POST", name+"/_forcemerge?max_num_segments=1", "") // the phrase model counts terms only in a lone segment
		server.Must("POST", name+"/_refresh", "")
	}
	for range *requests {
		request := named("suggest", member("s", pick(g, g.termSuggestion, g.phraseSuggestion, g.completionSuggestion)()))
		got, want := optionsOf(ours.Do("POST", name+"/_search", request)), optionsOf(theirs.Do("POST", name+"/_search", request))
		if !slices.Equal(got, want) {
			differing++
			if differing <= *shown {
				t.Errorf("%s\nours:   %s\ntheirs: %s", request, got, want)
			}
		}
	}
	t.Logf("%d requests: %d differ", *requests, differing)
}

// optionsOf sorts the options, since those that tie may come in any order.
func optionsOf(reply nodetest.Reply) (options []string) {
	var entries []struct {
		Text           string
		Offset, Length int
		Options        []struct {
			Text, Highlighted string
			Score             float64
			Weight            float64 `json:"_score"`
			Freq              int
			Collated          bool `json:"collate_match"`
		}
	}
	if err := json.Unmarshal([]byte(reply.Get("suggest.s")), &entries); err != nil || reply.Status != http.StatusOK {
		return []string{reply.Body}
	}
	for _, e := range entries {
		options = append(options, fmt.Sprint(e.Text, e.Offset, e.Length))
		for _, o := range e.Options {
			options = append(options, fmt.Sprintf("%s>%s|%s|%.4g|%d|%v", e.Text, o.Text, o.Highlighted, o.Score+o.Weight,
				o.Freq, o.Collated))
		}
	}
	slices.Sort(options)
	return options
}

var suggestibleWords = strings.Fields(
	"noble nobel novel prize price pride prizes prime light night right might fight winner winter wonder water")

func (g *generator) misspelled() string {
	word := pick(g, suggestibleWords...)
	at := 1 + g.IntN(len(word)-2)
	return pick(g, word, word, word[:at]+word[at+1:], word[:at]+"x"+word[at:], word[:at]+word[at+1:at+2]+word[at:at+1]+word[at+2:])
}

func suggestible(g *generator) index {
	ix := index{
		Settings: []string{`"analysis":{"analyzer":{"grams":{"tokenizer":"standard","filter":["three"]},"back":{"tokenizer":"standard","filter":["reverse"]}},
			"filter":{"three":{"type":"shingle","max_shingle_size":3}}}`},
		Mapping: `{"properties":{"text":{"type":"text","fields":{"grams":{"type":"text","analyzer":"grams"},"back":{"type":"text","analyzer":"back"}}},
			"plain":{"type":"completion"},"kind":{"type":"completion","contexts":[{"name":"c","type":"category"}]}}}`,
	}
	for i, weight := range g.Perm(200) {
		text := quote(strings.Join(g.several(1, 4, func() string {
			return suggestibleWords[g.IntN(1+g.IntN(len(suggestibleWords)))]
		}), " "))
		input := member("input", text) + "," + member("weight", 1000+7*weight)
		ix.Documents = append(ix.Documents, object(member("text", text), member("plain", object(input)),
			member("kind", object(input, member("contexts", object(member("c", quote([]string{"ab", "ac", "b"}[i%3]))))))))
	}
	return ix
}

func (g *generator) spellerOptions() string {
	return strings.Trim(object(g.sometimes("suggest_mode", quoted("missing popular always")...), g.sometimes("max_edits", "1"),
		g.sometimes("prefix_length", "0", "2"), g.sometimes("max_term_freq", "0.5", "100"), g.sometimes("min_doc_freq", "10"),
		g.sometimes("min_word_length", "6"), g.sometimes("sort", `"frequency"`),
		g.sometimes("string_distance", quoted("levenshtein damerau_levenshtein jaro_winkler ngram")...)), "{}")
}

func (g *generator) typo() string {
	return member("text", quote(strings.Join(g.several(1, 4, g.misspelled), " ")))
}

func (g *generator) termSuggestion() string {
	return object(g.typo(), member("term", object(`"field":"text"`, g.sometimes("size", "2"), g.spellerOptions())))
}

func (g *generator) phraseSuggestion() string {
	forwards := object(`"field":"text"`, g.spellerOptions())
	return object(g.typo(), member("phrase", object(member("field", pick(g, `"text"`, `"text.grams"`)), `"size":1000`,
		g.sometimes("direct_generator", array(forwards), array(forwards, `{"field":"text.back","pre_filter":"back","post_filter":"back"}`)),
		g.sometimes("max_errors", "2", "0.5"), g.sometimes("confidence", "0", "2"), g.sometimes("gram_size", "2"),
		g.sometimes("real_word_error_likelihood", "0.5"), g.sometimes("highlight", `{"pre_tag":"<","post_tag":">"}`),
		g.sometimes("smoothing", `{"laplace":{"alpha":0.7}}`, `{"linear":{"unigram_lambda":0.2,"bigram_lambda":0.3,"trigram_lambda":0.5}}`),
		g.sometimes("collate", object(`"query":{"source":{"match_phrase":{"{{f}}":"{{suggestion}}"}}},"params":{"f":"text"}`,
			g.toggles("prune"))))))
}

func (g *generator) completionSuggestion() string {
	text := g.misspelled() + " " + g.misspelled()
	input, fuzzy := member("prefix", quote(text[:1+g.IntN(8)])),
		g.sometimes("fuzzy", "true", `{"fuzziness":2,"prefix_length":0}`, `{"transpositions":false}`)
	if g.IntN(5) == 0 {
		input, fuzzy = member("regex", pick(g, quoted("pri[cz] n.*t (w|l)i")...)), ""
	}
	field := pick(g, `"field":"plain"`, `"field":"kind","contexts":{"c":`+
		pick(g, `"b"`, `[{"context":"a","prefix":true},{"context":"b","boost":2}]`)+`}`)
	return object(input, member("completion", object(field, fuzzy, `"size":200`, g.toggles("skip_duplicates"))))
}
