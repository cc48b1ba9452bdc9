package differential

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// dispute is a request and the answers of taut and the peer, which may differ.
type dispute struct {
	servers      [2]nodetest.Client
	index        index
	name         string // the path of the index
	request      request
	ours, theirs nodetest.Reply
	applied      []string // the reasons that have led to this form of the request
}

func (d dispute) difference() string { return difference(d.ours, d.theirs) }

func (d dispute) askTaut(body string) nodetest.Reply {
	return d.servers[0].Do("POST", d.request.target(d.name), body)
}

func (d dispute) askPeer(body string) nodetest.Reply {
	return d.servers[1].Do("POST", d.request.target(d.name), body)
}

// again asks both servers another request.
func (d dispute) again(body string) dispute {
	d.request.Body, d.ours, d.theirs = body, d.askTaut(body), d.askPeer(body)
	return d
}

// settle returns the reason for a difference, or else "" and the smallest request that shows it.
// A reason for one clause of a query excuses only that clause: the rest must agree without it.
func (d dispute) settle() (reason string, smallest dispute) {
	reason = d.explanation()
	if reason != "" {
		return reason, d
	}
	before, query, after := cutQuery(unwrapped(d.request.Body))
	// A clause starts after the one that holds it, so the first that differs from the end has no other inside.
	for at := len(query) - 1; at >= 0; at-- {
		clause := objectAt(query[at:])
		if clause == "" || before+clause+after == d.request.Body || d.askTaut(before+clause+after).Status != http.StatusOK {
			continue
		}
		part := d.again(before + clause + after)
		if part.difference() == "" {
			continue
		}
		reason = part.explanation()
		if reason == "" {
			return "", part
		}
		rest := d.again(before + query[:at] + standIn(clause) + query[at+len(clause):] + after)
		if rest.difference() != "" {
			if other, smallest := rest.settle(); other == "" {
				return "", smallest
			}
		}
		return reason, part
	}
	return "", d
}

// explanation returns the reason of the first known difference that accounts for all of this one.
func (d dispute) explanation() string {
	if d.ours.Status >= http.StatusInternalServerError {
		return ""
	}
	for _, k := range knownDifferences() {
		if slices.Contains(d.applied, k.reason) || !regexp.MustCompile(k.request).MatchString(d.request.Body) {
			continue
		}
		trial := d
		trial.applied = append(slices.Clip(d.applied), k.reason)
		if k.holds(trial) {
			return k.reason
		}
	}
	return ""
}

// agreed reports whether the answers are the same, or differ only for another known reason.
func (d dispute) agreed() bool { return d.difference() == "" || d.explanation() != "" }

var queryKey = regexp.MustCompile(`^\{"query":|"highlight_query":`)

// cutQuery cuts a body around its query. That is empty if there is none.
func cutQuery(body string) (before, query, after string) {
	key := queryKey.FindStringIndex(body)
	if key == nil {
		return body, "", ""
	}
	query = objectAt(body[key[1]:])
	return body[:key[1]], query, body[key[1]+len(query):]
}

// objectAt returns the JSON object that a text starts with, if any.
func objectAt(text string) string {
	var object json.RawMessage
	if !strings.HasPrefix(text, "{") || json.NewDecoder(strings.NewReader(text)).Decode(&object) != nil {
		return ""
	}
	return string(object)
}

var wrapperQuery = regexp.MustCompile(`\{"wrapper":\{"query":"([^"]*)"\}\}`)

// unwrapped replaces each wrapper query by what it holds.
func unwrapped(body string) string {
	return wrapperQuery.ReplaceAllStringFunc(body, func(wrapper string) string {
		query, _ := base64.StdEncoding.DecodeString(wrapperQuery.FindStringSubmatch(wrapper)[1]) // the generator encoded it
		return unwrapped(string(query))
	})
}

var spanField = regexp.MustCompile(`^\{"span_.*?"(title|body|english)":`)

// standIn returns a plain query that may take the place of a clause.
func standIn(clause string) string {
	if field := spanField.FindStringSubmatch(clause); field != nil {
		return named("span_term", member(field[1], `"fox"`))
	}
	return named("term", member("body", `"fox"`))
}

// TestNoFaultIsExplained spoils taut's answers in small ways, beside a second taut. No known difference may excuse that.
func TestNoFaultIsExplained(t *testing.T) {
	servers := [2]nodetest.Client{nodetest.Start(t).Client, nodetest.Start(t).Client}
	faults := map[string]string{ // each pattern finds the last place of its kind
		`^(.*),"highlight":\{"\w+":\[".*?"\]\}`: `$1`,
		`^(.*"_score":)(\d)`:                    `${1}1$2`,
		`^(.*"(doc_count|value)":)(\d)`:         `${1}1$3`,
		`^(.*"result":")`:                       `${1}1`,
	}
	for _, f := range families {
		g := &generator{Rand: rand.New(rand.NewPCG(1, 0))}
		d := dispute{servers: servers, index: f.index(g), name: "/" + f.name}
		for _, server := range servers {
			d.index.load(server, d.name)
		}
		spoiled := 0
		for range 60 {
			d.request = f.request(g)
			d = d.again(d.request.Body)
			for pattern, replacement := range faults {
				faulty := d
				faulty.ours.Body = replaced(d.ours.Body, pattern, replacement)
				if faulty.difference() == "" {
					continue
				}
				spoiled++
				if reason := faulty.explanation(); reason != "" {
					t.Errorf("%q excuses %s\n%s", reason, faulty.difference(), d.request.Body)
				}
			}
		}
		if spoiled == 0 {
			t.Errorf("no answer of %s was spoiled", f.name)
		}
	}
}
