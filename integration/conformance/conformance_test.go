package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// Each case in testdata says in its title whether it must pass.
func TestRunnerTellsPassesFromFailures(t *testing.T) {
	s, err := openSuite("testdata/test", "", "")
	if err != nil {
		t.Fatal(err)
	}
	results := s.run("http://" + nodetest.Start(t, serverSettings...).Address)
	for _, r := range results {
		if mustFail := strings.Contains(r.name, ": fails"); mustFail != (r.failure != nil) {
			t.Errorf("%s: %v", r.name, r.failure)
		}
	}
	var out strings.Builder
	if err := report(&out, results, false, ""); err == nil || !strings.HasSuffix(out.String(), "3 passed, 9 failed\n") {
		t.Errorf("reported %q and %v", out.String(), err)
	}
}

func TestListSelectsCases(t *testing.T) {
	list := filepath.Join(t.TempDir(), "cases.tsv")
	if err := os.WriteFile(list, []byte("area\tcase\r\nx\ta.yml: one: two\r\n\r\ny\tb.yml: three\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := openSuite("testdata/test", list, "testdata/api/short.json")
	if err != nil {
		t.Fatal(err)
	}
	s.keep([]string{"x"})
	if len(s.cases) != 1 || s.cases[0] != (testCase{"x", "a.yml: one: two"}) {
		t.Errorf("kept %v", s.cases)
	}
}
