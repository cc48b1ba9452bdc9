package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/compat/settings"
)

var root = must(filepath.Abs(".."))

// docPage is the README or a page of docs.
type docPage struct {
	path, text string
	blocks     []block
	spans      []string // of code within sentences
	links      []string
	anchors    []string
}

// block is fenced or indented code.
type block struct{ language, text string }

var (
	codeBlock   = regexp.MustCompile("(?m)^ *```(\\w*)\n((?s:.*?))^ *```$|^\n((?: {4,}\\S.*\n+)+)")
	indentation = regexp.MustCompile(`(?m)^ +`)
	codeSpan    = regexp.MustCompile("`([^`\n]+)`")
	link        = regexp.MustCompile(`(?:\]\(|src=")([^)"]+)[)"]`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	// catalogTable is a table that has the typed client's names, and its own test.
	catalogTable = regexp.MustCompile(`(?s)<!-- go test ./integration/catalog.*?<!-- end -->`)
	punctuation  = regexp.MustCompile(`[^\w -]`)
)

func readPages(t *testing.T) (pages []docPage) {
	for _, path := range append(must(filepath.Glob(filepath.Join(root, "docs/*.md"))), filepath.Join(root, "README.md")) {
		p := docPage{path: path, text: readFile(t, path)}
		for _, m := range codeBlock.FindAllStringSubmatch(p.text, -1) {
			p.blocks = append(p.blocks, block{m[1], m[2] + indentation.ReplaceAllString(m[3], "")})
		}
		prose := catalogTable.ReplaceAllString(codeBlock.ReplaceAllString(p.text, "\n"), "")
		p.spans, p.links = captures(codeSpan, prose), captures(link, codeSpan.ReplaceAllString(prose, ""))
		for _, title := range captures(heading, prose) {
			p.anchors = append(p.anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
		}
		pages = append(pages, p)
	}
	return pages
}

func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	pages := readPages(t)
	for _, p := range pages {
		for _, target := range p.links {
			file, anchor, _ := strings.Cut(target, "#")
			path := filepath.Join(filepath.Dir(p.path), file)
			if file == "" {
				path = p.path
			}
			hasAnchor := slices.ContainsFunc(pages, func(q docPage) bool { return q.path == path && slices.Contains(q.anchors, anchor) })
			if !strings.Contains(target, "://") && (!exists(path) || anchor != "" && !hasAnchor) {
				t.Errorf("%s links to %s, which does not exist", p.path, target)
			}
		}
	}
}

var (
	sourcePath  = regexp.MustCompile(`(?:^|[ \n]|\./)((?:\.ci|cluster|cmd|compat|docs|dsl|engine|integration|packaging|server)/[\w./-]*\w)`)
	makeTarget  = regexp.MustCompile(`(?m)^make ([a-z]+)`)
	settingName = regexp.MustCompile(
		`^((?:action|cluster|discovery|http|index|indices|logger|network|node|path|search|transport|xpack)\.[a-z_.-]*[a-z])(?:$|[:=])`)
)

// notSettings are named like settings: files, Go's names, groups of settings and loggers.
var notSettings = strings.Fields(`cluster.key node.id search.Query index.sort index.analysis
	index.search.slowlog.query index.indexing.slowlog.index`)

func TestDocsNameWhatExists(t *testing.T) {
	makefile := readFile(t, filepath.Join(root, "Makefile"))
	isSetting := func(name string) bool {
		return settings.Node.Lookup(name) != nil || settings.Cluster.Lookup(name) != nil || settings.Index.Lookup(name) != nil
	}
	for _, p := range readPages(t) {
		code := slices.Clone(p.spans)
		for _, b := range p.blocks {
			code = append(code, b.text)
		}
		for _, text := range code {
			expect := func(kind string, pattern *regexp.Regexp, known func(string) bool) {
				for _, name := range slices.DeleteFunc(captures(pattern, text), known) {
					t.Errorf("%s names the %s %s, which does not exist", p.path, kind, name)
				}
			}
			expect("path", sourcePath, func(name string) bool { return exists(filepath.Join(root, name)) })
			expect("target", makeTarget, func(name string) bool { return strings.Contains(makefile, "\n"+name+":") })
			expect("setting", settingName, func(name string) bool { return isSetting(name) || slices.Contains(notSettings, name) })
		}
	}
}
