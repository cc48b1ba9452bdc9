package catalog

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	pathVariable = regexp.MustCompile(`\{\w+\}`)
	referenceRow = regexp.MustCompile("(?m)^\\| ([A-Z][A-Z ]+) \\| (`/[^|]*) \\|")
)

// servedRoutes reads the table of docs/api.md, which is written from the server's own. An answer alone
// would not show that a route is served, as a variable of another route can take its last part for a name.
func (w *walk) servedRoutes() map[route]bool {
	served := map[route]bool{}
	for _, row := range referenceRow.FindAllStringSubmatch(w.readFile("../../docs/api.md"), -1) {
		for method := range strings.FieldsSeq(row[1]) {
			for path := range strings.FieldsSeq(strings.ReplaceAll(row[2], "`", "")) {
				served[route{method, path}.filled()] = true
			}
		}
	}
	return served
}

func (r route) filled() route { return route{r.method, pathVariable.ReplaceAllString(r.path, "x")} }

func (w *walk) endpoints() {
	served := w.servedRoutes()
	for _, e := range w.client.endpoints() {
		found := finding{kind: "Endpoints", name: e.name}
		for _, r := range e.routes {
			r = r.filled()
			if served[r] {
				continue
			}
			found.answer = w.send(r.method, r.path, "")
			if !isRefusal(found.answer, r.path) {
				found.verdict, found.answer = unknown, r.method+" "+r.path+": "+found.answer
				break
			}
			found.verdict = refused
		}
		w.record(found)
		if found.verdict == supported {
			w.parameters(e)
		}
	}
}

// parameters tries each of an endpoint's, and each value of those that take one of some words.
func (w *walk) parameters(e endpoint) {
	r := e.routes[0].filled()
	// The server checks parameters first and the Accept header next, so no request here is run.
	send := func(key, value string) string {
		return w.send(r.method, r.path+"?"+url.Values{key: {value}}.Encode(), "", "Accept", "application/cbor")
	}
	for _, p := range e.parameters {
		name, values := e.name+"?"+p.key, w.client.shapeOf(p.typeName).values
		if p.typeName == "bool" {
			values = []string{"true", "false"}
		}
		value := strings.Trim(w.sample(p), `"`)
		if w.try("URL parameters", name, p.key, func(key string) string { return send(key, value) }) == supported {
			w.values(name, values, func(value string) string { return send(p.key, value) })
		}
	}
}
