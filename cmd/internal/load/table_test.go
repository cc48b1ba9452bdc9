package load

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/server/nodetest"
)

type tableCase struct {
	input     string
	options   CSVOptions
	documents string
	failure   string // what the output says, if the load fails
	remark    string // or if it does not
}

func loadTables(t *testing.T, cases []tableCase) {
	node := nodetest.Start(t)
	server, _ := client.New(node.URL, client.Access{})
	for n, c := range cases {
		var out strings.Builder
		index := fmt.Sprint("case-", n)
		err := Run(t.Context(), server, Options{Index: index, CSV: c.options}, strings.NewReader(c.input), &out)
		if said := fmt.Sprint(&out, err); (err != nil) != (c.failure != "") || !strings.Contains(said, c.failure+c.remark) {
			t.Errorf("%q: want %q, got %s", c.input, c.failure+c.remark, said)
		}
		if got := node.Do("GET", "/"+index+"/_search", "").Get("hits.hits.*._source"); got != c.documents {
			t.Errorf("%q: loaded %s", c.input, got)
		}
	}
}

func TestQuotes(t *testing.T) {
	const strays = "n\tt\tu\n1\t\"a\tx\n2\tb\ty\n3\t12\"\tz\n"
	loadTables(t, []tableCase{
		{input: "t,n\n27\" matte,4\n\"Heroes\" (live),5\n", documents: `{"t":"27\" matte","n":4},{"t":"\"Heroes\" (live)","n":5}`},
		{input: "t,n\r\n \"a, \"\"b\"\"\r\nc\" ,4\r\n", failure: "--quotes csv"},
		{input: "t,n\r\n \"a \"\"b\"\"\r\n\r\nc\" ,4\r\n", documents: `{"t":"a \"b\"\n\nc","n":4}`},
		{input: "t,n\r\"a\nb\",4\r", documents: `{"t":"a\nb","n":4}`},
		{input: strays, failure: "line 2: a quote opens a cell that ends on line 4"},
		{input: strays, options: CSVOptions{Quotes: "csv"}, documents: `{"n":1,"t":"a\tx\n2\tb\ty\n3\t12","u":"z"}`},
		{input: strays, options: CSVOptions{Quotes: "text"},
			documents: `{"n":1,"t":"\"a","u":"x"},{"n":2,"t":"b","u":"y"},{"n":3,"t":"12\"","u":"z"}`},
		{input: "n,t\n1,\"a\nb\"\n2,\"c\nd, e\"\n", documents: `{"n":1,"t":"a\nb"},{"n":2,"t":"c\nd, e"}`},
		{input: "n,t\n1,\"a\nb\"\n2,\"c\n3,12\"\n", failure: "line 4: a quote opens a cell that ends on line 5"},
		{input: "n,t\n1,\"a\n2,b\n3,c\n", documents: `{"n":2,"t":"b"},{"n":3,"t":"c"}`, failure: "stdin:2: a quote opens a cell, and none"},
		{input: "n,t\n1,\"a\n2,b\n3,\"c,d\"\n", documents: `{"n":2,"t":"b"},{"n":3,"t":"c,d"}`, failure: "stdin:2: a quote opens"},
		{input: "n,t\n1,\"a \"b\" c\"\n2,d\n", documents: `{"n":2,"t":"d"}`, failure: "stdin:2: a cell in quotes holds"},
		{input: "n,t,u\n1,\"a,x\n2,b,y\"\n3,c,z\n", documents: `{"n":3,"t":"c","u":"z"}`, failure: "quotes extend to line 3"},
	})
}

func TestAddressesAndVersions(t *testing.T) {
	loadTables(t, []tableCase{
		{input: "a,s\n192.168.178.101,2.125\n192.168.178.102,1.250\n", failure: `"2.125" in the column "s" is ambiguous`},
		{input: "a,s\n192.168.178.101,2.5\n10.0.0.1,1\n", documents: `{"a":"192.168.178.101","s":2.5},{"a":"10.0.0.1","s":1}`},
		{input: "mask;s\n255.255.255.128;2,5\n", documents: `{"mask":"255.255.255.128","s":2.5}`},
		{input: "a,s\n192.168.178.101,x\n0,y\n", failure: "may be a version or an address"},
		{input: "a,s\n10.100.200,x\n", failure: "may be a version or an address"},
		{input: "a;s\n1.234.567;x\n", options: CSVOptions{Decimal: "comma"}, documents: `{"a":1234567,"s":"x"}`},
		{input: "a;s\n1.234.567;0,5\n", documents: `{"a":1234567,"s":0.5}`},
		{input: "a;s\n3.645.000;x\n", documents: `{"a":3645000,"s":"x"}`},
		{input: "a;s\n1.234.567;x\n591.500;y\n", documents: `{"a":1234567,"s":"x"},{"a":591500,"s":"y"}`},
		{input: "appVersion,conversion\n1.10,0.10\n2,0.25\n",
			documents: `{"appVersion":"1.10","conversion":0.10},{"appVersion":"2","conversion":0.25}`},
		{input: "version,release\n2,25.03.2024\n", documents: `{"version":2,"release":"2024-03-25"}`},
		{input: "python\n3.1\n3.10\n", failure: "another version"},
		{input: "python\n3.9\n3.10\n", failure: `line 3: "3.10" is the same number as "3.1"`},
		{input: "python\n3.9\n3.10\n4\n", failure: "another version"},
		{input: "python\n3.9\n3.10\n", options: CSVOptions{Types: map[string]string{"python": "text"}},
			documents: `{"python":"3.9"},{"python":"3.10"}`},
		{input: "a,b,c\n3.90,3.9,3.9\n3.10,3.0,3.10\n10,3.25,3.05\n",
			documents: `{"a":3.90,"b":3.9,"c":3.9},{"a":3.10,"b":3.0,"c":3.10},{"a":10,"b":3.25,"c":3.05}`},
		{input: "build;s\n1.100.200;0,5\n", documents: `{"build":"1.100.200","s":0.5}`},
	})
}

