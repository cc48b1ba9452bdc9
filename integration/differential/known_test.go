package differential

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/server/nodetest"
)

// knownDifference is a way in which the peer is wrong, or is not Elasticsearch 8.19. That a request matches
// the pattern excuses nothing: holds must show that this is the whole difference, if it can by another answer of the peer.
type knownDifference struct {
	reason  string
	request string // a regular expression
	holds   evidence
}

type evidence func(dispute) bool

func knownDifferences() []knownDifference {
	return slices.Concat(knownOfQueries(), knownOfAggregations(), knownOfScripts(), knownOfHighlights())
}

func knownOfQueries() []knownDifference {
	return []knownDifference{
		{
			"the peer takes a parent's nested objects for the parent", `"has_parent":.*"inner_hits"`,
			rephrased(`("parent_type":"parent","query":)\{"match_all":\{\}\}`, `$1{"exists":{"field":"least"}}`),
		},
		{"the peer mishandles an interval of stop words only", `(^\{"|"highlight_)query":\{"intervals":\{"english":`, stopWordsAsAbsent},
		{
			"Lucene counts a sloppy phrase with several repeated words by the layout of its heap",
			`^\{"query":\{"(multi_match|match_phrase(_prefix)?|(simple_)?query_string)":[^}]*(slop"|\\"~)`, repeatedWordsScore,
		},
		{
			"Lucene finds a phrase with several repeated words where it needs more slop than it has",
			`^\{"query":\{"(match_phrase":|multi_match":[^}]*"type":"phrase")[^}]*"slop"`, phraseNotThere,
		},
		{"the peer does not check a clause beside one that can match nothing", `"rank_feature"`, invalidClauseUnchecked},
		{
			"Lucene scores a term that a fuzzy word and another word both find by the statistics of either",
			`^\{"query":\{"(match":[^}]*"fuzziness"|(simple_)?query_string":[^}]*\pL~)`, termFoundTwiceScores,
		},
		{
			"Lucene refuses the negative boost that it gives to a short term under scoring_boolean", `^\{"query":\{"fuzzy":`,
			both(peerFails(`boost must be a positive float, got -`), avoided(`"scoring_boolean"`, `"constant_score"`)),
		},
		{
			"Lucene lets a boost from outside a filter count towards a min_score in it",
			`"(must_not|filter|negative)":.*"min_score".*"boost":[\d.]+\}\},"size"`, outermostBoostFilters,
		},
		{"Lucene takes two edges along the date line to meet, though they are apart", `"area":.*1[5-9]\d\.\d`, sameAwayFromDateLine},
	}
}

func knownOfAggregations() []knownDifference {
	const byScore, byNumber = `"sort":\["_score"(,"serial")?\],"track_scores":true`, `"sort":["serial"]`
	return []knownDifference{
		{
			"the peer fails on the geo_bounds of a bucket that it has not collected", `"geo_bounds"`,
			both(peerFails(`array_index_out_of_bounds_exception","reason":"Index \d+ out of bounds for length`),
				avoided(`"geo_bounds"`, `"geo_centroid"`)),
		},
		{
			"the peer has no scores for top_hits below a multi_terms", `"multi_terms".*"track_scores":true`,
			both(peerFails(`Scorable.score\(\)\\" because \\"this.scorer\\" is null`), avoided(byScore, byNumber)),
		},
		{
			"the peer scores the hits of a global aggregation by the search's query", `"global".*"track_scores":true`,
			both(peerFails(`Doc id \d+ doesn't match the query`), avoided(byScore, byNumber)),
		},
		{
			"with a nested aggregation below, the peer loses the rare terms that it finds without", `"rare_terms".*"nested"`,
			rareTermsLost,
		},
		{
			"below other buckets, the peer's auto_date_histogram counts an hour twice if it first had it in seconds",
			`"aggs":.*"aggs":.*"auto_date_histogram"`,
			both(noIntervalBelowHours, rephrased(`("auto_date_histogram":\{[^}]*"buckets":\d+(,"time_zone":"[^"]*")?)\}`,
				`$1,"minimum_interval":"hour"}`)),
		},
		{
			"the peer adds one to the sum of the weights", `linearWeightedAvg`,
			rephrased(`MovingFunctions.linearWeightedAvg\(values\)`,
				`double sum = 0; int n = 0; for (v in values) { sum += v * ++n; } return sum / (n * (n + 1) / 2)`),
		},
		{
			"the peer does not interpolate a median", `"median_absolute_deviation"`,
			rephrased(`"median_absolute_deviation":\{"field":"least"\}`, exactDeviation),
		},
		{
			"the peer counts deleted documents in the background of significant terms", `"significant_terms"`,
			rephrased(`"significant_terms":\{`, `$0"background_filter":{"match_all":{}},`),
		},
		{
			"the peer counts the tombstones of deletes in the background of significant text", `"significant_text"`,
			both(tombstonesCounted, avoided(`"significant_text":\{`, `$0"background_filter":{"exists":{"field":"least"}},`)),
		},
		{"Lucene orders significant terms of equal score by the layout of its heap", `"significant_te`, tiedSignificantTerms},
	}
}

