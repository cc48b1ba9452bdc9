package server_test

import (
	stdjson "encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/goccy/go-json"

	"github.com/taut-search/taut/server/nodetest"
)

// TestESQL runs the files in testdata/esql, each on a node of its own. Their commands are:
//
//	do METHOD PATH     sends the input as a body, and must succeed
//	index NAME         indexes each line of the input, with the ids 1, 2 and so on, and refreshes
//	query              runs the input, and prints the columns, the rows and the warnings, or the error
//	request [PARAMS]   posts the input to /_query?PARAMS, and prints likewise, or the text
func TestESQL(t *testing.T) {
	t.Parallel()
	datadriven.Walk(t, "testdata/esql", func(t *testing.T, path string) {
		n := nodetest.Start(t)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var words []string
			for _, argument := range d.CmdArgs {
				words = append(words, argument.String())
			}
			switch d.Cmd {
			case "do":
				n.Must(words[0], words[1], d.Input)
			case "index":
				indexLines(n.Client, words[0], d.Input)
			case "query":
				return printAnswer(t, n.Do("POST", "/_query", esqlBody(d.Input)))
			default:
				return printAnswer(t, n.Do("POST", "/_query?"+strings.Join(words, "&"), d.Input))
			}
			return ""
		})
	})
}

func esqlBody(query string) string {
	body, _ := json.Marshal(map[string]string{"query": query})
	return string(body)
}

func indexLines(c nodetest.Client, index, lines string) {
	var bulk strings.Builder
	for i, line := range strings.Split(strings.TrimSpace(lines), "\n") {
		fmt.Fprintf(&bulk, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", i+1, line)
	}
	c.Do("POST", "/"+index+"/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
}

func printAnswer(t *testing.T, reply nodetest.Reply) string {
	if reply.Status != 200 {
		return fmt.Sprintf("%d %s: %s", reply.Status, reply.Get("error.type"), reply.Get("error.reason"))
	}
	if mediaType := reply.Header.Get("Content-Type"); strings.HasPrefix(mediaType, "text/") {
		return mediaType + "\n" + strings.NewReplacer("\r", `\r`, " \n", " $\n").Replace(reply.Body)
	}
	var answer struct {
		Columns []struct{ Name, Type string }
		Values  []json.RawMessage
	}
	if err := json.Unmarshal([]byte(reply.Body), &answer); err != nil || !stdjson.Valid([]byte(reply.Body)) {
		t.Fatalf("the answer is not JSON (%v): %s", err, reply.Body)
	}
	var columns []string
	for _, c := range answer.Columns {
		columns = append(columns, c.Name+":"+c.Type)
	}
	lines := []string{"columns " + strings.Join(columns, ", ")}
	for _, row := range answer.Values {
		lines = append(lines, string(row))
	}
	for _, warning := range reply.Header.Values("Warning") {
		if _, text, _ := strings.Cut(warning, `"`); !strings.HasPrefix(text, "No limit defined") {
			lines = append(lines, "warning: "+strings.TrimSuffix(text, `"`))
		}
	}
	return strings.Join(lines, "\n")
}
