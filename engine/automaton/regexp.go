package automaton

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Syntax is a set of the optional operators of Lucene's regular expressions.
// The values are those of Elasticsearch's flags_value.
type Syntax uint16

// Without its flag, an operator is a plain character.
const (
	Intersection Syntax = 1 << iota // a&b
	Complement                      // ~a
	Empty                           // #
	AnyString                       // @
	_
	Interval         // <1-20>
	AllSyntax Syntax = 0xFF
)

// maxNesting keeps the recursion of parsing and compiling shallow.
const maxNesting = 1000

// Regexp compiles a regular expression in Lucene's syntax, which always matches
// a whole term.
func Regexp(pattern string, options Options) (*DFA, error) {
	p := &regexpParser{Options: options, text: []rune(pattern)}
	e := &expression{operator: sequence}
	if pattern != "" {
		e = p.union()
	}
	if p.at < len(p.text) {
		p.fail("end-of-string expected at position %d", p.at)
	}
	if p.err != nil {
		return nil, p.err
	}
	return compile(e, options.maxStates())
}

// regexpParser moves to the end on its first error, so callers need not check.
type regexpParser struct {
	Options
	text      []rune
	at, depth int
	err       error
}

func (p *regexpParser) fail(format string, args ...any) {
	p.err, p.at = cmp.Or(p.err, fmt.Errorf(format, args...)), len(p.text)
}

func (p *regexpParser) sees(choices string) bool {
	return p.at < len(p.text) && strings.ContainsRune(choices, p.text[p.at])
}

func (p *regexpParser) takes(choice string) bool {
	seen := p.sees(choice)
	if seen {
		p.at++
	}
	return seen
}

func (p *regexpParser) takesIf(flag Syntax, choice string) bool {
	return p.Syntax&flag != 0 && p.takes(choice)
}

func (p *regexpParser) expect(closer string) {
	if !p.takes(closer) {
		p.fail("expected '%s' at position %d", closer, p.at)
	}
}

// until returns the text before a closer, and passes that.
func (p *regexpParser) until(closer string) string {
	start := p.at
	for p.at < len(p.text) && !p.sees(closer) {
		p.at++
	}
	defer p.expect(closer)
	return string(p.text[start:p.at])
}

func (p *regexpParser) union() *expression {
	parts := []*expression{p.intersection()}
	for p.takes("|") {
		parts = append(parts, p.intersection())
	}
	return combined(either, parts...)
}

func (p *regexpParser) intersection() *expression {
	parts := []*expression{p.concatenation()}
	for p.takesIf(Intersection, "&") {
		parts = append(parts, p.concatenation())
	}
	return combined(both, parts...)
}

func (p *regexpParser) concatenation() *expression {
	parts := []*expression{p.repetition()}
	for p.at < len(p.text) && !p.sees(")|") && (p.Syntax&Intersection == 0 || !p.sees("&")) {
		parts = append(parts, p.repetition())
	}
	return combined(sequence, parts...)
}

func (p *regexpParser) nest() {
	p.depth++
	if p.depth > maxNesting {
		p.fail("%w", ErrTooComplex)
	}
}

func (p *regexpParser) repetition() *expression {
	defer func(depth int) { p.depth = depth }(p.depth)
	for e := p.complement(); ; p.nest() {
		switch {
		case p.takes("?"):
			e = repeated(e, 0, 1)
		case p.takes("*"):
			e = repeated(e, 0, -1)
		case p.takes("+"):
			e = repeated(e, 1, -1)
		case p.takes("{"):
			least, most := p.bounds()
			e = repeated(e, least, most)
		default:
			return e
		}
	}
}

func (p *regexpParser) bounds() (least, most int) {
	least = p.number()
	if least < 0 {
		p.fail("integer expected at position %d", p.at)
	}
	most = least
	if p.takes(",") {
		most = p.number()
	}
	p.expect("}")
	if most >= 0 && most < least {
		p.fail("invalid repetition range(out of order): %d..%d", least, most)
	}
	return least, most
}

// number returns -1 if there is none.
func (p *regexpParser) number() int {
	const huge = 1 << 30
	n := -1
	for p.takes("0123456789") {
		n = min(huge, max(n, 0)*10+int(p.text[p.at-1]-'0'))
	}
	return n
}

func (p *regexpParser) complement() *expression {
	p.nest()
	switch {
	case p.takesIf(Complement, "~"):
		return combined(not, p.complement())
	case p.takes("["):
		return p.class()
	case p.takes("."):
		return anyCharacter()
	case p.takesIf(Empty, "#"):
		return &expression{}
	case p.takesIf(AnyString, "@"):
		return repeated(anyCharacter(), 0, -1)
	case p.takesIf(Interval, "<"):
		return p.interval(p.until(">"))
	case p.takes(`"`):
		return literal(p.until(`"`), p.FoldCase)
	case p.takes("("):
		if p.takes(")") {
			return literal("", false)
		}
		defer p.expect(")")
		return p.union()
	}
	if ranges := p.shorthand(); ranges != nil {
		return &expression{ranges: ranges}
	}
	return character(p.character(), p.FoldCase)
}

