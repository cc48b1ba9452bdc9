package shard

import (
	"testing"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/mapping"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALoggedSchemaKeepsItsNames(t *testing.T) {
	const stored = `{"Settings":{"TotalFields":1,"Depth":2,"FieldNameLength":3,"NestedFields":4,"NestedObjects":5,"IgnoreAbove":6,` +
		`"Coerce":true,"IgnoreMalformed":true,"IgnoreBeyondLimit":true,"Analysis":{"Settings":{"a":"b"},"Lists":{"c":["d"]}},` +
		`"Similarities":{"e":"f"},"Sort":{"Fields":["g"],"Orders":["h"],"Modes":["i"],"Missing":["j"]}},"Mapping":{}}`
	want := mapping.Settings{
		TotalFields: 1, Depth: 2, FieldNameLength: 3, NestedFields: 4, NestedObjects: 5, IgnoreAbove: 6,
		Coerce: true, IgnoreMalformed: true, IgnoreBeyondLimit: true,
		Analysis:     analyzer.Config{Settings: settings.Values{"a": settings.Text("b")}, Lists: analyzer.Lists{"c": {"d"}}},
		Similarities: settings.Values{"e": settings.Text("f")},
		Sort:         mapping.IndexSort{Fields: []string{"g"}, Orders: []string{"h"}, Modes: []string{"i"}, Missing: []string{"j"}},
	}
	var data schemaData
	must(t, json.Unmarshal([]byte(stored), &data))
	written, err := json.Marshal(data)
	must(t, err)
	if !data.Settings.Equal(want) || string(written) != stored {
		t.Fatalf("read %+v, and wrote %s", data, written)
	}
}
