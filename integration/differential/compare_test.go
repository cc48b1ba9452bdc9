package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/taut-search/taut/server/nodetest"
)

// incidental are the keys whose values may differ.
var incidental = []string{"took", "_shards", "_scroll_id", "terminated_early", "_routing", "_ignored", "ignored_field_values"}

// knownDifference is a way in which the peer is not Elasticsearch 8.19. Both
// patterns must match.
type knownDifference struct {
	reason          string
	request, answer *regexp.Regexp // the answer is the peer's, after its status
	scoresOnly      bool           // the hits must be the same
}

func known(reason, request, answer string) knownDifference {
	return knownDifference{reason: reason, request: regexp.MustCompile(request), answer: regexp.MustCompile(answer), scoresOnly: false}
}

func knownScores(reason, request string) knownDifference {
	d := known(reason, request, `^200`)
	d.scoresOnly = true
	return d
}

func sortedIDs(r nodetest.Reply) []string {
	return slices.Sorted(strings.SplitSeq(r.Get("hits.hits.*._id"), ","))
}

var knownDifferences = []knownDifference{
	known("the peer marks words that are not part of a sloppy phrase, an interval or a span_not",
		`"highlight_query".*(slop"|\\"~|"intervals"|"span_not")`, ``),
	known("the peer marks nothing for more_like_this and terms_set", `"highlight_query".*"(more_like_this|terms_set)"`, `^200`),
	known("the peer's span fragmenter carries a phrase over from the previous hit", `"match_phrase".*"fragmenter":"span"`, `^200`),
	known("the peer does not encode the plain highlighter's excerpt", `"plain".*"html".*"no_match_size"`, `^200`),
	known("Java misses a break when its fvh looks from inside one", `"fvh".*"boundary_scanner"`, `^200`),
	known("the peer takes a parent's nested objects for the parent", `"has_parent":\{[^}]*"match_all".*"inner_hits"`, ``),
	known("the peer scores the hits of a global aggregation by the search's query", `"global".*"track_scores":true`,
		`Doc id \d+ doesn't match the query`),
	known("with some sub-aggregations the peer loses the rare terms that it finds without", `"rare_terms".*"nested"`,
		`rareterms#a.":\{"meta":\{"a":\[1\]\},"buckets":\[\]`),
	known("a shard of the peer fails with an error of its own", `"aggs"`, `^200 .*"failures":.*(null_pointer|index_out_of_bounds)`),
	known("the peer fails with an error of its own", ``,
		`^500 .*(null_pointer|index_out_of_bounds|assertion|class_cast|unsupported_operation)`),
	known("the peer cannot box a conditional with branches of two types that is appended to a string", `\+=? \(.* \? `,
		`^400 .*Cannot cast from \[\w+\] to \[java.lang.Object\]`),
	known("the peer compiles a shift by a def into invalid bytecode", `(<<|>>)=`, `^400 .*verify_error`),
	known("Lucene counts a sloppy phrase with several repeated words by the layout of its heap",
		`^{"query":{"(multi_match|match_phrase)[^}]*(quick brown fox.*quick brown fox|new york.*new york)[^}]*"slop"`, `^200`),
	knownScores("Lucene scores a word and a fuzzy word that also finds it by the statistics of either",
		`^{"query":{"(simple_)?query_string"[^}]*"query":"([^"]|\\")*\pL~`),
	knownScores("Lucene scores two fuzzy words that find the same word by the statistics of either",
		`^{"query":{"match":[^}]*"query":"[^"]* [^}]*"fuzziness"`),
	knownScores("Lucene orders spans that start together by the layout of its heap", `^{"query":{"span_near":.*"in_order":false}},"`),
	known("the peer's interval of no words upsets the rules around it", `^{"query":{"intervals":{"english":.*"query":"the"`, `^200`),
	known("Lucene lets a boost from outside a filter count towards a min_score in it",
		`"(must_not|filter|negative)":.*"min_score".*"boost"`, `^200`),
	known("the peer adds one to the sum of the weights", `linearWeightedAvg`, `^200`),
	known("the peer does not interpolate a median", `"median_absolute_deviation"`, `^200`),
	known("Lucene orders significant terms of equal score by the layout of its heap", `"significant_te`, `^200`),
	known("the peer fails on intervals of no words", `intervals|wrapper`, `^400 .*Sub-iterators of ConjunctionDISI`),
}

