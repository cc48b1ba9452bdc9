package source

import (
	"strings"

	"github.com/taut-search/taut/compat"
)

// patterns is a list of them, arranged so that any number of plain names costs one lookup.
type patterns struct {
	names     map[string]bool
	objects   map[string]bool // each start of a name that ends in a dot
	wildcards []string
}

func newPatterns(list []string) (p patterns) {
	for _, pattern := range list {
		if strings.Contains(pattern, "*") {
			p.wildcards = append(p.wildcards, pattern)
			continue
		}
		if p.names == nil {
			p.names, p.objects = make(map[string]bool, len(list)), map[string]bool{}
		}
		p.names[pattern] = true
		for dot := strings.LastIndexByte(pattern, '.'); dot >= 0; dot = strings.LastIndexByte(pattern[:dot], '.') {
			p.objects[pattern[:dot+1]] = true
		}
	}
	return p
}

func (p *patterns) empty() bool { return p.names == nil && p.wildcards == nil }

// match reports whether a pattern matches path up to one of its dots
// after from. A key with dots in it counts as that many objects.
func (p *patterns) match(path []byte, from int) bool {
	for end := from; end < len(path) && !p.empty(); end++ {
		if path[end] == '.' && (p.names[string(path[:end])] || p.wildcards != nil && compat.MatchAny(p.wildcards, string(path[:end]))) {
			return true
		}
	}
	return false
}

// mayMatchBelow reports whether a pattern can match something that starts with a prefix, which ends in a dot.
func (p *patterns) mayMatchBelow(prefix []byte) bool {
	for _, pattern := range p.wildcards {
		fixed, _, _ := strings.Cut(pattern, "*")
		if shared := min(len(fixed), len(prefix)); fixed[:shared] == string(prefix[:shared]) {
			return true
		}
	}
	return p.objects[string(prefix)]
}