func literal(text string, foldCase bool) *expression {
	e := &expression{operator: sequence}
	for _, r := range text {
		e.parts = append(e.parts, character(r, foldCase))
	}
	return e
}

func (p *regexpParser) character() rune {
	p.takes(`\`)
	if p.at == len(p.text) {
		p.fail("unexpected end-of-string")
		return 0
	}
	p.at++
	return p.text[p.at-1]
}

var shorthands = map[rune][]runeRange{
	'd': {{'0', '9'}},
	's': {{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}},
	'w': {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}},
}

// shorthand reads a class such as \d or \W, if one is next.
func (p *regexpParser) shorthand() []runeRange {
	if !p.sees(`\`) || p.at+1 == len(p.text) || p.text[p.at+1] > unicode.MaxASCII || !unicode.IsLetter(p.text[p.at+1]) {
		return nil
	}
	letter := p.text[p.at+1]
	ranges := shorthands[unicode.ToLower(letter)]
	p.at += 2
	if ranges == nil {
		p.fail(`invalid character class \%c`, letter)
	}
	if unicode.IsUpper(letter) {
		return negated(ranges)
	}
	return ranges
}

func (p *regexpParser) class() *expression {
	negate := p.takes("^")
	var ranges []runeRange
	for first := true; first || p.at < len(p.text) && !p.sees("]"); first = false {
		if known := p.shorthand(); known != nil {
			ranges = append(ranges, known...)
		} else if from := p.character(); !p.takes("-") {
			ranges = append(ranges, character(from, p.FoldCase).ranges...)
		} else if to := p.character(); to >= from {
			ranges = append(ranges, runeRange{from, to})
		} else {
			p.fail("invalid range: from (%d) cannot be > to (%d)", from, to)
		}
	}
	p.expect("]")
	if negate {
		ranges = negated(ranges)
	}
	return &expression{ranges: ranges}
}

func negated(ranges []runeRange) (rest []runeRange) {
	var next rune
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b runeRange) int { return int(a.first - b.first) }) {
		if r.first > next {
			rest = append(rest, runeRange{next, r.first - 1})
		}
		next = max(next, r.last+1)
	}
	if next <= unicode.MaxRune {
		rest = append(rest, runeRange{next, unicode.MaxRune})
	}
	return rest
}

// interval reads decimal numbers in a range. Bounds of one length fix the number
// of digits; otherwise any number of zeros may lead.
func (p *regexpParser) interval(text string) *expression {
	from, to, _ := strings.Cut(text, "-")
	a, errFrom := strconv.ParseUint(from, 10, 31)
	b, errTo := strconv.ParseUint(to, 10, 31)
	if errFrom != nil || errTo != nil || len(from) > maxNesting {
		p.fail("interval syntax error at position %d", p.at-1)
		return &expression{}
	}
	between := func(lo, hi uint64, digits int) *expression {
		return digitsBetween(fmt.Sprintf("%0*d", digits, lo), fmt.Sprintf("%0*d", digits, hi))
	}
	a, b = min(a, b), max(a, b)
	if len(from) == len(to) {
		return between(a, b, len(from))
	}
	byLength := &expression{operator: either}
	for digits, limit := 1, uint64(9); limit/10 <= b; digits, limit = digits+1, limit*10+9 {
		if a <= limit {
			byLength.parts = append(byLength.parts, between(a, min(b, limit), digits))
		}
	}
	return combined(sequence, repeated(character('0', false), 0, -1), byLength)
}

// digitsBetween matches the strings from lo to hi, which have one length.
func digitsBetween(lo, hi string) *expression {
	if lo == "" {
		return literal("", false)
	}
	then := func(first, last byte, rest *expression) *expression {
		return combined(sequence, &expression{ranges: []runeRange{{rune(first), rune(last)}}}, rest)
	}
	zeros, nines := strings.Repeat("0", len(lo)-1), strings.Repeat("9", len(lo)-1)
	if lo[0] == hi[0] || lo[1:] == zeros && hi[1:] == nines {
		return then(lo[0], hi[0], digitsBetween(lo[1:], hi[1:]))
	}
	e := combined(either, then(lo[0], lo[0], digitsBetween(lo[1:], nines)), then(hi[0], hi[0], digitsBetween(zeros, hi[1:])))
	if lo[0]+1 < hi[0] {
		e.parts = append(e.parts, then(lo[0]+1, hi[0]-1, digitsBetween(zeros, nines)))
	}
	return e
}
