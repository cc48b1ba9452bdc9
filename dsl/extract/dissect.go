package extract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
)

// Dissect cuts a text at fixed delimiters. It is safe for concurrent use.
type Dissect struct {
	prefix, separator string
	keys              []dissectKey
	// order lists the keys as their values are joined.
	order []int
}

type dissectKey struct {
	name      string
	modifier  byte // + appends, ? skips, * is a field's name and & its value
	rank      int
	padded    bool // the delimiter may repeat
	delimiter string
}

// NewDissect compiles a pattern. The separator goes between the values that are appended to one key.
func NewDissect(pattern, appendSeparator string) (*Dissect, error) {
	prefix, rest, more := strings.Cut(pattern, "%{")
	d, unpaired := &Dissect{prefix: prefix, separator: appendSeparator}, map[string]int{}
	for more {
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			break
		}
		k := readKey(inside)
		k.delimiter, rest, more = strings.Cut(after, "%{")
		d.order, d.keys = append(d.order, len(d.keys)), append(d.keys, k)
		unpaired[k.name] += map[byte]int{'*': 1, '&': -1}[k.modifier]
	}
	for name, balance := range unpaired {
		if balance != 0 {
			return nil, compat.IllegalArgument("Unable to parse pattern: %s. Found an invalid key/reference association for [%s]",
				pattern, name)
		}
	}
	if !slices.ContainsFunc(d.keys, func(k dissectKey) bool { return k.modifier != '?' }) {
		return nil, compat.IllegalArgument("Unable to parse pattern: %s. Unable to find any keys or delimiters.", pattern)
	}
	slices.SortStableFunc(d.order, func(a, b int) int { return cmp.Compare(d.keys[a].rank, d.keys[b].rank) })
	return d, nil
}

func readKey(text string) (k dissectKey) {
	k.name, k.padded = strings.CutSuffix(text, "->")
	switch {
	case k.name == "":
		k.modifier = '?'
	case strings.IndexByte("+?*&", k.name[0]) >= 0:
		k.modifier, k.name = k.name[0], k.name[1:]
	}
	if name, rank, ranked := strings.Cut(k.name, "/"); ranked && k.modifier == '+' {
		k.name = name
		k.rank, _ = strconv.Atoi(rank)
	}
	return k
}

func (d *Dissect) cut(text string) (pieces []string, ok bool) {
	if text, ok = strings.CutPrefix(text, d.prefix); !ok {
		return nil, false
	}
	pieces = make([]string, len(d.keys))
	for i, k := range d.keys {
		if k.delimiter == "" {
			pieces[i], text = text, ""
		} else if pieces[i], text, ok = strings.Cut(text, k.delimiter); !ok {
			return nil, false
		}
		for k.padded && k.delimiter != "" && strings.HasPrefix(text, k.delimiter) {
			text = text[len(k.delimiter):]
		}
	}
	return pieces, true
}

// Match appends the fields of a text that has all the delimiters.
func (d *Dissect) Match(dst []Field, text string) (fields []Field, found bool) {
	pieces, found := d.cut(text)
	for n := 0; n < len(d.order) && found; n++ {
		k, piece := d.keys[d.order[n]], pieces[d.order[n]]
		switch earlier := slices.IndexFunc(dst, func(f Field) bool { return f.Name == k.name }); {
		case k.modifier == '?' || k.modifier == '*':
		case k.modifier == '&':
			name := pieces[slices.IndexFunc(d.keys, func(other dissectKey) bool { return other.modifier == '*' && other.name == k.name })]
			dst = append(dst, Field{name, painless.String(piece)})
		case earlier >= 0 && k.modifier == '+':
			dst[earlier].Value = painless.String(dst[earlier].Value.Text() + d.separator + piece)
		default:
			dst = append(dst, Field{k.name, painless.String(piece)})
		}
	}
	return dst, found
}

// Keys returns the names of the fields that Match gives, each once, and the keys whose names come from the text.
func (d *Dissect) Keys() (names, references []string) {
	seen := map[string]bool{}
	for _, k := range d.keys {
		switch {
		case k.modifier == '*':
			references = append(references, k.name)
		case k.modifier != '?' && k.modifier != '&' && !seen[k.name]:
			names, seen[k.name] = append(names, k.name), true
		}
	}
	return names, references
}
