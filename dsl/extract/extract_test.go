package extract

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
)

func TestEveryPatternCompiles(t *testing.T) {
	for _, ecs := range []bool{false, true} {
		for name := range Patterns(ecs) {
			if _, err := NewGrok("%{"+name+"}", nil, ecs); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func FuzzGrok(f *testing.F) {
	f.Add("%{IP:a} %{NUMBER:b:int} (?<c>%{OWN})", "%{WORD}", "10.0.0.1 7 x")
	f.Add("%{OWN}", "%{OWN}", "")
	f.Fuzz(func(t *testing.T, pattern, own, text string) {
		if g, err := NewGrok(pattern, map[string]string{"OWN": own}, true); err == nil {
			if fields, found, _ := g.Match(nil, text); !found && len(fields) > 0 {
				t.Errorf("fields %v without a match", fields)
			}
		}
	})
}

func FuzzDissect(f *testing.F) {
	f.Add("[%{a->} %{+a/2}] %{*k}=%{&k} %{?skip}", "[x  y] c=d e")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if d, err := NewDissect(pattern, " "); err == nil {
			if fields, _ := d.Match(nil, text); len(fields) > len(pattern) {
				t.Errorf("more fields than keys: %v", fields)
			}
		}
	})
}

func TestGrokSyntax(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{`%{WORD:level} {%{DATA:context}}`, "INFO {queue=mail}", "level=INFO context=queue=mail"},
		{`%{WORD:level} {"`, `WARN {"retry":2}`, "level=WARN"},
		{`(?<quote>["'])%{DATA:text}\k<quote>`, `"it's"`, `quote=" text=it's`},
		{`(?'a.b'[[:upper:]]+)`, "xYZ", "a.b=YZ"},
		{`\(?<%{WORD:tag}>`, "(<b>", "tag=b"},
		{`(?<a>\p{alpha}+)\p{^Alpha}`, "café4", "a=café"},
		{`(?<a>\i\Q)\K.`, "iQ.", "a=iQ"},
		{`(?<x>a(?i)b|c)`, "C aC", "x=aC"},
		{`(?<x>(a(?i)b)c|d)()(?<=)`, "aBC D aBc", "x=aBc"},
		{"(?x) # it's :) [ (?<z>q) %{WORD:w}\n (?<x>a +) [#] \\  \\# (?<y> b) # (", "aa# #b", "x=aa y=b"},
		{`(?<x>(?x: a b ) #)`, "ab #", "x=ab #"},
		{`%{SYSLOGTIMESTAMP:at}`, "Mär  9 10:11:12", "at=Mär  9 10:11:12"},
		{`%{URI}`, "https://shop.example:8443/", "port=8443"},
		{`%{SYSLOG5424PRI}`, "<13>", "syslog5424_pri=13"},
		{`%{CISCOFW304001}`, "10.0.0.1 Accessed URL 10.0.0.2:/a", "src_ip=10.0.0.1 dst_ip=10.0.0.2 dst_url=/a"},
	} {
		g, err := NewGrok(c.pattern, nil, false)
		if err != nil {
			t.Fatal(err)
		}
		fields, _, err := g.Match(nil, c.text)
		var got []string
		for _, f := range fields {
			got = append(got, f.Name+"="+f.Value.Text())
		}
		if strings.Join(got, " ") != c.want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", c.pattern, got, err, c.want)
		}
	}
}

// The answers are OpenSearch's. Each pattern repeats a group that can match nothing.
func TestGrokRepeatsEmptyGroupsLikeJoni(t *testing.T) {
	recorded, err := os.ReadFile("testdata/empty_rounds.ndjson")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(recorded) {
		var want struct {
			Pattern, Text string
			Fields        map[string]string
		}
		if err := json.Unmarshal(line, &want); err != nil {
			t.Fatal(err)
		}
		g, err := NewGrok(want.Pattern, nil, false)
		if err != nil {
			t.Fatal(err)
		}
		fields, _, err := g.Match(nil, want.Text)
		got := map[string]string{}
		for _, f := range fields {
			got[f.Name] = f.Value.Text()
		}
		if err != nil || !maps.Equal(got, want.Fields) {
			t.Errorf("got %q and %v for %s", got, err, line)
		}
	}
}
