package admin

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/engine/analysis/hunspell"
)

// declaredEncoding returns the first group of a pattern in a file, or else a fallback.
func declaredEncoding(file []byte, pattern, fallback string) string {
	if match := regexp.MustCompile(pattern).FindSubmatch(file); match != nil {
		return string(match[1])
	}
	return fallback
}

func toUTF8(file []byte, label, name string) ([]byte, error) {
	label = strings.NewReplacer("microsoft-", "", "tis620-2533", "tis-620").Replace(strings.ToLower(label))
	encoding, canonical := charset.Lookup(label)
	file = bytes.TrimPrefix(file, []byte("\uFEFF"))
	if canonical == "utf-8" {
		return hunspell.EscapeStrayBytes(file), nil
	}
	if encoding == nil {
		return nil, compat.IllegalArgument("Unsupported character encoding detected while reading [%s]", name)
	}
	return encoding.NewDecoder().Bytes(file)
}

// readHunspell adds the lists of a folder that has one .aff file, .dic files, and perhaps a settings.yml.
func readHunspell(node settings.Values, source analyzer.Source, lists analyzer.Lists) error {
	files := map[string][]analyzer.Source{}
	// A folder that cannot be listed has no files. Those of one outside the config folder cannot be read.
	entries, _ := os.ReadDir(inConfig(node, source.Name))
	for _, entry := range entries {
		file := analyzer.Source{Setting: source.Setting, Name: filepath.Join(source.Name, entry.Name()), Format: source.Format}
		files[filepath.Ext(file.Name)] = append(files[filepath.Ext(file.Name)], file)
	}
	inside := isBelow(settings.PathConf.Get(node), inConfig(node, source.Name))
	if !inside || len(files[".aff"]) != 1 || len(files[".dic"]) == 0 {
		return compat.IllegalArgument("Could not find hunspell dictionary: [%s] in the config folder (path.conf) "+
			"must hold one .aff file and at least one .dic file", source.Name)
	}
	var encoding string
	var words []string
	for i, file := range slices.Concat(files[".aff"], files[".dic"]) {
		data, err := readList(node, file)
		if i == 0 {
			encoding = declaredEncoding(data, `(?m)^\x{FEFF}?SET\s+(\S+)`, "ISO-8859-1")
		}
		if err == nil {
			data, err = toUTF8(data, encoding, file.Name)
		}
		if err != nil {
			return err
		}
		if i == 0 {
			lists[source.Setting+analyzer.HunspellAffixes] = analyzer.Lines(data)
			continue
		}
		// The first line counts the words, and one that starts with a tab is a comment.
		words = append(words, analyzer.Lines(regexp.MustCompile(`(?m)\A.*|^\t.*`).ReplaceAll(data, nil))...)
	}
	lists[source.Setting+analyzer.HunspellWords], lists[source.Setting+analyzer.HunspellOptions] = words, []string{}
	data, _ := host.ReadInside(settings.PathConf.Get(node), filepath.Join(source.Name, "settings.yml"), 1<<16) // it is optional
	options, err := settings.FromYAML(data)
	if err != nil {
		return compat.IllegalArgument("the settings.yml of [%s] is not valid", source.Name)
	}
	if options[analyzer.HunspellIgnoreCase].Text == "true" {
		lists[source.Setting+analyzer.HunspellOptions] = []string{analyzer.HunspellIgnoreCase}
	}
	return nil
}
