package shapes

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/elastic/go-elasticsearch/v8/typedapi"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/server/nodetest"
)

const vendorJSON = "application/vnd.elasticsearch+json;compatible-with=8"

// responseType returns what the typed client decodes for an endpoint such as Indices.Create.
func responseType(endpoint string) reflect.Type {
	t := reflect.TypeFor[typedapi.API]()
	for name := range strings.SplitSeq(endpoint, ".") {
		field, found := t.FieldByName(name)
		if !found {
			panic("the client has no " + endpoint)
		}
		t = field.Type
	}
	do, _ := t.Out(0).MethodByName("Do")
	return do.Type.Out(0)
}

// missing visits the fields that a decoded value requires, and its JSON lacks. The
// Go and Java clients come from one specification, and Java's throws on these.
func missing(decoded reflect.Value, given any, path string, visit func(path string)) {
	object, isObject := given.(map[string]any)
	switch decoded.Kind() {
	case reflect.Pointer, reflect.Interface:
		missing(decoded.Elem(), given, path, visit)
	case reflect.Slice:
		array, _ := given.([]any)
		for i := range min(len(array), decoded.Len()) {
			missing(decoded.Index(i), array[i], path, visit)
		}
	case reflect.Map:
		for key, value := range decoded.Seq2() {
			for name, member := range object {
				if _, typed, _ := strings.Cut(name, "#"); key.Kind() == reflect.String && (name == key.String() || typed == key.String()) {
					missing(value, member, path+".*", visit)
				}
			}
		}
	case reflect.Struct:
		for i := 0; isObject && i < decoded.NumField(); i++ {
			name, optional := strings.CutSuffix(decoded.Type().Field(i).Tag.Get("json"), ",omitempty")
			if member, present := object[name]; present {
				missing(decoded.Field(i), member, path+"."+name, visit)
			} else if !optional && name != "" && name != "-" {
				visit(path + "." + name)
			}
		}
	}
}

func lines(t *testing.T, file string) (kept []string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}

func TestResponsesDecodeInTheTypedClient(t *testing.T) {
	n := nodetest.Start(t, "path.repo="+t.TempDir(), "node.attr.zone=a")
	secured := nodetest.Start(t, nodetest.Secured...)
	saved, omitted := map[string]string{}, lines(t, "testdata/omitted.txt")
	// These need a failed step or a dangling index, and only acknowledge.
	called := []string{"POST /a/_ilm/retry", "POST /_dangling/uuid", "DELETE /_dangling/uuid"}
	for _, line := range lines(t, "testdata/endpoints.txt") {
		parts := append(strings.SplitN(os.Expand(line, func(name string) string { return saved[name] }), " ", 4), "")
		endpoint, body := parts[0], strings.ReplaceAll(parts[3], `\n`, "\n")
		to := n
		if strings.HasPrefix(parts[2], "/_security") {
			to = secured
		}
		reply := to.Do(parts[1], parts[2], body, "Accept", vendorJSON, "Content-Type", vendorJSON)
		called = append(called, parts[1]+" "+strings.Split(parts[2], "?")[0])
		if reply.Status >= 300 {
			t.Error(reply)
			continue
		}
		for _, name := range []string{"id", "task", "_scroll_id", "uid", "cursor"} {
			saved[name] = cmp.Or(reply.Get(name), saved[name])
		}
		if endpoint == "-" {
			continue
		}
		var given any
		decoded := reflect.New(responseType(endpoint))
		if empty := decoded.Elem(); empty.Kind() == reflect.Map {
			empty.Set(reflect.MakeMap(empty.Type()))
		} else if empty.Type() == reflect.TypeFor[[]byte]() {
			decoded = reflect.ValueOf(new(struct{})) // The client hands on the bytes, which must be an object.
		}
		if err := errors.Join(json.Unmarshal([]byte(reply.Body), decoded.Interface()),
			json.Unmarshal([]byte(reply.Body), &given)); err != nil {
			t.Errorf("%s: %v: %.600s", endpoint, err, reply.Body)
			continue
		}
		lacking := map[string]bool{}
		missing(decoded, given, "", func(path string) {
			if !compat.MatchAny(omitted, endpoint+path) {
				lacking[path] = true
			}
		})
		if len(lacking) > 0 {
			t.Errorf("%s lacks %v", endpoint, slices.Sorted(maps.Keys(lacking)))
		}
	}
	checkCoverage(t, called)
}

// checkCoverage wants a call for each row of the reference's table of endpoints.
func checkCoverage(t *testing.T, called []string) {
	row, variable := regexp.MustCompile("^\\| ([A-Z][A-Z, ]+) \\| (`/[^|]*) \\|"), regexp.MustCompile(`\{\w+\}`)
	rows := 0
	for _, line := range lines(t, "../../docs/api.md") {
		if cells := row.FindStringSubmatch(line); cells != nil {
			rows++
			methods, paths := strings.Fields(cells[1]), strings.Fields(strings.ReplaceAll(cells[2], "`", ""))
			pattern := "^(" + strings.Join(methods, "|") + ") (" + variable.ReplaceAllString(strings.Join(paths, "|"), "[^/]+") + ")$"
			if !slices.ContainsFunc(called, regexp.MustCompile(pattern).MatchString) {
				t.Errorf("endpoints.txt never calls %s %s", methods[0], paths[0])
			}
		}
	}
	if rows == 0 {
		t.Error("found no endpoints in the reference")
	}
}
