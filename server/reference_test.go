package server

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/compat/settings"
)

// rewriteReference reports whether -rewrite, which the data-driven tests declare, asks to write the tables of docs/api.md from the code.
func rewriteReference() bool { return flag.Lookup("rewrite").Value.String() == "true" }

func TestReferenceIsCurrent(t *testing.T) {
	const path, marker = "../docs/api.md", "-rewrite -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, _ := strings.Cut(string(page), marker)
	want := endpointTable() + settingTable("Node settings", settings.Node) +
		settingTable("Cluster settings", settings.Cluster) + settingTable("Index settings", settings.Index)
	if rewriteReference() {
		err = os.WriteFile(path, []byte(prose+marker+want), 0o600)
	} else if tables != want {
		t.Error("docs/api.md is out of date: run go test ./server -run TestReference -rewrite")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func names(params []param) string {
	var list []string
	for _, p := range params {
		list = append(list, "`"+p.name+"`")
	}
	slices.Sort(list)
	return strings.Join(slices.Compact(list), " ")
}

func endpointTable() string {
	table := "\n## Endpoints\n\nAll take " + names(commonParams) +
		".\n\n| Methods | Paths | Parameters | Least privilege |\n|---|---|---|---|\n"
	for _, r := range routes {
		table += fmt.Sprintf("| %s | `%s` | %s | %s |\n", r.methods, strings.ReplaceAll(r.paths, " ", "` `"),
			names(r.params), leastPrivilege(r.needs))
	}
	return table
}

func settingTable(title string, t *settings.Table) string {
	table := "\n## " + title + "\n\n| Name | Default | Meaning |\n|---|---|---|\n"
	for _, d := range t.Definitions() {
		help := strings.NewReplacer("*", `\*`, "|", `\|`).Replace(d.Help)
		if d.Mode == settings.Static && t == settings.Index {
			help += " Changes only while the index is closed."
		} else if d.Mode != settings.Dynamic && t != settings.Node {
			help += " Cannot be changed later."
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", d.Name, d.Default, help)
	}
	return table
}

func leastPrivilege(needs access.Privilege) string {
	var parts []string
	if need := needs & access.OnCluster; need != 0 {
		parts = append(parts, "cluster `"+strings.Split(access.ClusterPrivileges.Granting(need), ",")[0]+"`")
	}
	if need := needs & access.OnIndices; need&access.Write != 0 {
		parts = append(parts, "index, by the kind of write")
	} else if need != 0 {
		parts = append(parts, "index `"+strings.Split(access.IndexPrivileges.Granting(need), ",")[0]+"`")
	}
	return cmp.Or(strings.Join(parts, ", "), "none, for one's own")
}