// exactDeviation computes the median absolute deviation.
var exactDeviation = member("scripted_metric", object(
	`"init_script":"state.all = []","map_script":"state.all.add(doc.least.value)","combine_script":"state.all"`,
	member("reduce_script", quote(`double median(List l) { l.sort(null); return (l[(l.size() - 1) / 2] + l[l.size() / 2]) / 2.0; }
		List all = []; for (s in states) { all.addAll(s); } double m = median(all); return median(all.collect(v -> Math.abs(v - m)))`))))

func knownOfScripts() []knownDifference {
	return []knownDifference{
		{
			"the peer cannot box a conditional with branches of two types that is appended to a string", `s \+= \(.* \? `,
			both(peerFails(`Cannot cast from \[\w+\] to \[java.lang.Object\]`), rephrased(`s \+= (\([^;]*);`, `s += [$1].get(0);`)),
		},
		{
			"the peer cannot box a conditional with branches of two types that is joined to a string in a map's key", `m\[\(.* \? `,
			both(peerFails(`Cannot cast from \[\w+\] to \[java.lang.Object\]`),
				rephrased(`(m\[\([^;]*? \+ )(\([^;]* \? [^;]*\))(\)\] =)`, `${1}[$2].get(0)$3`)),
		},
		{
			"the peer refuses a conditional of a short and a byte, which in Java is a short", `\? (h : b|b : h)\)`,
			both(peerFails(`conditional operator \[\?:\] to the types \[(short\] and \[byte|byte\] and \[short)\]`),
				rephrased(`(\? h : )(b\))|(\? )(b : h\))`, `$1$3(short) $2$4`)),
		},
		{
			"the peer compiles a shift by a def into invalid bytecode", `(<<|>>)=`,
			both(peerFails(`verify_error`), rephrased(`(<<|>>)= ([^;]*);`, `$1= (int) (long) ($2);`)),
		},
	}
}

func both(a, b evidence) evidence { return func(d dispute) bool { return a(d) && b(d) } }

// peerFails holds if the peer, or a shard of it, fails with an error that matches the pattern.
func peerFails(pattern string) evidence {
	return func(d dispute) bool {
		return regexp.MustCompile(`"(error|failures)":.*` + pattern).MatchString(d.theirs.Body)
	}
}

func replaced(text, pattern, replacement string) string {
	return regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
}

// rephrased holds if the peer gives taut's answer to a request that means the same, in words that spare it its fault.
func rephrased(pattern, replacement string) evidence {
	return func(d dispute) bool {
		body := replaced(d.request.Body, pattern, replacement)
		if body == d.request.Body {
			return false
		}
		d.request.Body, d.theirs = body, d.askPeer(body)
		return d.agreed()
	}
}

// avoided holds if the servers agree on the rest of a request, when the part that the peer cannot answer is replaced.
func avoided(pattern, replacement string) evidence {
	return func(d dispute) bool {
		body := replaced(d.request.Body, pattern, replacement)
		rest := d.again(body)
		return body != d.request.Body && d.ours.Status == rest.ours.Status && rest.agreed()
	}
}

// listAt returns the values at a path that has a *.
func listAt(r nodetest.Reply, path string) []string {
	return strings.FieldsFunc(r.Get(path), func(r rune) bool { return r == ',' })
}

func hitIDs(r nodetest.Reply) []string { return listAt(r, "hits.hits.*._id") }

func sameHits(a, b nodetest.Reply) bool {
	return a.Status == http.StatusOK && b.Status == http.StatusOK &&
		slices.Equal(slices.Sorted(slices.Values(hitIDs(a))), slices.Sorted(slices.Values(hitIDs(b))))
}

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

// scoresDifferOnly reports whether the hits are the same, and each has the same score unless it is excused
// by the terms and phrases that taut scores it by.
func (d dispute) scoresDifferOnly(excused func(parts []string) bool) bool {
	if !sameHits(d.ours, d.theirs) {
		return false
	}
	ours, theirs, theirIDs := listAt(d.ours, "hits.hits.*._score"), listAt(d.theirs, "hits.hits.*._score"), hitIDs(d.theirs)
	differing, explained := 0, d.askTaut(`{"explain":true,`+d.request.Body[1:])
	for rank, id := range hitIDs(d.ours) {
		if !near(number(ours[rank]), number(theirs[slices.Index(theirIDs, id)])) {
			differing++
			if !excused(scoredPart.FindAllString(explained.Get(fmt.Sprint("hits.hits.", rank, "._explanation")), -1)) {
				return false
			}
		}
	}
	return differing > 0
}