func TestCommentsAndTitles(t *testing.T) {
	const table, documents = "page,views\n/home,31\n", `{"page":"/home","views":31}`
	loadTables(t, []tableCase{
		{input: "# ---\n# Report\n#\n// June\n# ---\n" + table, documents: documents},
		{input: "# Report, June\n# All, \"new\n" + table, documents: documents},
		{input: "Report\n# All, new\n" + table, documents: documents},
		{input: "# a, b\n# c, d\n# e, f\n" + strings.ReplaceAll(table, ",", ";"), documents: documents},
		{input: "Report\nJune\nAll visitors\n" + strings.ReplaceAll(table, ",", ";"), documents: documents},
		{input: "Site,shop\nMonth,June\na,b,c\nx,y,1\nz,w,2\n", documents: `{"a":"x","b":"y","c":1},{"a":"z","b":"w","c":2}`},
		{input: "# Colours\nname\n#fff\nred\n", documents: `{"name":"#fff"},{"name":"red"}`},
		{input: "#,name\n1,x\n", documents: `{"#":1,"name":"x"}`},
		{input: "## Report\n#id,name\n1,x\n", documents: `{"#id":1,"name":"x"}`},
		{input: "# Report, June\n/home,31\n", failure: "may not be the header"},
		{input: "# name,colour\nsky,blue\nsea,green\n", failure: "line 1 may be a comment, or the header"},
		{input: "# x,y\n1,2\n", options: CSVOptions{HeaderLine: 1}, documents: `{"# x":1,"y":2}`},
		{input: "# Report, June\n/home,31\n", options: CSVOptions{Columns: []string{"page", "views"}},
			documents: documents, remark: "passed over"},
		{input: "-- Report, June\n; All, new\n% By, me\n/* a, b */\n" + table, documents: documents},
		{input: "-- Report, June\nname,colour\nsky,blue\n", failure: "line 1 may be a comment, or the header"},
		{input: "% of sales,name\n12,x\n", documents: `{"% of sales":12,"name":"x"}`},
		{input: "# only\n# comments\n", failure: "no row names the columns"},
	})
}

func TestAnAddressAfterTheSampleIsNoNumber(t *testing.T) {
	if number, fits := readNumber("192.168.178.101", ""); fits {
		t.Error("it was read as", number)
	}
}

// FuzzRowReader checks that no line is read twice or lost, and that what encoding/csv accepts is read as that reads it.
func FuzzRowReader(f *testing.F) {
	f.Add("a, \"b\"\"\r\nc\",d\n\n1,\"2\n3\",\"\n4\n")
	f.Add("# \"a\nb,\"c\" d,e\"\n")
	f.Fuzz(func(t *testing.T, input string) {
		rows, err := newRowReader(strings.NewReader(input), ',', "").sample()
		if err != nil {
			return
		}
		lines, next := strings.Split(input, "\n"), 1
		for _, r := range append(rows, row{line: len(lines) + 1}) {
			if r.line < next || strings.ContainsAny(strings.Join(lines[next-1:r.line-1], ""), "abc123") {
				t.Fatalf("the row on line %d follows line %d", r.line, next-1)
			}
			next = r.lastLine + 1
		}
		strict := csv.NewReader(strings.NewReader(input))
		strict.FieldsPerRecord, strict.TrimLeadingSpace = -1, true
		want, err := strict.ReadAll()
		if err != nil || strings.ContainsAny(input, "#/"+byteOrderMark) {
			return
		}
		for _, cells := range want {
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
			}
		}
		want = slices.DeleteFunc(want, func(cells []string) bool { return row{cells: cells}.width() == 0 })
		if !slices.EqualFunc(rows, want, func(r row, cells []string) bool { return slices.Equal(r.cells, cells) }) {
			t.Fatalf("got %+v, want %q", rows, want)
		}
	})
}
