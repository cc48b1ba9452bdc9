package analyzer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat/settings"
)

const prefix = "index.analysis."

// Config is all that an index's analyzers depend on. It is plain data, so every
// copy of a shard and every replay of its log analyses a text alike.
type Config struct {
	Settings settings.Values `json:"Settings"`
	// Lists holds the lines of files and the rules of synonym sets, by the setting that names them.
	Lists Lists `json:"Lists,omitempty"`
}

// Lists is immutable. See Config.
type Lists map[string][]string

// With returns the lists with others laid over them.
func (l Lists) With(others Lists) Lists {
	if len(others) == 0 {
		return l
	}
	merged := maps.Clone(others)
	for setting, list := range l {
		if _, replaced := others[setting]; !replaced {
			merged[setting] = list
		}
	}
	return merged
}

// ConfigFrom reads a Config, without its Lists, from an index's settings.
func ConfigFrom(index settings.Values) Config {
	return Config{Settings: index.Filter(func(name string) bool {
		return strings.HasPrefix(name, prefix) || name == settings.MaxNGramDiff.Name || name == settings.MaxShingleDiff.Name
	})}
}

// Source is a setting that names a list.
type Source struct {
	Setting    string
	Name       string // a path in the config folder, unless IsSet
	IsSet      bool   // of synonyms
	Updateable bool   // only searches use it, so it may change
	Format     Format
}

// Format says how to read a Source.
type Format uint8

// The formats of sources.
const (
	Entries  Format = iota // one a line, in UTF-8
	XML                    // in the encoding that it declares
	Hunspell               // a folder with a dictionary
)

// Sources returns the lists that the settings call for.
func (c Config) Sources() (sources []Source) {
	for _, name := range c.Settings.Names() {
		if isSet := strings.HasSuffix(name, ".synonyms_set"); isSet || strings.HasSuffix(name, "_path") {
			owner := name[:strings.LastIndexByte(name, '.')+1]
			updateable := strings.HasPrefix(name[len(owner):], "synonyms_") && c.Settings[owner+"updateable"].Text == "true"
			source := Source{Setting: name, Name: c.Settings[name].String(), IsSet: isSet, Updateable: updateable}
			if name[len(owner):] == "hyphenation_patterns_path" {
				source.Format = XML
			}
			sources = append(sources, source)
		}
		if owner, isType := strings.CutSuffix(name, ".type"); isType && c.Settings[name].Text == "hunspell" {
			locale := cmp.Or(c.Settings[owner+".locale"].Text, c.Settings[owner+".language"].Text, c.Settings[owner+".lang"].Text)
			if locale != "" {
				sources = append(sources, Source{Setting: owner + ".locale", Name: "hunspell/" + locale, Format: Hunspell})
			}
		}
	}
	return sources
}

// names returns what the settings define of a kind, such as "filter".
func (c Config) names(kind string) (names []string) {
	for _, setting := range c.Settings.Names() {
		if rest, found := strings.CutPrefix(setting, prefix+kind+"."); found {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Lines returns the entries of a file of words or rules, without comments and blank lines.
func Lines(file []byte) []string {
	lines := []string{}
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(string(file), "\uFEFF"), func(r rune) bool {
		return r == '\n' || r == '\r'
	}) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}