func explanation(q request, ours, theirs nodetest.Reply) string {
	for _, d := range knownDifferences {
		if d.scoresOnly && !slices.Equal(sortedIDs(ours), sortedIDs(theirs)) {
			continue
		}
		if ours.Status < http.StatusInternalServerError && d.request.MatchString(q.Body) &&
			d.answer.MatchString(fmt.Sprint(theirs.Status, " ", theirs.Body)) {
			return d.reason
		}
	}
	return ""
}

// difference is empty if two answers agree. Any two refusals do.
func difference(ours, theirs nodetest.Reply) string {
	if crashed := ours.Status >= http.StatusInternalServerError && (*peerURL == "" || theirs.Status < http.StatusBadRequest); crashed ||
		(ours.Status >= http.StatusBadRequest) != (theirs.Status >= http.StatusBadRequest) {
		return fmt.Sprintf("taut: %d %.300s\npeer: %d %.300s", ours.Status, innermost(ours.Body), theirs.Status, innermost(theirs.Body))
	}
	var a, b any
	if err := cmp.Or(json.Unmarshal([]byte(ours.Body), &a), json.Unmarshal([]byte(theirs.Body), &b)); err != nil {
		return err.Error()
	}
	if ours.Status >= http.StatusBadRequest {
		return ""
	}
	return compare("", a, b)
}

// near allows a few bits of a float32, as clauses are summed in other orders.
func near(a, b float64) bool {
	return a == b || (a != math.Trunc(a) || b != math.Trunc(b)) && math.Abs(a-b) <= 4e-7+2e-6*math.Abs(b)
}

func compare(path string, a, b any) (found string) {
	switch a := a.(type) {
	case float64:
		if b, ok := b.(float64); ok && near(a, b) {
			return ""
		}
	case string: // the peer trims a whole value, and pads the last fragment of its fvh
		if b, ok := b.(string); ok && (a == b || strings.Contains(path, ".highlight.") && strings.TrimSpace(a) == strings.TrimSpace(b)) {
			return ""
		}
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			alignNearTies(a, b)
			for i := range a {
				found = cmp.Or(found, compare(fmt.Sprint(path, ".", i), a[i], b[i]))
			}
			return found
		}
	case map[string]any:
		if b, ok := b.(map[string]any); ok {
			keys := maps.Clone(a)
			maps.Copy(keys, b)
			for _, key := range slices.Backward(slices.Sorted(maps.Keys(keys))) {
				if !slices.Contains(incidental, key) {
					found = cmp.Or(compare(path+"."+key, a[key], b[key]), found)
				}
			}
			if _, isBucket := a["doc_count"]; isBucket && found != "" { // another bucket explains all else
				return cmp.Or(compare(path+".key", a["key"], b["key"]), compare(path+".doc_count", a["doc_count"], b["doc_count"]), found)
			}
			return found
		}
	default:
		if a == b {
			return ""
		}
	}
	ours, theirs, same := brief(a), brief(b), 0
	for same < min(len(ours), len(theirs)) && ours[same] == theirs[same] {
		same++
	}
	from := max(0, same-150)
	return fmt.Sprintf("%s\ntaut: %.400s\npeer: %.400s", path, ours[from:], theirs[from:])
}

// alignNearTies reorders hits whose scores differ only by rounding on one side or
// the other. Hits that tie exactly on both must be in one order already.
func alignNearTies(a, b []any) {
	read := func(hit any) (id any, score float64) {
		fields, _ := hit.(map[string]any)
		score, _ = fields["_score"].(float64)
		return fmt.Sprint(fields["_id"], fields["_nested"]), score
	}
	scoreIn := func(hits []any, id any) (score float64) {
		for _, hit := range hits {
			if other, s := read(hit); other == id {
				score = s
			}
		}
		return score
	}
	for i := range b {
		wanted, theirs := read(b[i])
		present, ours := read(a[i])
		exact := scoreIn(a, wanted) == ours && scoreIn(b, present) == theirs
		for j := i + 1; j < len(a) && !exact; j++ {
			if id, score := read(a[j]); id == wanted && near(score, ours) {
				moved := a[j]
				copy(a[i+1:j+1], a[i:j])
				a[i] = moved
			}
		}
	}
}

// brief prints a list of hits as ids and scores.
func brief(value any) (text string) {
	hits, _ := value.([]any)
	for _, hit := range hits {
		if fields, _ := hit.(map[string]any); fields["_id"] != nil {
			text += fmt.Sprint(fields["_id"], "=", fields["_score"], " ")
		}
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return cmp.Or(text, strings.TrimSpace(encoded.String()))
}

// innermost returns a body from the last cause of its error on.
func innermost(body string) string { return body[max(strings.LastIndex(body, `"caused_by"`), 0):] }
