package reindex

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

// readPage returns all hits of a response, which it reads in batches of a size.
func readPage(response string, batchBytes int) (all []Hit, _ Page, _ error) {
	r := PageReader{BatchBytes: batchBytes, Take: func(hits []Hit) error {
		for _, hit := range hits {
			hit.Source = bytes.Clone(hit.Source)
			all = append(all, hit)
		}
		return nil
	}}
	err := r.Read(iotest.OneByteReader(strings.NewReader(response)))
	return all, r.Page, err
}

func TestPageIsTheSameWholeAndStreamed(t *testing.T) {
	const response = `{"_scroll_id" : "s", "took":1, "hits" : {"total" : {"value":3}, "hits" : [
		{"_index":"a", "_id":"1", "_routing":"r", "_version":2, "_seq_no":3, "_primary_term":4, "_source" : {"a": [1, "\""]} },
		{"_id":"2", "_routing":null, "sort":[1]}, {"_source":{}, "_id":"3"}]}, "timed_out":true}`
	want := []Hit{
		{Index: "a", ID: "1", Routing: "r", Version: 2, SeqNo: 3, Term: 4, Source: []byte(`{"a": [1, "\""]}`)},
		{ID: "2"}, {ID: "3", Source: []byte(`{}`)},
	}
	for batchBytes := range len(response) + 2 {
		hits, page, err := readPage(response, batchBytes)
		if err != nil || !reflect.DeepEqual(hits, want) || page.ScrollID != "s" || page.Total != 3 || !page.TimedOut {
			t.Fatalf("in batches of %d: %+v, %+v, %v", batchBytes, hits, page, err)
		}
		if _, _, err := readPage(response[:len(response)-1], batchBytes); err == nil {
			t.Fatal("a page that was cut short was taken for whole")
		}
	}
}
