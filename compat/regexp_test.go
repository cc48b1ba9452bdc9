package compat

import "testing"

func TestLuceneRegexp(t *testing.T) {
	for _, c := range []struct{ pattern, matches, misses string }{
		{`a.*|b`, "a\nx", "xb"},
		{`^a$`, "^a$", "a"},
		{`"a.b"+\d{2}`, "a.ba.b12", "axb12"},
		{`[^a-c#]\&@`, "d&anything", "#&"},
	} {
		re, err := CompileLuceneRegexp(c.pattern)
		if err != nil || !re.MatchString(c.matches) || re.MatchString(c.misses) {
			t.Errorf("%s became %v, %v", c.pattern, re, err)
		}
	}
	for _, pattern := range []string{`a~b`, `(a`, `"a`, `<1-5>`} {
		if _, err := CompileLuceneRegexp(pattern); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
}
