package suggest

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/automaton"
)

type regexOptions struct {
	flags     string
	maxStates int
}

type fuzzyOptions struct {
	edits, minLength, prefixLength int
	transpositions, unicodeAware   bool
}

// parseFuzzy returns nil for false.
func parseFuzzy(r *parse.Reader) (*fuzzyOptions, error) {
	f, fuzziness := &fuzzyOptions{edits: 1, minLength: 3, prefixLength: 1, transpositions: true}, "1"
	if r.Kind() != parse.Object {
		var on bool
		if err := r.Bool(&on); err != nil || !on {
			return nil, err
		}
		return f, nil
	}
	err := r.Options("fuzzy", parse.Options{
		parse.Var("fuzziness", r.String, &fuzziness),
		parse.Var("min_length", r.Int, &f.minLength),
		parse.Var("prefix_length", r.Int, &f.prefixLength),
		parse.Var("transpositions", r.Bool, &f.transpositions),
		parse.Var("unicode_aware", r.Bool, &f.unicodeAware),
		parse.Var("max_determinized_states", r.Int, new(int)), // ignored, as the automaton is never determinized
	})
	if err == nil && !strings.HasPrefix(strings.ToUpper(fuzziness), "AUTO") { // AUTO means one edit here, as in Elasticsearch
		f.edits, err = parse.ToInt(fuzziness)
	}
	if err == nil && (f.edits < 0 || f.edits > automaton.MaxEdits || min(f.minLength, f.prefixLength) < 0) {
		err = compat.IllegalArgument("fuzziness must be between 0 and 2, and lengths must not be negative")
	}
	return f, err
}

// matcher selects the keys that begin with start. If it has a machine, that must also accept a prefix of the key.
type matcher struct {
	start    []byte
	machine  automaton.Machine
	bytewise bool   // each byte is a character
	typed    []byte // the user's text in a fuzzy search; a key's boost is the length of the prefix that it shares with this
}

func (c *completion) matchers(s *shard, sg *suggestion, f *mapping.Field) (matchers []matcher, err error) {
	if sg.regex != nil {
		if c.fuzzy != nil {
			return nil, compat.IllegalArgument("can not use 'fuzzy' options with 'regex")
		}
		if limit := settings.MaxRegexLength.Get(s.Settings); len(*sg.regex) > limit {
			return nil, hits.Exceeds(settings.MaxRegexLength, "The length of regex [%d] has exceeded the allowed maximum of [%d].",
				len(*sg.regex), limit)
		}
		machine, err := query.CompileRegexp(*sg.regex, c.regex.flags, min(max(c.regex.maxStates, 0), automaton.DefaultMaxStates))
		return []matcher{{machine: machine}}, err
	}
	analyzer, err := s.analyzer(sg, f)
	if err != nil {
		return nil, err
	}
	keys, err := f.Values.(*mapping.Completions).Keys(analyzer, *sg.text)
	for _, key := range keys {
		if c.fuzzy == nil {
			matchers = append(matchers, matcher{start: key})
		} else {
			matchers = append(matchers, c.fuzzy.matcher(key))
		}
	}
	return matchers, err
}

func (f *fuzzyOptions) matcher(key []byte) matcher {
	word := []rune(string(key))
	if !f.unicodeAware {
		word = make([]rune, len(key))
		for i, c := range key {
			word[i] = rune(c)
		}
	}
	edits := f.edits
	if len(word) <= f.prefixLength || len(word) < f.minLength {
		edits = 0
	}
	return matcher{
		machine: automaton.NewLevenshtein(string(word), edits, f.prefixLength, f.transpositions), bytewise: !f.unicodeAware, typed: key,
	}
}

// match returns a key's boost. If the key does not match, read is the length of a prefix
// that no matching term has. That prefix may include the zero byte that ends the key.
func (m *matcher) match(key []byte) (boost float32, read int, matches bool) {
	if m.machine == nil {
		return 0, 0, true
	}
	shared := 0
	for state, same := m.machine.Start(), true; !m.machine.Accepts(state); {
		if read == len(key) {
			return 0, read + 1, false
		}
		r, size := rune(key[read]), 1
		if !m.bytewise {
			r, size = utf8.DecodeRune(key[read:])
		}
		state, read = m.machine.Step(state, r), read+size
		if state == automaton.Dead {
			return 0, read, false
		}
		same = same && bytes.HasPrefix(m.typed, key[:read])
		if same {
			shared++
		}
	}
	return float32(shared), read, true
}
