package server

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/compat"
)

// route is one row of the route table.
type route struct {
	methods string // separated by spaces
	paths   string // separated by spaces; a part in braces becomes a parameter
	needs   access.Privilege
	handle  func(*Server, *exchange) error
	params  []param
	body    bodyRule

	task           string // its action in _tasks, if it is listed there
	endsWithClient bool   // cancelled if the client hangs up
	laidOut        bool   // answers with a table, whose formats its handler knows
	tabular        bool   // answers in text unless asked for JSON

	accepted map[string]param // params, the variables of its paths, and those that every route takes
	calls    *atomic.Int64
	latency  *meter.Histogram
}

// router is a tree of path parts.
type router struct {
	literals  map[string]*router
	variable  *router
	endpoints map[string]endpoint // by method
	missing   string              // the feature that taut lacks, if this path and those below it belong to one
	routes    []*route            // all of them, at the root
}

type endpoint struct {
	*route
	variables []string
}

func newRouter(table []route) *router {
	root := new(router)
	for _, r := range table {
		r.accepted, r.calls, root.routes = map[string]param{}, new(atomic.Int64), append(root.routes, &r)
		r.latency = new(meter.Histogram)
		for _, p := range slices.Concat(commonParams, r.params) {
			r.accepted[p.name] = p
		}
		for path := range strings.FieldsSeq(r.paths) {
			root.add(path, &r)
		}
	}
	for _, m := range missingEndpoints {
		for path := range strings.FieldsSeq(m.paths) {
			n, _ := root.grow(path)
			n.missing = m.feature
		}
	}
	return root
}

// grow returns the node of a path, which it makes if need be, and the names of the path's variables.
func (n *router) grow(path string) (leaf *router, variables []string) {
	for part := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		if name, ok := strings.CutPrefix(part, "{"); ok {
			n.variable = cmp.Or(n.variable, new(router))
			n, variables = n.variable, append(variables, strings.TrimSuffix(name, "}"))
			continue
		}
		if n.literals == nil {
			n.literals = map[string]*router{}
		}
		n.literals[part] = cmp.Or(n.literals[part], new(router))
		n = n.literals[part]
	}
	return n, variables
}

func (n *router) add(path string, r *route) {
	e := endpoint{route: r}
	n, e.variables = n.grow(path)
	// As in Elasticsearch, the query may give what any of the route's paths can: /_search?index=books.
	for _, name := range e.variables {
		if _, declared := r.accepted[name]; !declared {
			r.accepted[name] = param{name: name}
		}
	}
	if n.endpoints == nil {
		n.endpoints = map[string]endpoint{}
	}
	for method := range strings.FieldsSeq(r.methods) {
		if n.endpoints[method].route != nil {
			panic("BUG: two routes for " + method + " " + path)
		}
		n.endpoints[method] = e
	}
}

// find walks a path that is still escaped, so that "a%2F..%2Fb" stays one part.
// A literal part wins over a variable, whose values are appended to values.
func (n *router) find(path []byte, values [][]byte) (*router, [][]byte) {
	if len(path) == 0 && (n.endpoints != nil || n.missing != "") {
		return n, values
	}
	part, rest, _ := bytes.Cut(path, []byte("/"))
	if next := n.literals[string(part)]; next != nil {
		if found, values := next.find(rest, values); found != nil {
			return found, values
		}
	}
	if n.variable != nil && len(part) > 0 {
		if found, values := n.variable.find(rest, append(values, part)); found != nil {
			return found, values
		}
	}
	if n.missing != "" {
		return &router{missing: n.missing}, nil
	}
	return nil, nil
}

// endpointsOf returns the node of the request's path, or nil, and the values of its variables.
func (n *router) endpointsOf(x *exchange, values [][]byte) (*router, [][]byte) {
	return n.find(bytes.TrimLeft(x.http.URI().PathOriginal(), "/"), values)
}

func (n *router) allowedMethods() string {
	return strings.Join(slices.Sorted(maps.Keys(n.endpoints)), ",")
}

// answerOptions lists the methods of a path. It needs no credentials, as load balancers check health with it.
func (n *router) answerOptions(x *exchange) {
	x.mediaType = compat.MediaText
	if found, _ := n.endpointsOf(x, nil); found != nil && found.endpoints != nil {
		x.http.Response.Header.Set("Allow", found.allowedMethods())
	}
}

// match returns the request's route, and records the parameters in its path.
func (n *router) match(x *exchange) (*route, error) {
	method, uri := x.http.Method(), x.http.Request.Header.RequestURI()
	found, values := n.endpointsOf(x, make([][]byte, 0, 4))
	if found == nil {
		return nil, compat.IllegalArgument("no handler found for uri [%s] and method [%s]", uri, method)
	}
	e, ok := found.endpoints[string(method)]
	if !ok && found.missing != "" {
		return nil, compat.Unsupported("The endpoint [%s %s], for %s,", method, x.http.URI().PathOriginal(), found.missing)
	}
	if !ok && found == n.variable && values[0][0] == '_' { // an unknown endpoint, not an index
		return nil, compat.IllegalArgument("no handler found for uri [%s] and method [%s]", uri, method)
	} else if !ok {
		allowed := found.allowedMethods()
		x.http.Response.Header.Set("Allow", allowed)
		return nil, compat.Errorf(http.StatusMethodNotAllowed, "illegal_argument_exception",
			"Incorrect HTTP method for uri [%s] and method [%s], allowed: [%s]", uri, method, allowed)
	}
	for i, name := range e.variables {
		value, err := url.PathUnescape(string(values[i]))
		if err != nil || !utf8.ValidString(value) {
			return nil, compat.IllegalArgument("[%s] in the path is not percent-encoded UTF-8", values[i])
		}
		x.params[name] = value
	}
	x.pathVariables = e.variables
	return e.route, nil
}
