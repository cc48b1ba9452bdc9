package state

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMapAgreesWithAPlainOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var m, earlier Map[int]
	plain, plainEarlier := map[string]int{}, map[string]int{}
	valuesWhere := func(of map[string]int, keep func(key string) bool) (values []int) {
		for _, key := range slices.Sorted(maps.Keys(of)) {
			if keep(key) {
				values = append(values, of[key])
			}
		}
		return values
	}
	for step := 1; step <= 6000; step++ {
		key := fmt.Sprint(rng.IntN(400))
		if shrinking := step/1500%2 == 1; shrinking || rng.IntN(5) == 0 {
			m = m.without(key)
			delete(plain, key)
		} else {
			m = m.with(key, step)
			plain[key] = step
		}
		prefix := key[:rng.IntN(len(key)+1)]
		changed := func(key string) bool { return plain[key] != plainEarlier[key] }
		prefixed := func(key string) bool { return strings.HasPrefix(key, prefix) }
		switch {
		case m.Len() != len(plain) || m.Get(prefix) != plain[prefix]:
			t.Fatalf("step %d: the length, or the value of %q", step, prefix)
		case !slices.Equal(slices.Collect(m.WithPrefix(prefix)), valuesWhere(plain, prefixed)):
			t.Fatalf("step %d: the keys that start with %q", step, prefix)
		case !slices.Equal(slices.Collect(m.NotIn(earlier)), valuesWhere(plain, changed)),
			!slices.Equal(slices.Collect(earlier.NotIn(m)), valuesWhere(plainEarlier, changed)):
			t.Fatalf("step %d: the difference from an earlier map", step)
		}
		if rng.IntN(10) == 0 {
			earlier, plainEarlier = m, maps.Clone(plain)
		}
	}
}
