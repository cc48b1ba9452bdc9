package catalog

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

var rewrite = flag.Bool("rewrite", false, "write the table of refusals in docs/compatibility.md")

// kinds are the rows of the table.
var kinds = []string{
	"Endpoints", "URL parameters", "Queries", "Aggregations", "Field types", "Analyzers", "Normalizers", "Tokenizers", "Token filters",
	"Character filters", "Processors", "Options", "Values",
}

func (w *walk) checkPage() {
	const path, start, end = "../../docs/compatibility.md", "-rewrite -->\n", "<!-- end -->"
	before, rest, _ := strings.Cut(w.readFile(path), start)
	written, after, _ := strings.Cut(rest, end)
	table := "\n| Kind | Supported | Refused | Which are refused |\n|---|---|---|---|\n"
	for _, kind := range kinds {
		names := map[verdict][]string{}
		for _, f := range w.findings {
			if f.kind == kind {
				names[f.verdict] = append(names[f.verdict], f.name)
			}
		}
		w.Logf("%s: %d supported, %d refused, %d excused", kind, len(names[supported]), len(names[refused]), len(names[unknown]))
		table += fmt.Sprintf("| %s | %d | %d | %s |\n", kind, len(names[supported]), len(names[refused]),
			abridge(names[refused], names[supported]))
	}
	table += "\n"
	if *rewrite {
		if err := os.WriteFile(path, []byte(before+start+table+end+after), 0o600); err != nil {
			w.Fatal(err)
		}
	} else if written != table {
		w.Error("docs/compatibility.md is out of date: run go test ./integration/catalog -rewrite")
	}
}

// abridge lists the refused names. A family of which nothing is supported is written once, as in ml.*, and so is
// the start that some names share, as in security.{saml_logout,saml_invalidate}.
func abridge(refusedNames, supportedNames []string) string {
	families := map[string][]string{}
	for _, name := range refusedNames {
		family := familyOf(name)
		families[family] = append(families[family], strings.TrimPrefix(name, family))
	}
	var list []string
	for _, family := range slices.Sorted(maps.Keys(families)) {
		members := slices.Sorted(slices.Values(families[family]))
		switch {
		case family == "" || len(members) == 1:
			for _, name := range members {
				list = append(list, "`"+family+name+"`")
			}
		case !slices.ContainsFunc(supportedNames, func(name string) bool { return familyOf(name) == family }):
			list = append(list, "`"+family+"*`")
		default:
			list = append(list, "`"+family+"{"+strings.Join(members, ", ")+"}`")
		}
	}
	return strings.Join(list, " ")
}

// familyOf returns a name up to its last separator.
func familyOf(name string) string { return name[:strings.LastIndexAny(name, ".?=")+1] }
