package compat

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
)

// The expected shards are what OpenSearch 3.5's _search_shards answered.
func TestShardOf(t *testing.T) {
	keys := []string{"1", "hello", "user-42", "été", "😀x", "k3", "k4"}
	for shards, want := range map[int][]int{2: {0, 0, 0, 0, 0, 1, 0}, 5: {4, 4, 1, 3, 4, 4, 3}, 7: {0, 5, 2, 0, 6, 3, 5}} {
		for i, key := range keys {
			if got := ShardOf([]byte(key), shards, DefaultRoutingShards(shards)); got != want[i] {
				t.Errorf("%q of %d shards: got %d, want %d", key, shards, got, want[i])
			}
		}
	}
}

func TestMatchAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func(alphabet string) (s string) {
		for range rng.IntN(7) {
			s += string(alphabet[rng.IntN(len(alphabet))])
		}
		return s
	}
	for range 5000 {
		pattern, text := word("ab*"), word("ab")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(text)
		if Match(pattern, text) != want {
			t.Fatalf("Match(%q, %q) should be %v", pattern, text, want)
		}
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "-1": -time.Millisecond, "90S": 90 * time.Second, "2d": 48 * time.Hour, "5micros": 5000,
	} {
		if got, err := ParseDuration("t", text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"0": 0, "1.5kb": 1536, "2M": 2 << 20, "7 b": 7} {
		if got, err := ParseBytes("b", text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "1.5s", "-2s", "s", "nan", "9999999pb"} {
		_, timeErr := ParseDuration("t", text)
		if _, sizeErr := ParseBytes("b", text); timeErr == nil || sizeErr == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	if got := FormatBytes(0) + FormatBytes(1024) + FormatBytes(2047) + FormatDuration(90*time.Second); got != "0b1kb1.9kb1.5m" {
		t.Error(got)
	}
}

func TestFilterPath(t *testing.T) {
	const response = `{"took":1,"a.b":2,"none":[],"hits":{"total":3,"hits":[{"_id":"1","_source":{"x":9007199254740993}},{"_id":"2"}]}}`
	for filter, want := range map[string]string{
		"took":                   `{"took":1}`,
		"nothing":                `{}`,
		`a\.b,none`:              `{"a.b":2,"none":[]}`,
		"hits.hits._source":      `{"hits":{"hits":[{"_source":{"x":9007199254740993}}]}}`,
		"**._id,to*":             `{"took":1,"hits":{"hits":[{"_id":"1"},{"_id":"2"}]}}`,
		"**.**.hits.**.x":        `{"hits":{"hits":[{"_source":{"x":9007199254740993}}]}}`,
		"*.total":                `{"hits":{"total":3}}`,
		"-hits,-a*":              `{"took":1,"none":[]}`,
		"hits.**,-hits.hits._s*": `{"hits":{"total":3,"hits":[{"_id":"1"},{"_id":"2"}]}}`,
	} {
		if got, err := FilterPath(nil, []byte(response), filter); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", filter, got, err)
		}
	}
}

func FuzzReshapingKeepsJSON(f *testing.F) {
	f.Add(`{"a":[1,{"b":"x\"}"},[ ]],"c":{}}`, "a.b,-**.c")
	f.Fuzz(func(t *testing.T, text, filter string) {
		var want, got bytes.Buffer
		if json.Compact(&want, []byte(text)) != nil {
			return
		}
		if err := json.Compact(&got, AppendPretty(nil, []byte(text))); err != nil || got.String() != want.String() {
			t.Fatalf("pretty gave %s, %v", &got, err)
		}
		if filtered, err := FilterPath(nil, []byte(text), filter); err == nil && !json.Valid(filtered) {
			t.Fatalf("filter gave %s", filtered)
		}
	})
}
