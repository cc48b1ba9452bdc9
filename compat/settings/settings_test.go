package settings

import (
	"strings"
	"testing"
	"time"
)

func TestSpellingsFlattenAlike(t *testing.T) {
	const want = `{"a":{"b":"1","c":["x","true"]},"d":null}`
	fromJSON, jsonErr := FromJSON([]byte(`{"a.b": 1, "a": {"c": ["x", true]}, "d": null}`))
	fromYAML, yamlErr := FromYAML([]byte("\xEF\xBB\xBF# note\r\na:\r\n  b: 1\r\n\r\na.c: [x, true]\r\nd:\r\n"))
	if a, b := string(fromJSON.AppendJSON(nil, false)), string(fromYAML.AppendJSON(nil, false)); a != want || b != want {
		t.Errorf("got %s (%v) and %s (%v)", a, jsonErr, b, yamlErr)
	}
	if _, err := FromJSON([]byte(`{"a.b": 1, "a": {"b": 2}}`)); err == nil {
		t.Error("a repeated name was accepted")
	}
}

func TestNumberedKeysMakeAList(t *testing.T) {
	for given, want := range map[string]string{
		`{"f":{"1":"b","0":"a"}}`:     `{"f":["a","b"]}`,
		`{"f.0":"a","f.2":"c"}`:       `{"f":["a"],"f.2":"c"}`,
		`{"f":"x","f.0":"a"}`:         `{"f":"x","f.0":"a"}`,
		`{"f.0":null,"g.0.type":"a"}`: `{"f.0":null,"g.0.type":"a"}`,
	} {
		fromJSON, _ := FromJSON([]byte(given))
		fromYAML, _ := FromYAML([]byte(given))
		if a, b := string(fromJSON.AppendJSON(nil, true)), string(fromYAML.AppendJSON(nil, true)); a != want || b != want {
			t.Errorf("%s gave %s and %s", given, a, b)
		}
	}
	var stored Values
	if err := stored.UnmarshalJSON([]byte(`{"f.0":"a"}`)); err != nil || stored["f.0"].Text != "a" {
		t.Errorf("stored settings became %v, %v", stored, err)
	}
}

func TestUpdates(t *testing.T) {
	current := Values{NumberOfShards.Name: Text("2"), RefreshInterval.Name: Text("5s")}
	for change, want := range map[string]string{
		`{"index.refresh_interval": null}`:  "",
		`{"index.refresh*": null}`:          "",
		`{"index.*": null}`:                 "non dynamic",
		`{"index.number_of_shards": 2}`:     "non dynamic",
		`{"index.number_of_replicas": -1}`:  "must be >= 0",
		`{"index.refresh_interval": "5"}`:   "unit is missing",
		`{"index.refresh_intervall": "5s"}`: "unknown setting [index.refresh_intervall]",
	} {
		changes, _ := FromJSON([]byte(change))
		err := Index.ValidateUpdate(current, changes)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", change, err, want)
		}
		if got := RefreshInterval.Get(current.Merge(changes)); err == nil && got != time.Second {
			t.Errorf("%s left the interval at %v", change, got)
		}
	}
}

func FuzzJSONRoundTrips(f *testing.F) {
	f.Add(`{"a":1,"a.b":{"c":[],"d":null},"a-b":"x"}`)
	f.Fuzz(func(t *testing.T, text string) {
		values, err := FromJSON([]byte(text))
		if err != nil {
			return
		}
		for _, flat := range []bool{true, false} {
			if again, err := FromJSON(values.AppendJSON(nil, flat)); err != nil || !again.Equal(values) {
				t.Fatalf("%v became %v, %v", values, again, err)
			}
		}
	})
}
