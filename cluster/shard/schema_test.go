package shard

import (
	"testing"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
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

func TestALoggedDocumentIsNeverRefused(t *testing.T) {
	limited := mapping.DefaultSettings()
	limited.TotalFields, limited.IgnoreBeyondLimit = 2, true
	data, err := json.Marshal(schemaData{Settings: limited, Mapping: []byte(`{"_source":{"excludes":["secret"]},
		"dynamic_templates":[{"computed":{"match_mapping_type":"long","runtime":{}}},{"code":{"mapping":{"type":"long"}}}],
		"properties":{"n":{"type":"long"},"o":{"type":"object"}}}`)})
	must(t, err)
	parse, err := NewParser(engine.Schema{Data: data})
	must(t, err)
	for _, c := range []struct {
		source    string
		templates map[string]string
		ignored   string
		kept      string
	}{
		{source: `{"status":404}`, templates: map[string]string{"status": "code"}, ignored: "status", kept: `{"status":404}`},
		{source: `{"n":"many"}`, ignored: "n", kept: `{"n":"many"}`},
		{source: `{"o":1,"secret":2}`, ignored: "_source", kept: `{"o":1}`},
	} {
		var op engine.Op
		_, err := engine.DecodeOp(engine.AppendOp(nil, &engine.Op{Source: []byte(c.source), Hints: HintsOf(c.templates)}), &op)
		must(t, err)
		var doc document.Doc
		must(t, parse(&op, &doc))
		if got := string(mapping.AppendIgnored(nil, doc.Stored())); got != `,"_ignored":["`+c.ignored+`"]` || string(doc.Source) != c.kept {
			t.Errorf("%s is kept as %s, with %s", c.source, doc.Source, got)
		}
	}
}
