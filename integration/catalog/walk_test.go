package catalog

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/server/nodetest"
)

func TestAllThatTheClientSendsIsSupportedOrRefusedByName(t *testing.T) {
	w := &walk{T: t, client: openClient(t), node: nodetest.Start(t), visited: map[string]bool{}, answers: map[string]string{}}
	w.endpoints()
	w.bodies()
	w.checkUnknown()
	w.checkPage()
}

type verdict uint8

const (
	supported verdict = iota // the server knows the name, though it may dislike the rest of the request
	refused                  // by name, as something that taut lacks
	unknown                  // answered as a made-up name is
)

// finding is the verdict on one name, such as "match", "match.fuzziness" or "search?search_type=query_then_fetch".
type finding struct {
	kind, name string
	verdict    verdict
	answer     string
}

type walk struct {
	*testing.T
	client   *client
	node     *nodetest.Node
	visited  map[string]bool   // the structs whose options have been walked
	answers  map[string]string // by request
	findings []finding
}

// send returns the reasons of a request's error. A request is sent only once.
func (w *walk) send(method, path, body string, headers ...string) string {
	method = strings.Replace(method, "HEAD", "GET", 1) // whose answer has a body
	request := method + path + body
	if _, sent := w.answers[request]; !sent {
		w.answers[request] = reasons(w.node.Do(method, path, body, headers...))
	}
	return w.answers[request]
}

// madeUp stands for any name that Elasticsearch lacks too.
const madeUp = "zzyzx"

// incidental matches the parts of an error that differ between two names that are both unknown.
var incidental = regexp.MustCompile(`\[\d+:\d+\]| did you mean .*`)

// try sends a request with a word, and the same request with a made-up word in its place. The
// server knows the word if the answers differ in more than that.
func (w *walk) try(kind, name, word string, send func(word string) string) verdict {
	found := finding{kind: kind, name: name, answer: send(word)}
	control := strings.ReplaceAll(send(madeUp), madeUp, word)
	switch {
	case isRefusal(found.answer, word):
		found.verdict = refused
	case strings.EqualFold(incidental.ReplaceAllString(found.answer, ""), incidental.ReplaceAllString(control, "")):
		found.verdict = unknown
	}
	w.record(found)
	return found.verdict
}

// values tries the words that an option or parameter can be. If the server takes any word there, it
// is checked only against data, and nothing can be told.
func (w *walk) values(name string, words []string, send func(word string) string) {
	if len(words) == 0 || !strings.Contains(strings.ToLower(send(madeUp)), madeUp) {
		return
	}
	for _, word := range words {
		w.try("Values", name+"="+word, word, send)
	}
}

func (w *walk) record(found finding) {
	if !slices.ContainsFunc(w.findings, func(f finding) bool { return f.name == found.name && f.kind == found.kind }) {
		w.findings = append(w.findings, found)
	}
}

func isRefusal(answer, name string) bool {
	return strings.Contains(answer, "not supported by taut") && strings.Contains(answer, name+"]")
}

// reasons returns those of an error and of its causes, and "" for a success.
func reasons(reply nodetest.Reply) (all string) {
	type cause struct {
		Reason   string
		CausedBy *cause `json:"caused_by"`
	}
	var body struct{ Error *cause }
	_ = json.Unmarshal([]byte(reply.Body), &body) // a success need not be JSON
	for c := body.Error; c != nil; c = c.CausedBy {
		all += c.Reason + "\n"
	}
	return all
}

// checkUnknown fails for each unknown name that testdata/excused.txt lacks, and for each line there that excuses nothing.
func (w *walk) checkUnknown() {
	used := map[string]bool{}
	for line := range strings.Lines(w.readFile("testdata/excused.txt")) {
		if !strings.HasPrefix(line, "#") {
			for pattern := range strings.FieldsSeq(line) {
				used[pattern] = false
			}
		}
	}
	for _, f := range w.findings {
		if f.verdict != unknown {
			continue
		}
		excused := false
		for pattern := range used {
			if compat.MatchAny([]string{pattern}, f.name) {
				excused, used[pattern] = true, true
			}
		}
		if !excused {
			w.Errorf("%s: %s is neither supported nor refused by name: %q", f.kind, f.name, f.answer)
		}
	}
	for pattern, isUsed := range used {
		if !isUsed {
			w.Errorf("%s in excused.txt excuses nothing", pattern)
		}
	}
}

func (w *walk) readFile(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		w.Fatal(err)
	}
	return string(text)
}
