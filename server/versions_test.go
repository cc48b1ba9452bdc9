package server_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestVersionFields(t *testing.T) {
	// The prereleases of 1.0.0 are the example of precedence in Semantic Versioning 2.0.0. Text that is no version comes last.
	ordered := strings.Fields(`0.9 1.0 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-alpha-2 1.0.0-beta 1.0.0-beta.2 1.0.0-beta.11
		1.0.0-rc.1 1.0.0 1.0.0+b7 1.2.0 1.10.0 10.0.0 01.2 latest`)
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":2},"mappings":{"properties":{"v":{"type":"version"},"k":{"type":"keyword"}}}}`)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(ordered)) {
		n.Must("PUT", fmt.Sprintf("/a/_doc/%d?refresh", i), fmt.Sprintf(`{"v":%q,"k":%[1]q}`, ordered[i]))
	}
	search := func(options string) nodetest.Reply { return n.Must("POST", "/a/_search?size=20", "{"+options+"}") }
	all := strings.Join(ordered, ",")
	search(`"sort":"v"`).Expect(200, "hits.hits.*.sort.0", all)
	search(`"sort":{"_script":{"type":"version","script":"doc.k.value"}}`).Expect(200, "hits.hits.*.sort.0", all)
	search(`"sort":"v","search_after":["1.10.0"],"fields":["v"]`).Expect(200, "hits.hits.*.fields.v.0", "10.0.0,01.2,latest")
	search(`"sort":"v","docvalue_fields":["v"]`).Expect(200, "hits.hits.*.fields.v.0", all)
	search(`"sort":"v","script_fields":{"s":{"script":"doc.v.value"}}`).Expect(200, "hits.hits.*.fields.s.0", all)
	for _, script := range []string{`field('v').asString('')`, `field('v').asStrings()[0]`, `field('v').get(new Version('0.0.1'))`} {
		search(fmt.Sprintf(`"sort":"v","script_fields":{"s":{"script":%q}}`, script)).Expect(200, "hits.hits.*.fields.s.0", all)
	}
	search(`"sort":{"_script":{"type":"version","script":"field('v').get(new Version('0'))"}}`).Expect(200, "hits.hits.*.sort.0", all)
	search(`"sort":"v","query":{"script":{"script":"field('v').get(null).compareTo(new Version('1.9.0')) > 0"}}`).
		Expect(200, "hits.hits.*.sort.0", "1.10.0,10.0.0,01.2,latest")
	slices.Reverse(ordered)
	search(`"aggs":{"t":{"terms":{"field":"v","size":20,"order":{"_key":"desc"}}}}`).
		Expect(200, "aggregations.t.buckets.*.key", strings.Join(ordered, ","))
	for query, want := range map[string]string{
		`{"term":{"v":"1.0.0"}}`:                                    "1.0.0",
		`{"match":{"v":"latest"}}`:                                  "latest",
		`{"terms":{"v":["1.2.0","0.9"]}}`:                           "0.9,1.2.0",
		`{"range":{"v":{"gt":"1.0.0+b7","lte":"9"}}}`:               "1.2.0,1.10.0",
		`{"prefix":{"v":"1.0.0-beta."}}`:                            "1.0.0-beta.2,1.0.0-beta.11",
		`{"wildcard":{"v":"1*0.0"}}`:                                "1.0.0,1.10.0,10.0.0",
		`{"regexp":{"v":".*rc\\.[0-9]"}}`:                           "1.0.0-rc.1",
		`{"fuzzy":{"v":"lastet"}}`:                                  "latest",
		`{"term":{"v":{"value":"LATEST","case_insensitive":true}}}`: "latest",
		`{"query_string":{"query":"v:[1.2.0 TO 2] OR v:lat*"}}`:     "1.2.0,1.10.0,latest",
	} {
		search(`"sort":"v","query":`+query).Expect(200, "hits.hits.*._source.v", want)
	}
	n.Must("POST", "/a/_terms_enum", `{"field":"v","string":"1.0.0-r"}`).Expect(200, "terms.*", "1.0.0-rc.1")
}

func TestVersionsBesideOtherIndices(t *testing.T) {
	n := nodetest.Start(t)
	for _, kind := range []string{"version", "keyword"} {
		n.Must("PUT", "/"+kind, `{"mappings":{"properties":{"v":{"type":"`+kind+`"}}}}`)
		n.Must("PUT", "/"+kind+"/_doc/ten", `{"v":"1.10.0"}`)
		n.Must("PUT", "/"+kind+"/_doc/two?refresh", `{"v":"1.2.0"}`)
	}
	n.Must("PUT", "/unmapped/_doc/none?refresh", `{}`)
	for _, body := range []string{`{"sort":"v"}`, `{"collapse":{"field":"v"}}`, `{"aggs":{"a":{"top_hits":{"sort":"v"}}}}`} {
		if reply := n.Do("POST", "/version,keyword/_search", body).Expect(400); !strings.Contains(reply.Body, "incompatible") {
			t.Errorf("%s gives %s", body, reply.Body)
		}
	}
	const sort = `"sort":{"v":{"unmapped_type":"keyword"}}`
	n.Must("POST", "/version,unmapped/_search", `{`+sort+`,"aggs":{"a":{"top_hits":{`+sort+`}}}}`).
		Expect(200, "hits.hits.*._id", "two,ten,none", "aggregations.a.hits.hits.*._id", "two,ten,none")

	const statistics = `{"aggs":{"a":{"string_stats":{"field":"v","show_distribution":true}}}}`
	n.Must("POST", "/version/_search", statistics).Expect(200, "aggregations.a.min_length", "5", "aggregations.a.max_length", "6",
		"aggregations", n.Must("POST", "/keyword/_search", statistics).Get("aggregations"))
}

func TestPatternsFindInVersionsWhatTheyDoInKeywords(t *testing.T) {
	n, random := nodetest.Start(t), rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields(`1 1 2 0 10 12 . . . . - -rc + a é`)
	for _, digits := range []int{126, 127, 128, 200, 250} {
		pieces = append(pieces, strings.Repeat("1", digits))
	}
	text := func(pieces []string) (joined string) {
		for range 1 + random.IntN(5) {
			joined += pieces[random.IntN(len(pieces))]
		}
		return joined
	}
	var bulk strings.Builder
	for range 3000 {
		fmt.Fprintf(&bulk, "{\"index\":{}}\n{\"v\":%q,\"k\":%[1]q}\n", []string{"", "1.", "1.2-", "12.0."}[random.IntN(4)]+text(pieces))
	}
	n.Must("PUT", "/a", `{"mappings":{"properties":{"v":{"type":"version"},"k":{"type":"keyword"}}}}`)
	n.Must("POST", "/a/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
	found := 0
	for range 200 {
		for _, query := range []string{
			`{"prefix":{"%s":"` + text(pieces) + `"}}`,
			`{"wildcard":{"%s":"` + text(append(pieces[:15:15], "*", "*", "*", "?")) + `"}}`,
			`{"fuzzy":{"%s":{"value":"` + text(pieces) + `","fuzziness":1,"rewrite":"constant_score"}}}`,
		} {
			count := func(field string) nodetest.Reply {
				return n.Must("POST", "/a/_count", `{"query":`+fmt.Sprintf(query, field)+`}`)
			}
			want := count("k").Get("count")
			count("v").Expect(200, "count", want)
			if want != "0" {
				found++
			}
		}
	}
	if found < 200 {
		t.Errorf("only %d patterns found anything", found)
	}
}