// repeats counts the different values that are there more than once.
func repeats(values []string) (count int) {
	seen := map[string]int{}
	for _, value := range values {
		seen[value]++
		if seen[value] == 2 {
			count++
		}
	}
	return count
}

var (
	scoredPart   = regexp.MustCompile(`weight\(.*? in \d+\)`)
	sloppyPhrase = regexp.MustCompile(`\\"(.*)\\"~`)
)

func repeatedWordsScore(d dispute) bool {
	return d.scoresDifferOnly(func(parts []string) bool {
		return slices.ContainsFunc(parts, func(part string) bool {
			phrase := sloppyPhrase.FindStringSubmatch(part)
			return phrase != nil && repeats(strings.Fields(replaced(phrase[1], `[()*]`, ""))) > 1
		})
	})
}

// phraseNotThere holds if no hit that only the peer has holds the phrase in any of the query's fields, and the servers
// agree on the other hits.
func phraseNotThere(d dispute) bool {
	fields, options := phraseOptions(d.request.Body)
	text, slop := options.Get("query"), int(number(options.Get("slop")))
	extra := slices.DeleteFunc(hitIDs(d.theirs), func(id string) bool { return slices.Contains(hitIDs(d.ours), id) })
	if len(extra) == 0 {
		return false
	}
	for _, field := range fields {
		phrase := d.peerTokens(field, text)
		if slices.ContainsFunc(extra, func(id string) bool {
			return holdsPhrase(d.peerTokens(field, d.index.textsOf(id, field)...), phrase, slop)
		}) {
			return false
		}
	}
	others := named("bool", member("must_not", named("ids", member("values", array(extra...)))))
	d.theirs = d.askPeer("{" + member("post_filter", others) + "," + d.request.Body[1:])
	return d.agreed()
}

// phraseOptions returns the fields and the options of a search's match_phrase or multi_match.
func phraseOptions(body string) (fields []string, options nodetest.Reply) {
	search := nodetest.Reply{Body: body}
	if field := regexp.MustCompile(`"match_phrase":\{"([\w.]+)"`).FindStringSubmatch(body); field != nil {
		return field[1:], nodetest.Reply{Body: search.Get("query.match_phrase." + field[1])}
	}
	options = nodetest.Reply{Body: search.Get("query.multi_match")}
	for _, boosted := range listAt(options, "fields.*") {
		field, _, _ := strings.Cut(boosted, "^")
		fields = append(fields, field)
	}
	return fields, options
}

type token struct {
	Token    string
	Position int
}

// peerTokens has the peer analyse the values of a field.
func (d dispute) peerTokens(field string, texts ...string) (words []token) {
	encoded, _ := json.Marshal(texts) // strings cannot fail
	reply := d.servers[1].Must("POST", d.name+"/_analyze", object(member("field", quote(field)), member("text", string(encoded))))
	_ = json.Unmarshal([]byte(reply.Get("tokens")), &words) // the status vouches for it
	return words
}

// holdsPhrase tries each start, and gives each word of the phrase the first free token within slop of its place.
func holdsPhrase(text, phrase []token, slop int) bool {
	for start := -len(phrase) - slop; len(text) > 0 && start <= text[len(text)-1].Position; start++ {
		free := slices.Clone(text)
		for _, word := range phrase {
			if i := slices.IndexFunc(free, func(t token) bool {
				moves := t.Position - word.Position - start
				return t.Token == word.Token && moves >= 0 && moves <= slop
			}); i >= 0 {
				free = slices.Delete(free, i, i+1)
			}
		}
		if len(free) == len(text)-len(phrase) {
			return true
		}
	}
	return false
}

// invalidClauseUnchecked holds if taut refuses a rank_feature's function, and the peer's answer does not depend on that function.
func invalidClauseUnchecked(d dispute) bool {
	if !strings.Contains(d.ours.Body, "Cannot use the [log] function") {
		return false
	}
	valid := d.again(replaced(d.request.Body, `"log":\{[^}]*\}`, `"linear":{}`))
	return valid.agreed() && difference(valid.theirs, d.theirs) == ""
}

func termFoundTwiceScores(d dispute) bool {
	return d.scoresDifferOnly(func(parts []string) bool { return repeats(parts) > 0 })
}

// stopWordsAsAbsent holds if the servers agree when a word that no document has is in their place, and that changes
// nothing of taut's answer. Within any_of it may change the scores, which depend on the length of the shortest rule.
func stopWordsAsAbsent(d dispute) bool {
	body := replaced(d.request.Body, `"query":"the( the)*"`, `"query":"absent"`)
	if body == d.request.Body {
		return false
	}
	absent := d.again(body)
	onlyScores := strings.HasPrefix(body, `{"query"`) && strings.Contains(body, `"any_of"`) && sameHits(d.ours, absent.ours)
	return absent.agreed() && (onlyScores || difference(d.ours, absent.ours) == "")
}

