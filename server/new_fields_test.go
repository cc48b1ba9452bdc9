package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestBulkAddsFieldsAsItsDocumentsWouldInTurn(t *testing.T) {
	n, rng := nodetest.Start(t), rand.New(rand.NewPCG(1, 2))
	definitions := []string{
		`{}`,
		`{"mappings":{"dynamic":"runtime"}}`,
		`{"mappings":{"subobjects":false}}`,
		`{"settings":{"mapping.total_fields.limit":9}}`,
		`{"settings":{"mapping.total_fields.limit":9,"mapping.total_fields.ignore_dynamic_beyond_limit":true}}`,
		`{"mappings":{"dynamic_templates":[{"a":{"match":"f1*","match_mapping_type":"object","mapping":{"type":"nested"}}},
			{"b":{"match":"f2*","match_mapping_type":"long","runtime":{}}},{"c":{"match":"f3","mapping":{"type":"flattened"}}}]}}`,
	}
	values := []string{`1`, `2`, `1.5`, `"7"`, `null`, `[3,4]`, `"text"`, `true`, `"2025-01-01"`, `{"f1":1}`, `{"f2":"x"}`, `{}`}
	for round := range 4 * len(definitions) {
		together, inTurn := fmt.Sprint("together", round), fmt.Sprint("in-turn", round)
		n.Must("PUT", "/"+together, definitions[round%len(definitions)])
		n.Must("PUT", "/"+inTurn, definitions[round%len(definitions)])
		var bulk strings.Builder
		var statuses []int
		for range 12 {
			kinds := values[:3+round/len(definitions)*3]
			source := fmt.Sprintf(`{"f%d":%s,"g.f%d":%s}`, rng.IntN(6), kinds[rng.IntN(len(kinds))], rng.IntN(30), kinds[rng.IntN(len(kinds))])
			bulk.WriteString(`{"index":{}}` + "\n" + source + "\n")
			statuses = append(statuses, n.Do("POST", "/"+inTurn+"/_doc", source).Status)
		}
		reply := n.Must("POST", "/"+together+"/_bulk", bulk.String())
		for i, status := range statuses {
			reply.Expect(200, fmt.Sprint("items.", i, ".index.status"), fmt.Sprint(status))
		}
		mappings := n.Must("GET", "/"+together+","+inTurn+"/_mapping", "")
		if mappings.Get(together) != mappings.Get(inTurn) {
			t.Errorf("%s gives %s", &bulk, mappings)
		}
	}
}

func TestBulkChangesTheMappingOnce(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/wide", "")
	var bulk strings.Builder
	for i := range 30 {
		fmt.Fprintf(&bulk, `{"index":{}}`+"\n"+`{"f%d":1}`+"\n", i)
	}
	n.Must("POST", "/wide/_bulk", bulk.String()).Expect(200, "errors", "false")
	if version := n.Cluster.Master.State().Indices.Get("wide").MappingVersion; version != 2 {
		t.Errorf("the mapping has version %d", version)
	}
}
