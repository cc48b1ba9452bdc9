package admin

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
)

// maxListSize bounds a file of words, which becomes part of the cluster state.
const maxListSize = 16 << 20

// readLists reads the files of words that analyzers name.
func readLists(node settings.Values, sources []analyzer.Source) (analyzer.Lists, error) {
	lists := analyzer.Lists{}
	for _, source := range sources {
		if source.IsSet {
			continue
		}
		if source.Format == analyzer.Hunspell {
			if err := readHunspell(node, source, lists); err != nil {
				return nil, err
			}
			continue
		}
		data, err := readList(node, source)
		if err == nil && source.Format == analyzer.XML {
			data, err = toUTF8(data, declaredEncoding(data, `^<\?xml[^>]*encoding=["']([^"']+)`, "UTF-8"), source.Name)
		}
		if err != nil {
			return nil, err
		}
		lists[source.Setting] = analyzer.Lines(data)
	}
	return lists, nil
}

// readList reads a word list from this node's config folder, which no path or link may leave. It
// refuses the node's own settings, keys and data, because an analyzer's tokens would reveal their
// contents.
func readList(node settings.Values, source analyzer.Source) ([]byte, error) {
	data, err := host.ReadInside(settings.PathConf.Get(node), source.Name, maxListSize+1)
	switch {
	case err != nil || isNodeData(node, source.Name):
		return nil, compat.IllegalArgument("IOException while reading %s: [%s] is no readable file inside the config folder (path.conf)",
			source.Setting, source.Name)
	case len(data) > maxListSize:
		return nil, compat.IllegalArgument("the file [%s] is larger than the limit of 16mb", source.Name)
	case bytes.Contains(data, []byte("PRIVATE KEY-----")):
		return nil, compat.IllegalArgument("the file [%s] holds a private key", source.Name)
	case hasPrivateExtension(source.Name) || bytes.Contains(data, []byte("-----BEGIN ")) || holdsSettings(data):
		return nil, compat.IllegalArgument("the file [%s] is for settings, keys or certificates, and cannot be a list of words",
			source.Name)
	case source.Format == analyzer.Entries && !utf8.Valid(data):
		return nil, compat.IllegalArgument("Unsupported character encoding detected while reading [%s]: files must be UTF-8 encoded",
			source.Name)
	}
	return data, nil
}

var privateExtensions = []string{"yml", "yaml", "env", "key", "pem", "crt", "p12", "pfx", "jks", "keystore"}

// hasPrivateExtension looks at every extension, so that it covers backups such as taut.yml.old and taut.yml~.
func hasPrivateExtension(path string) bool {
	extensions := strings.Split(strings.ToLower(filepath.Base(path)), ".")[1:]
	return slices.ContainsFunc(extensions, func(extension string) bool {
		return slices.Contains(privateExtensions, strings.TrimRight(extension, "~#"))
	})
}

var settingVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(ELASTIC_PASSWORD|TAUT_SETTING_\w+)=`) })

// holdsSettings reports whether a node could take a setting from the text, as YAML or as its environment.
func holdsSettings(data []byte) bool {
	const maxSettingsSize = 1 << 20 // Larger files are dictionaries, which take long to parse.
	if len(data) > maxSettingsSize {
		return false
	}
	// Most word lists are not YAML, and yield no values.
	values, _ := settings.FromYAML(data)
	isSetting := func(name string) bool {
		return settings.Node.Lookup(name) != nil || settings.Cluster.Lookup(name) != nil
	}
	return slices.ContainsFunc(values.Names(), isSetting) || settingVariable().Match(data)
}

// inConfig resolves a path that may be relative to the config folder.
func inConfig(node settings.Values, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(settings.PathConf.Get(node), path)
}

// isNodeData reports whether a file lies in a folder of data or snapshots that was put inside the config folder.
func isNodeData(node settings.Values, path string) bool {
	conf := settings.PathConf.Get(node)
	path = inConfig(node, path)
	folders := append([]string{settings.PathData.Get(node)}, settings.PathRepo.Get(node)...)
	return slices.ContainsFunc(folders, func(folder string) bool { return isBelow(conf, folder) && isBelow(folder, path) })
}

// isBelow reports whether path lies inside folder, after following links. It is false if either
// does not exist.
func isBelow(folder, path string) bool {
	inside, err := filepath.Rel(realPath(folder), realPath(path))
	return err == nil && inside != "." && filepath.IsLocal(inside)
}

// realPath returns the absolute path without links, or "" if it does not exist.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}
