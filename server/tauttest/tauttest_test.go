package tauttest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/elastic/go-elasticsearch/v8"

	"github.com/taut-search/taut/server/tauttest"
)

func TestOfficialClientFindsADocumentAndTheNodeGoes(t *testing.T) {
	var url string
	t.Run("while it runs", func(t *testing.T) {
		url = tauttest.Start(t, "cluster.name=mine")
		es, err := elasticsearch.NewClient(elasticsearch.Config{Addresses: []string{url}})
		if err != nil {
			t.Fatal(err)
		}
		indexed, err := es.Index("books", strings.NewReader(`{"title":"Kindred"}`), es.Index.WithRefresh("true"))
		if err != nil {
			t.Fatal(err)
		}
		defer indexed.Body.Close()
		found, err := es.Search(es.Search.WithQuery("kindred"))
		if err != nil || !strings.Contains(found.String(), "Kindred") {
			t.Fatal(found, err)
		}
	})
	if response, err := http.Get(url); err == nil {
		response.Body.Close()
		t.Error("the node outlived its test")
	}
}

func BenchmarkStart(b *testing.B) {
	var slowest time.Duration
	for b.Loop() {
		started := time.Now()
		tauttest.Start(b)
		slowest = max(slowest, time.Since(started))
	}
	b.ReportMetric(slowest.Seconds()*1000, "ms/slowest")
}
