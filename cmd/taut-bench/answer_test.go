package main

import "testing"

func TestDifference(t *testing.T) {
	hits := func(list string) string { return `{"hits":{"total":{"value":9},"hits":[` + list + `]}}` }
	const a2, b2, c1, d1 = `{"_score":2,"_source":"a"}`, `{"_score":2,"_source":"b"}`, `{"_score":1,"_source":"c"}`, `{"_score":1,"_source":"d"}`
	for _, c := range []struct {
		name, ours, theirs string
		differs            bool
	}{
		{"ties in another order", hits(a2 + "," + b2 + "," + c1), hits(b2 + "," + a2 + "," + d1), false},
		{"another document", hits(a2 + "," + c1), hits(b2 + "," + c1), true},
		{"another score", hits(a2), hits(c1), true},
		{"fewer hits", hits(a2), hits(a2 + "," + c1), true},
		{"another time", hits(`{"sort":[1740960000000]}`), hits(`{"sort":[1740960000001]}`), true},
		{"another count", `{"count":1}`, `{"count":2}`, true},
		{"another source", `{"_source":{"a":1}}`, `{"_source":{"a":2}}`, true},
		{"a rounded average", `{"aggregations":{"a":{"value":0.30000000000000004}}}`, `{"aggregations":{"a":{"value":0.3}}}`, false},
		{"a close estimate", `{"aggregations":{"estimate":{"value":101}}}`, `{"aggregations":{"estimate":{"value":100}}}`, false},
		{"a far estimate", `{"aggregations":{"estimate":{"value":110}}}`, `{"aggregations":{"estimate":{"value":100}}}`, true},
		{"another bucket", `{"aggregations":{"a":[{"key":"x"}]}}`, `{"aggregations":{"a":[{"key":"y"}]}}`, true},
	} {
		if found := difference([][]byte{[]byte(c.ours)}, [][]byte{[]byte(c.theirs)}, false); (found != "") != c.differs {
			t.Errorf("%s: %q", c.name, found)
		}
	}
}
