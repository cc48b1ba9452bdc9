package main

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2"
)

// session is one case's memory: the last response, under "body", and what "set" has stashed.
type session struct {
	client *client
	api    api
	stash  object
}

func (s *session) run(steps []value) error {
	for _, step := range steps {
		for _, m := range members(step) {
			if err := s.step(m.key, m.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) step(kind string, argument value) error {
	pairs, paired := argument.(object)
	switch {
	case kind == "skip" || kind == "requires":
		return nil
	case kind == "do":
		return s.do(pairs)
	case argument == nil:
		pairs = object{{"", nil}}
	case !paired:
		pairs = object{{toText(argument), nil}}
	}
	for _, pair := range pairs {
		if kind == "set" {
			s.stash.set(toText(pair.value), s.lookup(pair.key))
		} else if err := s.assert(kind, pair.key, s.expand(pair.value)); err != nil {
			return err
		}
	}
	return nil
}

var (
	// callOptions stand beside the endpoint's name in a "do".
	callOptions = []string{"catch", "headers", "warnings", "warnings_regex", "allowed_warnings", "allowed_warnings_regex", "node_selector"}

	namedStatuses = map[string]int{
		"bad_request": 400, "unauthorized": 401, "forbidden": 403, "missing": 404, "request_timeout": 408, "conflict": 409,
		"unavailable": 503,
	}
)

func (s *session) do(step object) error {
	i := slices.IndexFunc(step, func(m member) bool { return !slices.Contains(callOptions, m.key) })
	if i < 0 || s.api[step[i].key] == nil {
		return fmt.Errorf("the API has no endpoint for %.200s", toJSON(step))
	}
	catch, _ := step.get("catch").(string)
	if catch == "param" { // about a client's own checks
		return nil
	}
	given := members(s.expand(step[i].value))
	arguments := slices.DeleteFunc(slices.Clone(given), func(m member) bool {
		return m.key == "body" || m.key == "ignore" || m.value == nil
	})
	if strings.HasPrefix(catch, "/") && arguments.index("error_trace") < 0 {
		arguments.set("error_trace", true)
	}
	r, err := s.api[step[i].key].request(arguments, given.get("body"))
	if err != nil {
		return err
	}
	r.headers = members(s.expand(step.get("headers")))
	status, reply, err := s.client.send(r)
	s.stash.set("body", reply)
	if r.method == http.MethodHead {
		s.stash.set("body", status == http.StatusOK)
	}
	excused := slices.Contains(strings.Split(toText(given.get("ignore")), ","), strconv.Itoa(status)) ||
		r.method == http.MethodHead && status == http.StatusNotFound
	if err != nil || catch == "" && (status < 400 || excused) || catches(catch, status, reply) {
		return err
	}
	return fmt.Errorf("%s %s, with catch %q, gave %d %.500s", r.method, r.target, catch, status, toText(reply))
}

func catches(catch string, status int, reply value) bool {
	switch wanted, named := namedStatuses[catch]; {
	case catch == "" || status < 400:
		return false
	case named:
		return status == wanted
	case catch == "request":
		return !slices.Contains(slices.Collect(maps.Values(namedStatuses)), status)
	}
	if body, ok := reply.(object); ok {
		reply = body.get("error")
	}
	return finds(catch, regexp2.None, toJava(reply))
}

// finds looks for a pattern that stands between slashes. One that cannot be read finds nothing.
func finds(slashed string, options regexp2.RegexOptions, text string) bool {
	pattern, err := regexp2.Compile(strings.TrimSuffix(strings.TrimPrefix(slashed, "/"), "/"), options)
	if err != nil {
		return false
	}
	found, _ := pattern.MatchString(text) // only a timeout fails it, and there is none
	return found
}

var (
	embeddedSyntax = regexp.MustCompile(`\$\{\w+\}`)
	pathPartSyntax = regexp.MustCompile(`(?:\\\.|[^.])+`)
)

// expand puts stashed values in place of "$name", "$name.path" and "${name}".
func (s *session) expand(v value) value {
	switch v := v.(type) {
	case object:
		expanded := object{}
		for _, m := range v {
			expanded.set(toText(s.expand(m.key)), s.expand(m.value))
		}
		return expanded
	case []value:
		expanded := make([]value, len(v))
		for i, element := range v {
			expanded[i] = s.expand(element)
		}
		return expanded
	case string:
		if name, _, _ := strings.Cut(v, "."); strings.HasPrefix(v, "$") && s.stash.index(name[1:]) >= 0 {
			return s.descend(s.stash, v[1:])
		}
		return embeddedSyntax.ReplaceAllStringFunc(v, func(reference string) string {
			if i := s.stash.index(strings.Trim(reference, "${}")); i >= 0 {
				return toText(s.stash[i].value)
			}
			return reference
		})
	}
	return v
}

// lookup follows a path into the last response.
func (s *session) lookup(path string) value {
	if path == "$body" || strings.HasPrefix(path, "$body.") {
		return s.descend(s.stash, path[1:])
	}
	return s.descend(s.stash.get("body"), path)
}

func (s *session) descend(v value, path string) value {
	for _, part := range pathPartSyntax.FindAllString(path, -1) {
		key := toText(s.expand(strings.ReplaceAll(part, `\`, "")))
		position, err := strconv.Atoi(key)
		switch list, o := elements(v), members(v); {
		case err == nil && position >= 0 && position < len(list):
			v = list[position]
		case key == "_arbitrary_key_" && len(o) > 0:
			v = o[0].key
		default:
			v = o.get(key)
		}
	}
	return v
}
