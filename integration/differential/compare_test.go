package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/server/nodetest"
)

// incidental are the keys whose values may differ.
var incidental = []string{"took", "_shards", "terminated_early", "_ignored", "ignored_field_values"}

// difference is empty if two answers agree. Refusals do if they have one status and root cause.
// An internal error of taut never does.
func difference(ours, theirs nodetest.Reply) string {
	if ours.Status >= http.StatusInternalServerError || ours.Status != theirs.Status {
		return fmt.Sprintf("taut: %d %.300s\npeer: %d %.300s", ours.Status, innermost(ours.Body), theirs.Status, innermost(theirs.Body))
	}
	var a, b any
	if err := cmp.Or(json.Unmarshal([]byte(ours.Body), &a), json.Unmarshal([]byte(theirs.Body), &b)); err != nil {
		return err.Error()
	}
	if ours.Status >= http.StatusBadRequest {
		return compare(".error.type", ours.Get("error.root_cause.0.type"), theirs.Get("error.root_cause.0.type"))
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
