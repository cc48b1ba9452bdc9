package server_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/server/nodetest"
)

// The same documents are in an index with a keyword field for each key, which has all the answers.
func TestKeysOfAFlattenedFieldAnswerAsKeywords(t *testing.T) {
	n, rng := nodetest.Start(t), rand.New(rand.NewPCG(1, 1))
	keys := []string{"alone", "a"}
	for i := 0; len(keys) < 5; i++ {
		if key := fmt.Sprint("k.", i); document.ShareOfKey(key) == document.ShareOfKey("a") {
			keys = append(keys, key)
		}
	}
	keys = append(keys, strings.Repeat("l", document.MaxKeyLength+1))
	var properties []string
	for _, key := range keys {
		properties = append(properties, `"`+key+`":{"type":"keyword","index_options":"freqs"}`)
	}
	n.Must("PUT", "/flat", `{"mappings":{"properties":{"f":{"type":"flattened","index_options":"freqs"}}}}`)
	n.Must("PUT", "/plain", `{"mappings":{"properties":{"f":{"properties":{`+strings.Join(properties, ",")+`}}}}}`)
	value := func(limit int) string { return fmt.Sprintf("v%x", rng.IntN(limit)) }
	for round, size := range []int{4500, 300, 3} {
		var bulk strings.Builder
		for i := range size {
			labels := map[string][]string{"alone": {value(50)}, "a": {value(700)}}
			for k, key := range keys[2:] {
				for range rng.IntN(3) * (1 - min(1, rng.IntN(1+k*k*k*40))) {
					labels[key] = append(labels[key], value(90))
				}
			}
			source, _ := json.Marshal(map[string]any{"f": labels})
			fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", i*(1+round*round*9), source)
		}
		for _, index := range []string{"/flat", "/plain"} {
			n.Must("POST", index+"/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
			if round == 1 {
				n.Must("POST", index+"/_forcemerge?max_num_segments=1", "")
			}
		}
	}
	for _, key := range keys {
		for _, ask := range [][3]string{
			{"_search", `{"query":{"term":{"@":"v1"}}}`, "hits"},
			{"_search", `{"query":{"terms":{"@":["","v1","v2f","w"]}}}`, "hits"},
			{"_search", `{"query":{"exists":{"field":"@"}}}`, "hits"},
			{"_search", `{"query":{"prefix":{"@":"v1"}}}`, "hits"},
			{"_search", `{"query":{"range":{"@":{"gt":"v3"}}}}`, "hits"},
			{"_search", `{"query":{"wildcard":{"@":"*a*"}}}`, "hits"},
			{"_search", `{"query":{"fuzzy":{"@":"v2f"}}}`, "hits"},
			{"_search", `{"sort":{"@":"desc"},"docvalue_fields":["@"],"fields":["@"]}`, "hits"},
			{"_search", `{"sort":{"@":{"missing":"_first"}},"search_after":["v2"]}`, "hits"},
			{"_search", `{"query":{"script":{"script":"doc['@'].contains('v2')"}}}`, "hits"},
			{"_search", `{"aggs":{"t":{"terms":{"field":"@","missing":"v"}},"c":{"cardinality":{"field":"@"}}}}`, "aggregations"},
			{"_search", `{"query":{"term":{"f.alone":"v1"}},"aggs":{"t":{"terms":{"field":"@"}}}}`, "aggregations"},
			{"_terms_enum", `{"field":"@","string":"v2"}`, "terms"},
		} {
			body := strings.ReplaceAll(ask[1], "@", "f."+key)
			answer := func(index string) string {
				var parts map[string]json.RawMessage
				_ = json.Unmarshal([]byte(n.Must("POST", "/"+index+"/"+ask[0], body).Body), &parts)
				return strings.ReplaceAll(string(parts[ask[2]]), `"_index":"`+index+`"`, "")
			}
			if got, want := answer("flat"), answer("plain"); got != want || want == "" {
				t.Errorf("%.200s\n got %.600s\nwant %.600s", body, got, want)
			}
		}
	}
	caps := n.Must("GET", "/flat/_field_caps?fields=f.a,f.none&include_empty_fields=false", "")
	if !strings.Contains(caps.Body, `"f.a"`) || strings.Contains(caps.Body, "none") {
		t.Errorf("only the key with values is filled: %s", caps.Body)
	}
}
