package parse

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestFindStringAgreesWithDecoding(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	keys := []string{"a", "ba", ",", ":", `\"a`, "{", "é"}
	values := []string{
		`"a"`, `"x"`, `","`, `":"`, `""`, `"\"a\":\"y"`, `"{"`, `"\\"`, `"\\\"\n"`, `1`,
		`["a","b"]`, `{"a":"inner"}`, `[{"a":"inner"}]`,
	}
	found := 0
	for range 20_000 {
		var members []string
		for _, k := range rng.Perm(len(keys))[:rng.IntN(5)] {
			members = append(members, `"`+keys[k]+`"`+[]string{":", ": ", " : "}[rng.IntN(3)]+values[rng.IntN(len(values))])
		}
		object := []byte("{" + strings.Join(members, ",") + "}")
		var decoded map[string]json.RawMessage
		if err := json.Unmarshal(object, &decoded); err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{"a", ",", ":", "é"} {
			if value, ok := FindString(object, []byte(`"`+key+`"`)); ok {
				found++
				if string(value) != string(decoded[key]) {
					t.Fatalf("%s has %s under %q, and not %s", object, decoded[key], key, value)
				}
			}
		}
	}
	if found < 1000 {
		t.Errorf("only %d members were found", found)
	}
}
