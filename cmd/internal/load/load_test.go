package load

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/server/nodetest"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestLoad(t *testing.T) {
	const (
		first   = `{"name":"Café","zip":"01067","price":1234.5,"sold":"2024-01-02"}`
		second  = `{"name":"Bolt","zip":"10115","price":3,"sold":"2024-03-25"}`
		both    = first + "," + second
		clean   = "name,zip,price,sold\nCafé,01067,1234.5,2024-01-02\nBolt,10115,3,2024-03-25\n"
		ordered = "n,d\n1,01/02/2024\n"
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	cases := []struct {
		name, input string
		options     Options
		documents   string
		failure     string // what the output says, if the load fails
		remark      string // or if it does not
	}{
		{name: "ndjson", input: "\ufeff" + first + "\r\n\r\n" + second, documents: both},
		{name: "gzip", input: gzipped(clean), documents: both},
		{name: "array", input: "[\n" + strings.ReplaceAll(both, ",", ",\n ") + "\n]\n", documents: both},
		{name: "indented", input: strings.ReplaceAll(first+second, "{", "{\n"), documents: both},
		{name: "bulk", input: "{\"index\":{\"_id\":\"x\"}}\n{}\n{\"delete\":{\"_id\":\"x\"}}\n{\"create\":{}}\n" + first, documents: first},
		{
			name: "ids", input: "{\"k\":1,\"v\":1}\n{\"k\":1,\"v\":2}\n{}", options: Options{ID: "k"},
			documents: `{"k":1,"v":2}`, failure: "stdin:3: [k] holds no",
		},
		{
			name: "german", input: "\ufeffSales, 2024;;;\r\n;;;\r\nname;zip;price;sold\r\nCafé;01067;1.234," +
				"5;02.01.2024\r\n\r\nBolt;10115;3;25.03.2024\r\n", documents: both,
		},
		{
			name: "american", input: "sep=,\nname,zip,price,sold,\nCafé,01067,\"1,234.5\",1/2/2024,\nBolt,10115,3,3/25/2024,\n",
			documents: both,
		},
		{name: "utf16", input: utf16, documents: both},
		{name: "mac", input: strings.ReplaceAll(clean, "\n", "\r"), documents: both},
		{name: "latin", input: strings.ReplaceAll(clean, "é", "\xe9"), options: Options{Encoding: "windows-1252"}, documents: both},
		{name: "unnamed-encoding", input: strings.ReplaceAll(clean, "é", "\xe9"), failure: "line 2: this is not UTF-8"},
		{name: "ambiguous-date", input: ordered, failure: "--dates dmy for 2024-02-01, or --dates mdy for 2024-01-02"},
		{name: "chosen-date", input: ordered, options: Options{CSV: CSVOptions{Dates: "dmy"}}, documents: `{"n":1,"d":"2024-02-01"}`},
		{name: "ambiguous-number", input: "a;b\nx;1,234\n", failure: "--decimal point for 1234, or --decimal comma for 1.234"},
		{name: "shown-by-neighbour", input: "a;b\n0,5;1,234\n", documents: `{"a":0.5,"b":1.234}`},
		{name: "mixed-marks", input: "a;b\nx;1,5\ny;2.5\n", failure: "spell them alike"},
		{name: "short-year", input: "a,b\nx,1/2/24\n", failure: "century"},
		{
			name: "serial-by-name", input: "a,orderDate\nx,45376\n",
			failure: `line 2: "45376" in the column "orderDate" looks like a date that a spreadsheet`,
		},
		{name: "serial-by-mapping", input: "a,b\nx,45376.5\n", failure: "serial number"},
		{name: "serial-among-dates", input: "a,b\nx,2024-03-25\ny,45376\n", failure: "serial number"},
		{
			name: "serial-in-dates", input: "a,b\nx,45376\n", options: Options{CSV: CSVOptions{Types: map[string]string{"b": "date"}}},
			failure: "serial number",
		},
		{
			name: "serial-kept", input: "a,date\nx,45376\n", options: Options{CSV: CSVOptions{Types: map[string]string{"date": "integer"}}},
			documents: `{"a":"x","date":45376}`,
		},
		{name: "serial-perhaps", input: "a,pay\nx,45376\n", documents: `{"a":"x","pay":45376}`, remark: "serial number"},
		{name: "epoch", input: "a,b\nx,1711324800000\n", documents: `{"a":"x","b":1711324800000}`},
		{name: "error-cell", input: "a\n1\n#DIV/0!\n2\n", failure: `line 3: "#DIV/0!" is unlike`},
		{
			name: "json-fraction", input: "{\"a\":{\"b\":3}}\n{\"a.b\":[3.5]}", documents: `{"a":{"b":3}},{"a.b":[3.5]}`,
			remark: `stdin:2: the new field "a.b" holds 3.5, but is searched as whole`,
		},
		{name: "json-date", input: `{"a":"02.01.2024"}`, documents: `{"a":"02.01.2024"}`, remark: "no date in ISO 8601"},
		{name: "json-quoted", input: "{\"a\":\"n/a\"}\n{\"a\":2}", documents: `{"a":"n/a"},{"a":2}`, remark: "was in quotes"},
		{name: "units", input: "a,b\nx,$3\n", failure: "not a plain number"},
		{name: "stray-word", input: "a\n1\n2\nsoon\n", failure: `line 4: "soon" is unlike`},
		{name: "no-header", input: "x,1\ny,2\n", failure: "--columns"},
		{name: "total", input: clean + "Total,,1237.5,\n", documents: both, failure: "stdin:4: this looks like a sum"},
		{name: "ragged", input: clean + "Nut,1\n", documents: both, failure: "stdin:4: the header has 4 cells"},
		{name: "bad-line", input: first + "\n{oops\n" + second, documents: both, failure: "stdin:2: this is not one JSON object"},
		{name: "refused", input: "[" + first + ",\n\n{\"price\":\"dear\"}]", documents: first, failure: "stdin:3: "},
		{name: "cut-array", input: "[" + first, documents: first, failure: "not closed"},
		{name: "cut-gzip", input: gzipped(clean)[:30], failure: "unexpected EOF"},
	}
	node := nodetest.Start(t)
	server, _ := client.New(node.URL, client.Access{})
	for _, index := range []string{"serial-by-mapping", "epoch"} {
		node.Must("PUT", "/"+index, `{"mappings":{"properties":{"b":{"type":"date"}}}}`)
	}
	for _, c := range cases {
		var out strings.Builder
		c.options.Index = c.name
		err := Run(t.Context(), server, c.options, strings.NewReader(c.input), &out)
		if said := fmt.Sprint(&out, err); (err != nil) != (c.failure != "") || !strings.Contains(said, c.failure+c.remark) {
			t.Errorf("%s: want the failure %q, got %s", c.name, c.failure, said)
		}
		if c.remark == "" && strings.Contains(out.String(), "the new field") {
			t.Errorf("%s: a needless remark: %s", c.name, &out)
		}
		if got := node.Do("GET", "/"+c.name+"/_search", "").Get("hits.hits.*._source"); got != c.documents {
			t.Errorf("%s: loaded %s", c.name, got)
		}
	}
	node.Do("GET", "/german/_mapping", "").Expect(200, "german.mappings.properties.price.type", "double",
		"german.mappings.properties.zip.type", "text")
}

