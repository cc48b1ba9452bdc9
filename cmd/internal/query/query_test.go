package query

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/server/nodetest"
)

func ask(t *testing.T, url, format, input string) (out, remarks string, err error) {
	server, err := client.New(url, client.Access{})
	if err != nil {
		t.Fatal(err)
	}
	var printed, remarked strings.Builder
	err = Run(t.Context(), server, Options{Format: format}, strings.NewReader(input), &printed, &remarked)
	return printed.String(), remarked.String(), err
}

func TestFormats(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1?refresh", "{\n"+`"s":"日本\u001b[2J","n":9007199254740993,"l":[1,2]}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"s":"=1+1","n":-5}`)
	const query = "\ufeff// all\r\nFROM a | SORT n | KEEP s, n, l | RENAME l AS `@l` | LIMIT 9;\r\n"
	for format, want := range map[string]string{
		"":    `{"s":"=1+1","n":-5,"@l":null}` + "\n" + `{"s":"日本\u001b[2J","n":9007199254740993,"@l":[1,2]}` + "\n",
		"csv": "s,n,'@l\n'=1+1,-5,\n日本\x1b[2J,9007199254740993,\"[1, 2]\"\n",
		"table": `s             |                n |     @l
--------------+------------------+-------
=1+1          |               -5 |   null
日本\u001b[2J | 9007199254740993 | [1, 2]
`,
	} {
		if got, remarks, err := ask(t, n.URL, format, query); !strings.EqualFold(got, want) || remarks != "" || err != nil {
			t.Errorf("%q gave %v %s\n%s", format, err, remarks, got)
		}
	}
	if got, _, _ := ask(t, n.URL, "", `FROM a METADATA _source | WHERE n > 0 | KEEP _source`); strings.Count(got, "\n") != 1 {
		t.Error(got)
	}
	got, remarks, _ := ask(t, n.URL, "csv", `ROW a = 1 % 0 | LIMIT 1`)
	if got != "a\n\"\"\n" || !strings.HasPrefix(remarks, "warning: Line 1:9: evaluation of [1 % 0] failed") {
		t.Error(got, remarks)
	}
	_, _, err := ask(t, n.URL, "", "FROM a\n|\tEVAL x = \"日本\", y = nn")
	if !strings.HasSuffix(fmt.Sprint(err), "\n  | EVAL x = \"日本\", y = nn\n                         ^") {
		t.Error(err)
	}
}

func TestAPartialResultFails(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1?refresh", `{"n":1}`)
	n.Must("PUT", "/b?wait_for_active_shards=0", `{"settings":{"routing.allocation.require._name":"none"}}`)
	got, remarks, err := ask(t, n.URL, "csv", "FROM a, b")
	if got != "n\n1\n" || !strings.Contains(remarks, "[1] of [2] shards failed") || !errors.Is(err, errPartial) {
		t.Error(got, remarks, err)
	}
}

func TestSQLFollowsItsCursorAndClosesItOnFailure(t *testing.T) {
	answers := map[string]string{
		`/_sql {"query":"SELECT 1"}`: `{"columns":[{"name":"n","type":"long"}],"rows":[[1]],"cursor":"a"}`,
		`/_sql {"cursor":"a"}`:       `{"rows":[[2]],"cursor":"b"}`,
	}
	asked := make(chan string, 9)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := r.URL.Path + " " + string(body)
		asked <- request
		if answers[request] == "" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, answers[request])
	}))
	defer server.Close()
	if got, _, err := ask(t, server.URL, "csv", "SELECT 1;"); got != "n\n1\n2\n" || err == nil || len(asked) != 4 {
		t.Fatal(got, err, len(asked))
	}
	if requests := []string{<-asked, <-asked, <-asked, <-asked}; requests[3] != `/_sql/close {"cursor":"b"}` {
		t.Error(requests)
	}
}

func TestStatements(t *testing.T) {
	for text, want := range map[string]string{
		"from a // it's;\n| limit 1; // done": "false true false from a | limit 1;",
		"-- why\n(select 'a;\n":               "true false true (select 'a;\n",
		"/* a /* b */ */ SHOW  TABLES ;":      "true true false SHOW TABLES ;",
		"show info":                           "false false false show info",
		`ROW a = 1--1, b = "\";`:              `false false true ROW a = 1--1, b = "\";`,
		`ROW a = """x\"""";`:                  `false true false ROW a = """x\"""";`,
	} {
		if q := readStatement(text); fmt.Sprintf("%t %t %t %s", q.sql, q.ended, q.open, q.oneLine) != want {
			t.Errorf("%q gave %+v", text, q)
		}
	}
}

func FuzzStatement(f *testing.F) {
	f.Add("select 'a' /* b */ -- c\n;")
	f.Add(`ROW a = """b""" // "c`)
	f.Fuzz(func(t *testing.T, text string) {
		if q := readStatement(text); !strings.HasPrefix(text, q.text) || len(q.oneLine) > len(text) {
			t.Errorf("%+v", q)
		}
	})
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	first, _ := openHistory()
	for i := range maxHistory + 5 {
		if err := first.remember(fmt.Sprint(i)); err != nil {
			t.Fatal(err)
		}
	}
	first.close()
	second, err := openHistory()
	if err != nil {
		t.Fatal(err)
	}
	defer second.close()
	info, err := os.Stat(second.file.Name())
	if err != nil || info.Mode().Perm() != 0o600 || second.Len() != maxHistory || second.At(maxHistory-1) != "5" {
		t.Error(err, info, second.Len())
	}
}
