package bulk

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

const sample = `{"index":{"_id":"a\u00e9","routing":7}}
{"x": 1}
{"delete":{"_index":"other","_id":"b","version":3,"version_type":"external"}}
{"create":{}}
{"x":2}
{"create":{}}
{"x":3}
{"update":{"_id":"c","retry_on_conflict":2}}
{"doc":{"y":1},"doc_as_upsert":true}
`

func describe(body string) (string, error) {
	items, err := new(Parser).Parse([]byte(body), &Item{Index: "default"}, &Change{})
	var text strings.Builder
	for _, it := range items {
		fmt.Fprintf(&text, "%s %s %q %q %s %d", it.Action, it.Index, it.ID, it.Routing, it.Source, it.Version.Value)
		if it.Change != nil {
			fmt.Fprintf(&text, " %s %s %d", it.Change.Doc, it.Change.Upsert, it.Change.RetryOnConflict)
		}
		text.WriteString("\n")
	}
	return text.String(), err
}

func TestBodiesAsPeopleSaveThem(t *testing.T) {
	const want = `index default "aé" "7" {"x": 1} 0
delete other "b" ""  3
create default "" "" {"x":2} 0
create default "" "" {"x":3} 0
update default "c" ""  0 {"y":1} {"y":1} 2
`
	for name, body := range map[string]string{
		"clean":       sample,
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"nulls":       strings.ReplaceAll(sample, `{"create":{}}`, `{"create":{"_id":null,"_type":null,"version":null}}`),
		"quoted":      strings.NewReplacer(`"version":3`, `"version":"3"`, `conflict":2`, `conflict":"2"`).Replace(sample),
		"BOM":         "\uFEFF" + sample,
		"blank lines": "\n" + strings.ReplaceAll(sample, "\n", "\n \n") + "  ",
	} {
		if got, err := describe(body); got != want {
			t.Errorf("%s: got %s%v", name, got, err)
		}
	}
}

func TestRefusedBodies(t *testing.T) {
	for body, want := range map[string]string{
		`{"index":{}}` + "\n{}":                                            "terminated by a newline",
		`{"index":{}}` + "\n":                                              "not followed by a document",
		`{"insert":{}}` + "\n":                                             "line [1], expected field [create]",
		"\n" + `{"index":{"_type":"t"}}` + "\n":                            "line [2] contains an unknown parameter [_type]",
		`{"index":{"_id":[]}}` + "\n":                                      "expected a simple value",
		`{"index":{},"delete":{}}` + "\n":                                  "expected END_OBJECT",
		`{"index":` + "\n":                                                 "not valid JSON",
		`{"delete":{}}` + "\n":                                             "id is missing",
		`{"delete":{"_id":"1","version":2}}` + "\n":                        "internal versioning",
		`{"delete":{"_id":"1","if_seq_no":2}}` + "\n":                      "primary term is [0]",
		`{"update":{"_id":"1"}}` + "\n" + `{"script":"1","doc":{}}` + "\n": "can't provide both script and doc",
		`{"update":{"_id":"1"}}` + "\n{}\n":                                "script or doc is missing",
	} {
		if _, err := describe(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

func TestParseDoesNotAllocatePerItem(t *testing.T) {
	var body []byte
	for i := range 1000 {
		body = fmt.Appendf(body, `{"index":{"_index":"logs","_id":"%d"}}`+"\n{}\n", i)
	}
	var p Parser
	if allocations := testing.AllocsPerRun(5, func() { _, _ = p.Parse(body, &Item{}, &Change{}) }); allocations > 10 {
		t.Errorf("%v allocations for 1000 items", allocations)
	}
}

func TestMultiSearchBlankLines(t *testing.T) {
	for body, want := range map[string]string{
		"\n{}\n\n{}\n": "map[]{} map[]{} ",
		`{"index":["a","b"]}` + "\r\n" + `{"size":1}` + "\r\n\r\n{}\r\n" + `{"size":2}` +
			"\r\n\r\n": `map[index:a,b]{"size":1} map[]{"size":2} `,
	} {
		searches, err := ParseMultiSearch([]byte(body))
		var got string
		for _, s := range searches {
			got += fmt.Sprintf("%v%s ", s.Header, s.Body)
		}
		if got != want {
			t.Errorf("%q: got %s, %v", body, got, err)
		}
	}
}

func TestMergeKeepsText(t *testing.T) {
	const base = `{"big":9007199254740993, "a":{"f":1.50,"s":"é"}}`
	if got, changed := Merge([]byte(base), []byte(`{"a":{"n":1e400}}`)); !changed ||
		string(got) != `{"big":9007199254740993,"a":{"f":1.50,"s":"é","n":1e400}}` {
		t.Errorf("got %s, %v", got, changed)
	}
	for partial, want := range map[string]bool{
		`{"a":{"f":1.5,"s":"\u00e9"}}`: false, `{"big":9007199254740992}`: true, `{"a":null}`: true,
	} {
		if _, changed := Merge([]byte(base), []byte(partial)); changed != want {
			t.Errorf("%s: changed is %v", partial, changed)
		}
	}
}

func TestMergeAgreesWithMaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		base, partial := randomObject(rng, 3), randomObject(rng, 3)
		baseText, _ := json.MarshalIndent(base, "", " ")
		partialText, _ := json.Marshal(partial)
		text, changed := Merge(baseText, partialText)
		var got map[string]any
		want := mergeMaps(base, partial)
		if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) || changed == reflect.DeepEqual(base, want) {
			t.Fatalf("%s + %s gave %s, %v", baseText, partialText, text, changed)
		}
	}
}

func randomObject(rng *rand.Rand, depth int) map[string]any {
	object := map[string]any{}
	for range rng.IntN(min(depth, 2) + 1) {
		inner := randomObject(rng, depth-1)
		object[string(rune('a'+rng.IntN(2)))] = []any{nil, 1.0, "x", inner, inner, []any{inner}}[rng.IntN(6)]
	}
	return object
}

func mergeMaps(base, partial map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range partial {
		before, wasObject := base[key].(map[string]any)
		if after, isObject := value.(map[string]any); wasObject && isObject {
			value = mergeMaps(before, after)
		}
		merged[key] = value
	}
	return merged
}

func FuzzBodies(f *testing.F) {
	f.Add(sample)
	f.Add(`{"docs":[{"_index":"a","_id":1,"_source":["x"]}],"ids":["2"]}`)
	f.Fuzz(func(t *testing.T, body string) {
		_, _ = ParseMultiGet([]byte(body), Get{})
		_, _ = ParseMultiSearch([]byte(body))
		items, _ := new(Parser).Parse([]byte(body), &Item{Index: "i"}, &Change{})
		for _, it := range items {
			if it.Action != Update {
				continue
			}
			if merged, changed := Merge(it.Change.Doc, it.Change.Doc); changed || !json.Valid(merged) {
				t.Fatalf("%s merged with itself gave %s", it.Change.Doc, merged)
			}
		}
	})
}

func BenchmarkActionLines(b *testing.B) {
	var body []byte
	for i := range 1000 {
		body = fmt.Appendf(body, `{"index":{"_index":"books","_id":"%d"}}`+"\n{}\n", i)
	}
	var p Parser
	b.ReportAllocs()
	for b.Loop() {
		if _, err := p.Parse(body, &Item{}, &Change{}); err != nil {
			b.Fatal(err)
		}
	}
}
