package console

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// importStatement matches static imports and re-exports, but not the imports of types in comments.
var importStatement = regexp.MustCompile(`(?m)^(?:import\s*|(?:import|export)\b[^;'"]*\bfrom\s*)['"]([^'"]+)['"]`)

func TestModulesImportInNoCycle(t *testing.T) {
	checked := map[string]bool{}
	var visit func(module string, importers []string)
	visit = func(module string, importers []string) {
		chain := append(slices.Clip(importers), module)
		if slices.Contains(importers, module) {
			t.Fatalf("the imports form a cycle: %s", strings.Join(chain, " -> "))
		}
		if checked[module] {
			return
		}
		checked[module] = true
		source, err := assets.ReadFile(module)
		if err != nil {
			t.Fatalf("%s: %v", strings.Join(chain, " -> "), err)
		}
		for _, match := range importStatement.FindAllSubmatch(source, -1) {
			visit(path.Join(path.Dir(module), string(match[1])), chain)
		}
	}
	visit("assets/app.js", nil)

	// A module that was not reached is dead, or is imported in a way that this test does not see.
	err := fs.WalkDir(assets, "assets", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".js" && !checked[name] {
			t.Errorf("app.js does not import %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
