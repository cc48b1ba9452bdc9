package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func randomStoredQuery(rng *rand.Rand, depth int) string {
	word, number := func() string { return fmt.Sprint("w", rng.IntN(12)) }, rng.IntN(10)
	inner := func() string { return randomStoredQuery(rng, depth-1) }
	if depth > 0 {
		switch rng.IntN(6) {
		case 0:
			return `{"bool":{"must":` + inner() + `,"filter":` + inner() + `,"should":` + inner() + `}}`
		case 1:
			return fmt.Sprintf(`{"bool":{"should":[%s,%s,%s],"minimum_should_match":%d}}`, inner(), inner(), inner(), rng.IntN(3))
		case 2:
			return `{"bool":{"must_not":` + inner() + `}}`
		case 3:
			return `{"dis_max":{"queries":[` + inner() + `,` + inner() + `]}}`
		case 4:
			return `{"function_score":{"query":` + inner() + `,"weight":2}}`
		}
	}
	leaves := []string{
		`{"match":{"t":"A B"}}`, `{"match":{"t":{"query":"A B","operator":"and"}}}`, `{"match_phrase":{"t":"A B"}}`,
		`{"match_phrase":{"t":{"query":"A B","slop":3}}}`, `{"match_phrase_prefix":{"t":"A w1"}}`, `{"prefix":{"k":"w1"}}`,
		`{"fuzzy":{"k":"xA"}}`, `{"terms":{"k":["A","B"]}}`, `{"term":{"f.A":"B"}}`, `{"exists":{"field":"f.A"}}`,
		`{"range":{"n":{"gte":#}}}`, `{"terms":{"n":[#,1]}}`, `{"range":{"d":{"lt":"now-#d"}}}`, `{"match_none":{}}`,
		`{"multi_match":{"query":"A B","type":"cross_fields"}}`, `{"term":{"_index":"i"}}`,
		`{"span_not":{"include":{"span_term":{"t":"A"}},"exclude":{"span_term":{"t":"B"}}}}`,
		`{"nested":{"path":"in","query":{"term":{"in.k":"A"}}}}`,
		`{"more_like_this":{"fields":["t"],"like":"A B","min_term_freq":1,"min_doc_freq":1}}`,
	}
	return strings.NewReplacer("A", word(), "B", word(), "#", fmt.Sprint(number)).Replace(leaves[rng.IntN(len(leaves))])
}

// A request with runtime fields of its own gets no index of the stored queries, and runs them all.
func TestTheIndexOfStoredQueriesLosesNoMatch(t *testing.T) {
	n, rng := nodetest.Start(t), rand.New(rand.NewPCG(1, 1))
	n.Must("PUT", "/i", `{"mappings":{"properties":{"q":{"type":"percolator"},"t":{"type":"text"},"k":{"type":"keyword"},
		"n":{"type":"long"},"d":{"type":"date"},"f":{"type":"flattened"},"in":{"type":"nested","properties":{"k":{"type":"keyword"}}}}}}`)
	for range 2 {
		var bulk strings.Builder
		for range 300 {
			bulk.WriteString(ndjson(`{"index":{}}`, `{"q":`+randomStoredQuery(rng, rng.IntN(3))+`}`))
		}
		n.Must("POST", "/i/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
	}
	word := func() int { return rng.IntN(12) }
	for range 25 {
		doc := fmt.Sprintf(`{"t":"w%d w%d w%d","k":"w%d","n":[%d,-1],"d":"2020-01-01","f":{"w%d":"w%d"},"in":{"k":"w%d"}}`,
			word(), word(), word(), word(), word(), word(), word(), word())
		ask := `"size":600,"_source":false,"query":{"percolate":{"field":"q","documents":[` + doc + `,{"k":"w1"}]}}}`
		all := n.Must("POST", "/i/_search", `{"runtime_mappings":{"r":{"type":"geo_point"}},`+ask)
		n.Must("POST", "/i/_search", `{`+ask).
			Expect(200, "hits.hits.*._id", all.Get("hits.hits.*._id"), "hits.hits.*._score", all.Get("hits.hits.*._score"))
	}
}

func TestStoredQueriesFollowTheMapping(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"mappings":{"properties":{"q":{"type":"percolator"},"t":{"type":"text","search_analyzer":"whitespace",
		"analyzer":"standard"}}}}`)
	n.Must("POST", "/i/_bulk?refresh", ndjson(`{"index":{"_id":"analyzer"}}`, `{"q":{"match":{"t":"Fox"}}}`,
		`{"index":{"_id":"field"}}`, `{"q":{"query_string":{"query":"dog"}}}`, `{"index":{"_id":"alias"}}`, `{"q":{"term":{"_index":"j"}}}`))
	const ask = `{"sort":"_doc","query":{"percolate":{"field":"q","document":{"t":"fox","u":"dog"}}}}`
	n.Must("POST", "/i/_search", ask).Expect(200, "hits.total.value", "0")
	n.Must("PUT", "/i/_alias/j", "")
	n.Must("POST", "/i/_search", ask).Expect(200, "hits.hits.*._id", "alias")
	n.Must("PUT", "/i/_mapping", `{"properties":{"u":{"type":"text"},"t":{"type":"text","search_analyzer":"standard","analyzer":"standard"}}}`)
	n.Must("POST", "/i/_search", ask).Expect(200, "hits.hits.*._id", "analyzer,field,alias")
}