// outermostBoostFilters holds if the boost of the whole query is all that parts the servers, and changes none of taut's hits.
func outermostBoostFilters(d dispute) bool {
	plain := d.again(replaced(d.request.Body, `,"boost":[\d.]+(\}\},"size")`, `$1`))
	return plain.difference() == "" && sameHits(d.ours, plain.ours)
}

// sameAwayFromDateLine holds if the peer gives taut's answer when all that is near the date line is moved 90 degrees west.
func sameAwayFromDateLine(d dispute) bool {
	moved := func(text string) string {
		return regexp.MustCompile(`-?\d{3}\.\d+`).ReplaceAllStringFunc(text, func(longitude string) string {
			return fmt.Sprintf("%.6f", math.Mod(number(longitude)+360, 360)-90)
		})
	}
	ix, name := d.index, d.name
	ix.Documents = nil
	for _, document := range d.index.Documents {
		ix.Documents = append(ix.Documents, moved(document))
	}
	d.name += "-moved"
	ix.load(d.servers[1], d.name)
	defer d.servers[1].Do("DELETE", d.name, "")
	d.theirs = d.askPeer(moved(d.request.Body))
	d.theirs.Body = strings.ReplaceAll(d.theirs.Body, d.name[1:], name[1:])
	return d.difference() == ""
}

// rareTermsLost holds if the peer has no rare terms at all, and the servers agree when they are ordinary terms.
func rareTermsLost(d dispute) bool {
	lost := regexp.MustCompile(`a\d":\{"meta":\{"a":\[1\]\},"buckets":\[\]`)
	return len(lost.FindAllString(d.theirs.Body, -1)) > len(lost.FindAllString(d.ours.Body, -1)) &&
		avoided(`"rare_terms":\{("field":"\w+")[^}]*`, `"terms":{$1`)(d)
}

// noIntervalBelowHours holds if the peer has chosen no interval that a minimum of an hour would rule out.
func noIntervalBelowHours(d dispute) bool {
	return !regexp.MustCompile(`"interval":"\d+[sm]"`).MatchString(d.theirs.Body)
}

// allSignificantTerms asks the peer for the whole list.
func (d dispute) allSignificantTerms() nodetest.Reply {
	return d.askPeer(replaced(d.request.Body, `"min_doc_count":2(,"size":1)?`, `"min_doc_count":2,"size":1000`))
}

// tombstonesCounted holds if the peer's background is larger by one for each delete, and it has taut's counts for the one term.
func tombstonesCounted(d dispute) bool {
	const size, buckets = "aggregations.a.bg_count", "aggregations.a.buckets."
	all := d.allSignificantTerms()
	theirs := fmt.Sprint(buckets, slices.Index(listAt(all, buckets+"*.key"), d.ours.Get(buckets+"0.key")))
	return len(d.index.Deleted) > 0 && number(d.theirs.Get(size))-number(d.ours.Get(size)) == float64(len(d.index.Deleted)) &&
		d.ours.Get(buckets+"0.doc_count") == all.Get(theirs+".doc_count") && d.ours.Get(buckets+"0.bg_count") == all.Get(theirs+".bg_count")
}

// tiedSignificantTerms holds if taut's terms have the scores of the peer's, in order, and each is in the peer's full list.
func tiedSignificantTerms(d dispute) bool {
	all := d.allSignificantTerms()
	const buckets = "aggregations.a.buckets."
	allKeys, keys := listAt(all, buckets+"*.key"), listAt(d.ours, buckets+"*.key")
	for rank, key := range keys {
		ours, theirs := fmt.Sprint(buckets, rank), fmt.Sprint(buckets, slices.Index(allKeys, key))
		if !slices.Contains(allKeys, key) || !sameJSON(d.ours.Get(ours), all.Get(theirs)) ||
			!near(number(d.ours.Get(ours+".score")), number(d.theirs.Get(ours+".score"))) {
			return false
		}
	}
	return repeats(keys) == 0 && len(keys) == len(listAt(d.theirs, buckets+"*.key")) && d.sameWithout("buckets")
}

func sameJSON(a, b string) bool {
	return difference(nodetest.Reply{Status: http.StatusOK, Body: a}, nodetest.Reply{Status: http.StatusOK, Body: b}) == ""
}

// sameWithout reports whether the answers agree in all but the values of a key, which it renames to an incidental one.
func (d dispute) sameWithout(key string) bool {
	return d.ours.Status == http.StatusOK && d.theirs.Status == http.StatusOK &&
		sameJSON(strings.ReplaceAll(d.ours.Body, quote(key)+":", `"took":`), strings.ReplaceAll(d.theirs.Body, quote(key)+":", `"took":`))
}
