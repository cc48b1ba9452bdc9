package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestFunctionsFailOnlyOnDocumentsThatCouldBeHits(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"parts":{"type":"nested"}},"runtime":{"twice":{"type":"long","script":"emit(2 * `+
		`doc.n.value)"}}}}`)
	n.Must("PUT", "/a/_doc/replaced", `{}`)
	n.Must("PUT", "/a/_doc/deleted", `{}`)
	n.Must("PUT", "/a/_doc/parent?refresh", `{"n":1,"parts":[{"size":3},{"note":"no size"}]}`)
	n.Must("PUT", "/a/_doc/replaced", `{"n":2}`)
	n.Must("DELETE", "/a/_doc/deleted?refresh", "")

	const script = `{"script":{"script":"doc.n.value > 0"}}`
	functions := []string{
		script, `{"range":{"twice":{"gt":0}}}`, `{"function_score":{"field_value_factor":{"field":"n"}}}`,
		`{"script_score":{"query":{"match_all":{}},"script":{"source":"doc.n.value"}}}`,
		`{"function_score":{"functions":[{"filter":` + script + `,"weight":2}]}}`,
	}
	for _, function := range functions {
		n.Do("POST", "/a/_search", `{"query":`+function+`}`).Expect(200, "hits.total.value", "2")
	}

	n.Must("PUT", "/a/_doc/draft?refresh", `{"draft":true}`)
	for _, function := range functions {
		if reply := n.Do("POST", "/a/_search", `{"query":`+function+`}`); reply.Status == 200 {
			t.Errorf("a live document without the field did not fail %v", reply)
		}
		for _, body := range []string{
			`{"query":{"bool":{"must":` + function + `,"must_not":{"term":{"draft":true}}}}}`,
			`{"query":{"bool":{"should":[{"bool":{"must":` + function + `}}],"filter":{"exists":{"field":"n"}}}}}`,
			`{"query":{"exists":{"field":"n"}},"post_filter":` + function + `}`,
		} {
			n.Do("POST", "/a/_search", body).Expect(200, "hits.total.value", "2")
		}
	}
	sized := `{"bool":{"must":{"script":{"script":"doc['parts.size'].value == 3"}},"filter":{"exists":{"field":"parts.size"}}}}`
	n.Do("POST", "/a/_search", `{"query":{"bool":{"must":{"nested":{"path":"parts","query":`+sized+`}},"filter":{"term":{"n":1}}}}}`).
		Expect(200, "hits.hits.*._id", "parent")
}
