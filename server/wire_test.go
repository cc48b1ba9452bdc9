package server_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/server/nodetest"
)

var rewriteWireKeys = flag.Bool("rewrite-keys", false, "write testdata/wire-keys.txt from the code")

// Nodes of different releases find each other's fields by name, so a name that was released must stay.
// To rename such a field in Go, give it its old name in a tag.
func TestWireKeysStay(t *testing.T) {
	const path = "testdata/wire-keys.txt"
	keys := wireKeys(nil, "search.ShardResult", reflect.TypeFor[phases.ShardResult](), nil)
	for name, messages := range nodetest.Start(t).Cluster.Transport.Actions() {
		keys = append(keys, name)
		keys = wireKeys(keys, name+" request", messages.Request, nil)
		keys = wireKeys(keys, name+" response", messages.Response, nil)
	}
	slices.Sort(keys)
	if *rewriteWireKeys {
		if err := os.WriteFile(path, []byte(strings.Join(keys, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	listed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	known := strings.Split(strings.TrimSpace(string(listed)), "\n")
	for _, key := range known {
		if _, found := slices.BinarySearch(keys, key); !found {
			t.Errorf("%s is gone from the wire", key)
		}
	}
	if len(keys) > len(known) {
		t.Error("there are new keys on the wire: run go test ./server -run TestWireKeysStay -rewrite-keys")
	}
}

// wireKeys appends the path of each field in a message. It does not enter a type that it is within.
func wireKeys(keys []string, path string, message reflect.Type, within []reflect.Type) []string {
	if slices.Contains(within, message) || reflect.PointerTo(message).Implements(reflect.TypeFor[json.Marshaler]()) {
		return keys
	}
	switch message.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return wireKeys(keys, path, message.Elem(), within)
	case reflect.Struct:
		within = append(slices.Clip(within), message)
		for field := range message.Fields() {
			name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("json"), field.Tag.Get("codec")), ",")
			if field.Anonymous && name == "" {
				keys = wireKeys(keys, path, field.Type, within)
			} else if field.IsExported() && name != "-" {
				key := path + "." + cmp.Or(name, field.Name)
				keys = wireKeys(append(keys, key), key, field.Type, within)
			}
		}
	}
	return keys
}