func TestRowsAfterTheSampleMustFit(t *testing.T) {
	node := nodetest.Start(t)
	server, _ := client.New(node.URL, client.Access{})
	var out strings.Builder
	err := Run(t.Context(), server, Options{Index: "i"}, strings.NewReader("n\n"+strings.Repeat("1\n", sampleRows)+"007\n1.5\n"), &out)
	if err == nil || strings.Count(out.String(), "does not fit") != 2 {
		t.Error(err, &out)
	}
	node.Do("GET", "/i/_count", "").Expect(200, "count", fmt.Sprint(sampleRows))
}

func FuzzTableGivesJSON(f *testing.F) {
	f.Add("Title\na;b;c\n1.234,5;2/13/2024 1:02 PM;\"x\"\n-,5;n/a;true\n")
	f.Fuzz(func(t *testing.T, input string) {
		rows, _ := newRowReader(strings.NewReader(input), findSeparator([]byte(input), ""), "").sample()
		at, err := findHeader(rows, 0)
		if err != nil {
			return
		}
		table := table{header: rows[at]}
		if table.learnColumns(rows[at+1:], nil, "") != nil {
			return
		}
		for _, r := range rows[at+1:] {
			if document, err := table.document(r); err == nil && !json.Valid(document) {
				t.Errorf("%q gave %s", r.cells, document)
			}
		}
	})
}
