// Package hunspell finds the stems of words by a Hunspell dictionary. It reads what hunspell(5) says of
// words and affixes. Like Lucene it passes over compounds and suggestions.
package hunspell

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// flags is a set of classes of affixes, one character for each.
type flags string

func (f flags) has(flag rune) bool { return flag != 0 && strings.ContainsRune(string(f), flag) }

type entry struct {
	word  string
	stem  string // if it is not the word
	flags flags
}

// affix is a line PFX or SFX, without the text that it adds.
type affix struct {
	flag      rune
	combines  bool // with an affix at the word's other end
	strip     string
	condition []class
	next      flags // that the word gains by it
}

// class matches one character of a condition.
type class struct {
	characters string
	negated    bool
}

// affixes holds prefixes or suffixes by their text.
type affixes struct {
	byText  map[string][]*affix
	longest int
	follow  map[rune]bool // the flags that one of them gives to a word
}

// Dictionary is immutable, and safe for concurrent use.
type Dictionary struct {
	entries            []entry // sorted by word
	prefixes, suffixes affixes
	input, output      *strings.Replacer
	ignored            string

	needsAffix, onlyInCompound, circumfix      rune
	ignoreCase, fullStrip, twoPrefixes, sharpS bool
	casing                                     unicode.SpecialCase
}

// parser holds what is only needed to read the files.
type parser struct {
	*Dictionary
	flagType           string
	isUTF8             bool
	numbers            map[string]rune // of the flags seen
	aliases, morphemes []string
	interned           map[string]flags
	conversions        map[string][][2]string
	combines           map[string]bool // by PFX or SFX and flag
}

// Parse reads the lines of an .aff file and of .dic files. An error gives a line's number, and never its text.
func Parse(affixLines, wordLines []string, ignoreCase bool) (*Dictionary, error) {
	p := &parser{
		Dictionary: &Dictionary{ignoreCase: ignoreCase, entries: make([]entry, 0, len(wordLines))}, numbers: map[string]rune{},
		interned: map[string]flags{}, conversions: map[string][][2]string{}, combines: map[string]bool{},
	}
	for _, a := range []*affixes{&p.prefixes, &p.suffixes} {
		a.byText, a.follow = map[string][]*affix{}, map[rune]bool{}
	}
	p.flagType = valueOf("FLAG", affixLines)
	p.isUTF8 = strings.EqualFold(valueOf("SET", affixLines), "UTF-8")
	for i, line := range affixLines {
		if !p.directive(append(wordsOf(line), "", "")) {
			return nil, fmt.Errorf("entry %d of the affix file is not valid; comments and blank lines are not counted", i+1)
		}
	}
	p.input, p.output = p.replacer("ICONV"), p.replacer("OCONV")
	for _, line := range wordLines {
		p.addWord(line)
	}
	slices.SortStableFunc(p.entries, func(a, b entry) int { return strings.Compare(a.word, b.word) })
	return p.Dictionary, nil
}

// wordsOf cuts at spaces and tabs alone, since a no-break space can be a flag.
func wordsOf(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
}

// valueOf finds a directive that also holds for the lines before it.
func valueOf(name string, lines []string) string {
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, name) })
	if i < 0 {
		return ""
	}
	return append(wordsOf(lines[i]), "")[1]
}

// directive takes the words of a line, and two empty ones.
func (p *parser) directive(words []string) (valid bool) {
	switch name, value := words[0], words[1]; name {
	case "PFX":
		return p.addAffix(&p.prefixes, words)
	case "SFX":
		return p.addAffix(&p.suffixes, words)
	case "AF": // The first line is the count, so the aliases are numbered from one.
		p.aliases = append(p.aliases, value)
	case "AM":
		p.morphemes = append(p.morphemes, strings.Join(words[1:], " "))
	case "ICONV", "OCONV":
		if words[2] != "" {
			p.conversions[name] = append(p.conversions[name], [2]string{value, words[2]})
		}
	case "NEEDAFFIX", "PSEUDOROOT":
		p.needsAffix = p.flag(value)
	case "ONLYINCOMPOUND":
		p.onlyInCompound = p.flag(value)
	case "CIRCUMFIX":
		p.circumfix = p.flag(value)
	case "IGNORE":
		p.ignored = value
	case "FULLSTRIP":
		p.fullStrip = true
	case "COMPLEXPREFIXES":
		p.twoPrefixes = true
	case "CHECKSHARPS":
		p.sharpS = true
	case "LANG":
		if strings.HasPrefix(value, "tr") || strings.HasPrefix(value, "az") {
			p.casing = unicode.TurkishCase
		}
	}
	return true
}

