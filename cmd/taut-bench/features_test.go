package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/ingest"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/server/nodetest"
)

func TestEveryTypeHasAClass(t *testing.T) {
	indices, err := readFeatures(&dice{})
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, index := range indices {
		for _, f := range index.features {
			if texts[f.name] != "" {
				t.Errorf("two classes are called %s", f.name)
			}
			texts[f.name] = f.text
		}
	}
	// Locations need a database, with which --weblog times them. A user needs security.
	needMore := []string{"geoip", "ip_location", "set_security_user"}
	for groups, kinds := range map[string][]string{"query": query.Kinds(), "agg|within|beside": aggs.Kinds(), "processor": ingest.Types()} {
		for _, kind := range kinds {
			named, found := regexp.MustCompile("^("+groups+")/"+kind+"(-|$)"), slices.Contains(needMore, kind)
			for name, text := range texts {
				found = found || named.MatchString(name) && strings.Contains(text, `"`+kind+`"`)
			}
			if !found {
				t.Errorf("the folder features has no class %s/%s", groups, kind)
			}
		}
	}
}

func TestEveryClassRunsAndTwoNodesAgree(t *testing.T) {
	b := &bench{options: &options{Features: 30, Seed: 1, Shards: 1, Samples: 1, Classes: regexp.MustCompile(".")}}
	for side := range b.servers {
		b.servers[side] = &server{name: "taut", urls: []string{nodetest.Start(t).URL}}
	}
	var report strings.Builder
	if err := b.measureFeatures(&report); err != nil {
		t.Fatal(err)
	}
	_, summary, _ := strings.Cut(report.String(), "\n\n")
	counts := strings.Fields(summary)
	if counts[0] != counts[2] || !strings.Contains(summary, "The answers of 0 classes differ") {
		t.Error(summary)
	}
}

func TestRepliesDifferOnlyInWhatMatters(t *testing.T) {
	ours := `{"took":1,"hits":[{"matched_queries":["a","b"],"_id":"1"}]}`
	for theirs, want := range map[string]string{
		`{"took":2,"hits":[{"matched_queries":["b","a"],"_id":"1"}]}`: "",
		`{"took":1,"hits":[{"matched_queries":["a","b"],"_id":"2"}]}`: ".hits.0._id is 1 and 2",
	} {
		if got := replyDifference(pair[[]byte]{[]byte(ours), []byte(theirs)}); got != want {
			t.Errorf("%s: got %q, want %q", theirs, got, want)
		}
	}
}
