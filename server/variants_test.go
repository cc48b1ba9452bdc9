package server_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/taut-search/taut/server/nodetest"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"when":{"type":"date"}}}}`)
	replace := func(old, with string) func(string) string {
		return func(text string) string { return strings.ReplaceAll(text, old, with) }
	}
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	const document = `{"name":"Zoë","when":"2024-03-15"}` + "\n"
	for name, v := range map[string]struct {
		save      func(string) string
		doc, bulk string // what each refusal mentions
	}{
		"CRLF":         {save: replace("\n", "\r\n")},
		"a BOM":        {save: func(text string) string { return "\ufeff" + text }},
		"blank lines":  {save: func(text string) string { return "\n \n" + text + "\n\t\n" }},
		"escapes":      {save: replace("ë", `\u00eb`)},
		"CR":           {replace("\n", "\r"), "", "carriage return"},
		"Latin-1":      {replace("ë", "\xeb"), "Invalid UTF-8", "Invalid UTF-8"},
		"UTF-16":       {utf16, "Invalid UTF-8", "UTF-16"},
		"a title":      {func(text string) string { return "# People\n" + text }, "Invalid JSON", "# People"},
		"another date": {replace("2024-03-15", "15.03.2024"), "[15.03.2024] with format", "[15.03.2024] with format"},
	} {
		for _, way := range []struct{ path, body, refusal string }{
			{"/a/_doc/1", document, v.doc}, {"/a/_bulk", ndjson(`{"index":{"_id":"1"}}`) + document, v.bulk},
		} {
			n.Do("DELETE", "/a/_doc/1", "")
			written, read := n.Do("POST", way.path, v.save(way.body)), n.Do("GET", "/a/_doc/1", "")
			if !strings.Contains(written.Body, way.refusal) || !json.Valid([]byte(read.Body)) ||
				(read.Get("_source.name") == "Zoë") != (way.refusal == "") {
				t.Errorf("%s: %v, and then %v", name, written, read)
			}
		}
	}
}