// replacer prefers the longest pattern. It is nil if there are none.
func (p *parser) replacer(name string) *strings.Replacer {
	var pairs []string
	slices.SortStableFunc(p.conversions[name], func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	for _, pair := range p.conversions[name] {
		pairs = append(pairs, pair[:]...)
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

// number numbers flags in the order that they appear, whatever their spelling. It leaves out the surrogates.
func (p *parser) number(name string) rune {
	const firstSurrogate, surrogates = 0xD800, 0x800
	if p.numbers[name] == 0 {
		number := rune(len(p.numbers) + 1)
		if number >= firstSurrogate {
			number += surrogates
		}
		p.numbers[name] = number
	}
	return p.numbers[name]
}

func aliased(aliases []string, text string) string {
	if i, err := strconv.Atoi(text); err == nil && i > 0 && i < len(aliases) {
		return aliases[i]
	}
	return text
}

func (p *parser) flags(text string) flags {
	if set, found := p.interned[text]; found || text == "" {
		return set
	}
	set := flags(p.parseFlags(aliased(p.aliases, text)))
	p.interned[text] = set
	return set
}

// flag reads a single flag. Like Hunspell, it takes the first of several.
func (p *parser) flag(name string) rune { return append(p.parseFlags(name), 0)[0] }

func (p *parser) parseFlags(names string) (set []rune) {
	width := 1
	switch p.flagType {
	case "num":
		for name := range strings.SplitSeq(names, ",") {
			set = append(set, p.number(strings.TrimLeft(name, "0")))
		}
		return set
	case "long":
		width = 2
	}
	for name := range slices.Chunk(p.flagUnits(names), width) {
		set = append(set, p.number(string(name)))
	}
	return set
}

// addAffix reads the head of a class, "SFX flag combines count", or a rule, "SFX flag strip text/flags condition".
func (p *parser) addAffix(to *affixes, words []string) (valid bool) {
	const longestAffix = 255
	if len(words) < 6 {
		return false
	}
	combines, headed := p.combines[words[0]+words[1]]
	if _, err := strconv.Atoi(words[3]); !headed || err == nil && (words[2] == "Y" || words[2] == "N") && words[4] == "" {
		p.combines[words[0]+words[1]] = words[2] == "Y"
		return err == nil
	}
	orNothing := func(text string) string {
		if text == "0" {
			return ""
		}
		return p.clean(text)
	}
	text, next, _ := strings.Cut(words[3], "/")
	a := &affix{flag: p.flag(words[1]), combines: combines, strip: orNothing(words[2]), next: p.flags(next)}
	a.condition, text = parseCondition(words[4]), orNothing(text)
	to.byText[text], to.longest = append(to.byText[text], a), max(to.longest, len(text))
	for _, flag := range a.next {
		to.follow[flag] = true
	}
	return len(text) <= longestAffix && len(a.strip) <= longestAffix
}

func parseCondition(text string) (classes []class) {
	for rest := []rune(text); len(rest) > 0 && text != "."; rest = rest[1:] {
		switch rest[0] {
		case '.':
			classes = append(classes, class{negated: true})
		case '[':
			end := slices.Index(rest, ']')
			if end < 0 { // some dictionaries leave the last bracket open
				rest, end = append(rest, ']'), len(rest)
			}
			characters, negated := strings.CutPrefix(string(rest[1:end]), "^")
			classes, rest = append(classes, class{characters, negated}), rest[end:]
		default:
			classes = append(classes, class{characters: string(rest[0])})
		}
	}
	return classes
}

// addWord reads "word/flags", which may be followed by fields such as "st:stem".
func (p *parser) addWord(line string) {
	var morphemes string
	for i, c := range []byte(line) {
		if c == '\t' || c == ' ' && i+3 < len(line) && line[i+3] == ':' {
			line, morphemes = line[:i], aliased(p.morphemes, strings.TrimSpace(line[i:]))
			break
		}
	}
	const escapedSlash = "\x00"
	word, names, _ := strings.Cut(strings.ReplaceAll(line, `\/`, escapedSlash), "/")
	names, _, _ = strings.Cut(names, " ")
	e := entry{word: p.clean(strings.ReplaceAll(strings.TrimSpace(word), escapedSlash, "/")), flags: p.flags(names)}
	for field := range strings.FieldsSeq(morphemes) {
		if stem, found := strings.CutPrefix(field, "st:"); found {
			e.stem = cmp.Or(e.stem, stem)
		}
	}
	if e.word == "" {
		return
	}
	p.entries = append(p.entries, e)
	// A word such as OpenOffice must also be found in a text in capitals.
	if title := p.title(e.word); title != e.word && p.lower(e.word) != e.word && (names != "" || strings.ToUpper(e.word) != e.word) {
		e.word = title
		p.entries = append(p.entries, e)
	}
}
