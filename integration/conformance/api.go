package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// api has each endpoint under the name that tests call it by.
type api map[string]*endpoint

type endpoint struct {
	paths  []path
	params []string
}

type path struct {
	template string
	methods  []string
}

var variableSyntax = regexp.MustCompile(`\{\w+\}`)

// readAPI reads Elasticsearch's folder of one file for each endpoint, or one file
// of the form {NAME: {"paths": {PATH: [METHOD]}, "params": [NAME]}}.
func readAPI(location string) (api, error) {
	files, _ := filepath.Glob(filepath.Join(location, "*.json")) // none if it is a file
	if location == "" || files == nil {
		files = []string{location}
	}
	all := api{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		spec, err := fromJSON(jx.DecodeBytes(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, m := range members(spec) {
			all[m.key] = endpointOf(members(m.value))
		}
	}
	return all, nil
}

func endpointOf(spec object) *endpoint {
	words := func(list value) []string { return strings.Split(toText(list), ",") }
	e := &endpoint{params: words(elements(spec.get("params")))}
	for _, param := range members(spec.get("params")) {
		e.params = append(e.params, param.key)
	}
	for _, p := range members(spec.get("paths")) {
		e.paths = append(e.paths, path{p.key, words(p.value)})
	}
	for _, p := range elements(members(spec.get("url")).get("paths")) {
		e.paths = append(e.paths, path{toText(members(p).get("path")), words(members(p).get("methods"))})
	}
	return e
}

func (p path) has(name string) bool { return strings.Contains(p.template, "{"+name+"}") }

// choose returns the path that takes the most of the arguments, and needs no others.
func (e *endpoint) choose(arguments object) (best *path) {
	missing := func(variable string) bool {
		v := arguments.get(strings.Trim(variable, "{}"))
		return v == nil || toText(v) == ""
	}
	most := -1
	for _, p := range e.paths {
		if variables := variableSyntax.FindAllString(p.template, -1); len(variables) > most && !slices.ContainsFunc(variables, missing) {
			best, most = &p, len(variables)
		}
	}
	return best
}

var inPath = strings.NewReplacer("+", "%20", "%2C", ",", "%2A", "*")

// request builds the call with those arguments and that body, which may be nil.
func (e *endpoint) request(arguments object, body value) (r request, err error) {
	p := e.choose(arguments)
	if p == nil {
		return r, fmt.Errorf("no path fits the arguments %s", toJSON(arguments))
	}
	r.method, r.target = p.methods[0], p.template
	query := url.Values{}
	for _, a := range arguments {
		switch belongsInPath := slices.ContainsFunc(e.paths, func(other path) bool { return other.has(a.key) }); {
		case p.has(a.key):
			r.target = strings.ReplaceAll(r.target, "{"+a.key+"}", inPath.Replace(url.QueryEscape(toText(a.value))))
		case !belongsInPath || slices.Contains(e.params, a.key):
			query.Set(a.key, toText(a.value))
		}
	}
	if len(query) > 0 {
		r.target += "?" + query.Encode()
	}
	if body == nil {
		return r, nil
	}
	if i := slices.IndexFunc(p.methods, func(method string) bool { return method != http.MethodGet }); i >= 0 {
		r.method = p.methods[i]
	}
	lines, isList := body.([]value)
	r.body = new("")
	if !isList {
		*r.body = toText(body)
	}
	for _, line := range lines {
		*r.body += strings.TrimSpace(toText(line)) + "\n"
	}
	return r, nil
}
