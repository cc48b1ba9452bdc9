package functions

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "write the tables of docs/esql-functions.md from the code")

// The server's tests run the examples.
func TestReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../docs/esql-functions.md", "-rewrite -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, _ := strings.Cut(string(page), marker)
	var want strings.Builder
	for _, section := range Sections {
		fmt.Fprintf(&want, "\n## %s\n\n| Name | Arguments | What it does | Example | Result |\n|---|---|---|---|---|\n", section.Title)
		for _, d := range section.Definitions {
			names := strings.ToUpper(strings.Join(append([]string{d.Name}, d.Aliases...), "`, `"))
			names = strings.Replace(names, "NEG", "-x", 1)
			fmt.Fprintf(&want, "| `%s` | %s | %s | `%s` | `%s` |\n", names, describe(d), d.Doc, d.Example, d.Result)
		}
	}
	if *rewrite {
		err = os.WriteFile(path, []byte(prose+marker+want.String()), 0o600)
	} else if tables != want.String() {
		t.Error("docs/esql-functions.md is out of date: run go test ./dsl/functions -run TestReference -rewrite")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func describe(d *Definition) string {
	var parts []string
	for _, p := range d.Parameters {
		name, types := "`"+p.Name+"`", p.Types.Label
		if p.Repeated {
			name += "…"
		}
		if p.Optional {
			name = "[" + name + "]"
		}
		if p.Constant {
			types = "constant " + types
		}
		parts = append(parts, name+": "+types)
	}
	if d.Options {
		parts = append(parts, "[`options`]: map")
	}
	return strings.Join(parts, "; ")
}
