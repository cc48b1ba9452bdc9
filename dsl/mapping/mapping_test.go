package mapping

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

// TestFiles runs testdata. "create" and "merge" take a mapping and print the
// result; "try" does so for each line, on a new index; "parse" takes a document
// on each line and prints what is indexed.
func TestFiles(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var m *Mapping
		adopt := func(next *Mapping, err error) string {
			if err != nil {
				return err.Error() + "\n"
			}
			if again, err := Load(next.JSON(), next.settings); err != nil || !bytes.Equal(again.JSON(), next.JSON()) {
				t.Fatalf("%s does not read back: %v", next.JSON(), err)
			}
			m = next
			return string(m.JSON()) + "\n"
		}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (out string) {
			s := DefaultSettings()
			d.MaybeScanArgs(t, "fields", &s.TotalFields)
			d.MaybeScanArgs(t, "depth", &s.Depth)
			var routing []byte
			if d.HasArg("routed") {
				routing = []byte("r")
			}
			if d.Cmd == "create" {
				return adopt(Parse([]byte(d.Input), s))
			}
			for line := range bytes.SplitSeq([]byte(d.Input), []byte("\n")) {
				switch d.Cmd {
				case "try":
					out += adopt(Parse(line, s))
				case "merge":
					out += adopt(m.Merge(line))
				case "parse":
					var doc document.Doc
					addition, err := m.ParseDocument([]byte("1"), routing, line, &doc)
					if addition != nil {
						out += "mapping " + adopt(m.MergeDynamic(addition))
						_, err = m.ParseDocument([]byte("1"), routing, line, &doc)
					}
					out += describe(m, &doc, err) + "\n"
				}
			}
			return out
		})
	})
}

func describe(m *Mapping, doc *document.Doc, err error) string {
	if err != nil {
		return err.Error()
	}
	out := ""
	doc.EachDescendant(func(child *document.Doc) {
		out += fmt.Sprintf("child %v%s\n", NestedIdentity(child.Stored()), describeValues(m, child))
	})
	out += "indexed" + describeValues(m, doc)
	if doc.Source != nil {
		out += " source " + string(doc.Source)
	}
	return out
}

func describeValues(m *Mapping, doc *document.Doc) (out string) {
	for _, v := range doc.Values() {
		var kind Kind
		if f := m.Field(v.Field.Name); f != nil {
			kind = f.Values.column().Kind
		}
		out += " " + v.Field.Name + ":"
		for _, token := range doc.Tokens(&v) {
			out += fmt.Sprintf("(%s %d)", strings.Trim(strconv.Quote(kind.TermText(doc.Term(&token))), `"`), token.Position)
		}
		for _, n := range doc.Numbers(&v) {
			out += fmt.Sprintf("(%.15g)", kind.Encoding().Float(n))
		}
	}
	return out + string(m.AppendStoredFields(AppendIgnored(nil, doc.Stored()), doc.Stored(), []string{"*"}))
}

const logLine = `{"@timestamp":"2024-05-01T10:00:00.123Z","client":"10.1.2.3","http":{"status":200,"ok":true},` +
	`"took":1.25,"message":"GET \"/caf\u00e9/index.html\" from Mozilla/5.0","tags":["a","b"]}`

func logMapping(tb testing.TB) *Mapping {
	m, _ := Parse([]byte(`{"properties":{"client":{"type":"ip"},"tags":{"type":"keyword"}}}`), DefaultSettings())
	addition, err := m.ParseDocument(nil, nil, []byte(logLine), new(document.Doc))
	if err == nil {
		m, err = m.MergeDynamic(addition)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func TestParsingDoesNotAllocate(t *testing.T) {
	p, doc, source := newDocumentParser(), new(document.Doc), []byte(logLine)
	m := logMapping(t)
	n := testing.AllocsPerRun(10, func() {
		if err := p.parse(m, &Document{Source: source}, doc); err != nil {
			t.Fatal(err)
		}
	})
	if n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkParseDocument(b *testing.B) {
	m, doc, source := logMapping(b), new(document.Doc), []byte(logLine)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		if _, err := m.ParseDocument(nil, nil, source, doc); err != nil {
			b.Fatal(err)
		}
	}
}

// FuzzDocument checks that an accepted document is valid JSON, and needs at most one addition.
func FuzzDocument(f *testing.F) {
	f.Add([]byte(logLine))
	f.Add([]byte(`{"a.b":[{"c":null},{"c":1}],"http.new.":"x","a":{"d":[[]]}}`))
	m := logMapping(f)
	f.Fuzz(func(t *testing.T, source []byte) {
		var doc document.Doc
		addition, err := m.ParseDocument(nil, nil, source, &doc)
		if err != nil {
			return
		}
		if !json.Valid(parse.TrimBOM(source)) {
			t.Fatal("accepted invalid JSON")
		}
		extended, err := m.MergeDynamic(addition)
		if err == nil {
			addition, err = extended.ParseDocument(nil, nil, source, &doc)
		}
		if addition != nil || err != nil {
			t.Fatalf("second parse: %s, %v", addition, err)
		}
	})
}

func FuzzMapping(f *testing.F) {
	f.Add(string(logMapping(f).JSON()))
	f.Add(`{"dynamic":"strict","_meta":{"a":1},"properties":{"a.b":{"type":"long","null_value":"1","copy_to":"c"}}}`)
	f.Fuzz(func(t *testing.T, data string) {
		m, err := Parse([]byte(data), DefaultSettings())
		if err != nil {
			return
		}
		if same, err := m.Merge(m.JSON()); same != m {
			t.Fatalf("%s changed by merging itself: %v", strings.TrimSpace(data), err)
		}
	})
}
