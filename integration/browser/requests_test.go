package browser

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/taut-search/taut/server/nodetest"
)

// run types a buffer, sends the request at its end, and waits for a status.
func (b *tab) run(text, status string) {
	b.t.Helper()
	b.enter("#editor", text)
	b.MustEval(`() => document.querySelector('.status').replaceChildren()`)
	b.pressWith(input.ControlLeft, input.Enter)
	b.see(".status .badge", status)
}

func TestRequests(t *testing.T) {
	node := nodetest.Start(t)
	b := open(t, node, "requests")
	b.see("#editor:focus")
	b.press(input.ArrowDown, input.ArrowDown, input.ArrowDown) // to the comment above the second example
	b.see(".current", "PUT /books")
	b.pressWith(input.ControlLeft, input.Enter)
	b.see(".status", "201", " ms")

	b.run(`DELETE /books
put t/_doc/1?refresh { // on the same line
  # a comment with "quotes" and {
  "text": """a "b" \ # c
GET /not/a/request""", /* another */ "url": "http://x/#y",
  "n": 9223372036854775807
}
`, "201")
	node.Must("GET", "/t/_source/1", "").Expect(200, "text", "a \"b\" \\ # c\nGET /not/a/request", "url", "http://x/#y",
		"n", "9223372036854775807")
	b.run("POST /t/_bulk?refresh\n{\"index\":{\"_id\":\"2\"}}\n\n{\n  \"n\": 2 // two\n}\n{\"index\":{}} {\"n\":3}", "200")
	b.see(".output", `"errors": false`)
	b.run("GET /t/_search\n{\"query\":{\"term\":{\"n\":9223372036854775807}}}", "200")
	b.see(".output", `"value": 1,`, `"n": 9223372036854775807`)
	b.run("GET _msearch\n{\"index\":\"t\"}\n{}", "200")
	b.see(".output", `"value": 3,`)
	b.run("GET /t/_count?q=n:2 OR n:3  # spaces", "200")
	b.see(".output", `"count": 2`)
	b.run("GET /_cat/indices?v", "200")
	b.see(".output", "docs.count", "books")
	b.run("HEAD /nothing", "404")

	for text, reason := range map[string]string{
		"GET /t/_doc/9\n{}":                     "takes no body",
		"GET /t/_doc/_search\n{}":               "takes no body",
		"GET /t/_search/../_doc/_count\n{}":     "takes no body",
		"GET " + node.URL + "/_search":          "no host",
		"GET " + node.URL[5:] + "/_search":      "no host",
		`GET /\` + node.URL[7:] + "/_search":    "no host",
		"POST /_bulk\n{\"index\":{}\n{}":        "brackets",
		"PUT /t/_doc/9\n{\"a\":\"\"\"open\n}\n": "not closed",
		"nonsense":                              "Put the cursor in a request",
	} {
		b.run(text, "Not sent")
		b.see(".output", reason)
	}
	node.Must("GET", "/t/_count", "").Expect(200, "count", "3")

	b.MustReload()
	b.tabTo("#history")
	b.press(input.Enter)
	b.see(".past:focus", "404", "HEAD /nothing")
	b.press(input.Tab, input.Enter)
	b.see("#editor:focus", "\n\nGET /_cat/indices?v")
}

func TestCopyAsCurl(t *testing.T) {
	node := nodetest.Start(t)
	b := open(t, node, "requests")
	const body = "{\n\"a\": \"it's $HOME `id` \\\\n !\"\n}"
	b.enter("#editor", "GET /it's/_search?q=[1 TO 2]\n"+body)
	b.click("#curl")
	words, err := exec.Command("sh", "-c", `curl() { printf '%s|' "$@"; }; `+b.see(".command")).Output()
	if want := "-X|GET|" + node.URL + "/it's/_search?q=[1%20TO%202]|--globoff|-H|Content-Type: application/json|--data-raw|" +
		body + "|"; string(words) != want {
		t.Errorf("curl got %s (%v), want %s", words, err, want)
	}
}

// Only a route that takes both methods may have its GET sent as a POST, whatever names fill its path.
func TestGetBecomesPostOnlyWhereBothAreOneRoute(t *testing.T) {
	reference, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	var reads, others []string
	variable := regexp.MustCompile(`\{\w+\}`)
	for _, row := range regexp.MustCompile("(?m)^\\| ([A-Z ]+) \\| (`/[^|]+) \\|(.*)").FindAllStringSubmatch(string(reference), -1) {
		for path := range strings.FieldsSeq(strings.ReplaceAll(row[2], "`", "")) {
			if row[1] == "GET POST" && strings.Contains(row[3], "source_content_type") {
				reads = append(reads, variable.ReplaceAllString(path, "x"))
			} else if row[1] != "GET POST" && strings.Contains(row[1], "POST") {
				for _, name := range []string{"x", "_search", "_count", "_explain"} {
					others = append(others, variable.ReplaceAllString(strings.Replace(path, "{index}", "x", 1), name))
				}
			}
		}
	}
	b := open(t, nodetest.Start(t), "requests")
	b.see("#editor")
	var posted []string
	for _, path := range b.MustEval(`async (paths) => {
		const { browserMethod } = await import('/_console/requests/wire.js');
		return paths.filter((path) => { try { return browserMethod({ method: 'GET', url: new URL(path, location), body: '{}' }) } catch {} });
	}`, slices.Concat(reads, others)).Arr() {
		posted = append(posted, path.Str())
	}
	if len(reads) == 0 || len(others) == 0 || !slices.Equal(posted, reads) {
		t.Errorf("sent as POST: %q, want %q", posted, reads)
	}
}
