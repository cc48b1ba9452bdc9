package javaregex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const maxNesting = 100

// modes are the flags that affect the translation. Each lasts to the end of its group.
type modes struct {
	unicode   bool // \w and its like reach beyond ASCII
	unixLines bool // only \n ends a line, as it is for regexp2
	multiline bool
	dotAll    bool
	comments  bool // white space is ignored, and so is the rest of a line after #
}

// set turns on the mode for a flag's letter, or off.
func (m *modes) set(letter rune, on bool) {
	byLetter := map[rune]*bool{'U': &m.unicode, 'd': &m.unixLines, 'm': &m.multiline, 's': &m.dotAll, 'x': &m.comments}
	if mode := byLetter[letter]; mode != nil {
		*mode = on
	}
}

type translator struct {
	modes
	ruby   bool
	rest   string
	groups int
	named  map[string]int
	broken bool

	repeatsGroup bool // without an upper bound
}

func (t *translator) take(size int) string {
	taken := t.rest[:min(size, len(t.rest))]
	t.rest = t.rest[len(taken):]
	return taken
}

func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) upTo(end string) (before string) {
	before, t.rest, _ = strings.Cut(t.rest, end)
	return before
}

func (t *translator) character() string {
	_, size := utf8.DecodeRuneInString(t.rest)
	return t.take(size)
}

// skipComments passes what the flag x has ignored.
func (t *translator) skipComments() {
	for t.comments {
		t.rest = strings.TrimLeft(t.rest, " \t\n\f\r")
		if !t.skip("#") {
			return
		}
		t.upTo("\n")
	}
}

// sequence translates up to the bracket that closes a group.
func (t *translator) sequence(depth int) string {
	var out strings.Builder
	t.skipComments()
	for t.broken = t.broken || depth > maxNesting; t.rest != "" && t.rest[0] != ')' && !t.broken; {
		out.WriteString(t.repeated(t.atom(depth)))
		t.skipComments()
	}
	return out.String()
}

// repeated returns an atom with the repetitions that follow it. Ruby allows several in a row.
func (t *translator) repeated(atom string) string {
	for count := 0; count == 0 || t.ruby && count < maxNesting; count++ {
		t.skipComments()
		repetition := t.repetition()
		if repetition == "" {
			break
		}
		if count > 0 {
			atom = "(?:" + atom + ")"
		}
		isUnbounded := repetition == "*" || repetition == "+" || strings.HasSuffix(repetition, ",}")
		t.repeatsGroup = t.repeatsGroup || isUnbounded && strings.HasPrefix(atom, "(")
		atom += repetition
		// In Ruby, {n}? is not lazy and {n,m}+ is not possessive: each is repeated again.
		inRubyBraces := t.ruby && repetition[0] == '{'
		switch {
		case (!inRubyBraces || strings.Contains(repetition, ",")) && t.skip("?"):
			atom += "?"
		case !inRubyBraces && t.skip("+"):
			atom = "(?>" + atom + ")"
		}
	}
	return atom
}

// repetition consumes a *, +, ? or bounds in braces. Any other brace is an ordinary character, and
// is not consumed.
func (t *translator) repetition() string {
	if t.rest != "" && strings.IndexByte("*+?", t.rest[0]) >= 0 {
		return t.take(1)
	}
	inside, opens := strings.CutPrefix(t.rest, "{")
	after := strings.TrimLeft(inside, "0123456789,")
	bounds := inside[:len(inside)-len(after)]
	least, most, _ := strings.Cut(bounds, ",")
	if !opens || !strings.HasPrefix(after, "}") || strings.Contains(most, ",") || least == "" && (most == "" || !t.ruby) {
		return ""
	}
	t.rest = after[1:]
	if least == "" {
		return "{0" + bounds + "}"
	}
	return "{" + bounds + "}"
}

// In Java a line also ends at these characters, and at \r\n, inside which no anchor matches.
const (
	otherLineEnds = `\r\x85\u2028\u2029`
	lineEnd       = `(?:\r\n|[` + otherLineEnds + `]|(?<!\r)\n)`
)

// In Ruby, no line starts after a final newline.
const rubyLineStart = `(?:^(?!\z(?<=\n)))`

func (t *translator) atom(depth int) string {
	switch {
	case t.skip("("):
		return t.group(depth + 1)
	case t.skip("["):
		return t.class(depth + 1)
	case t.skip("{"):
		return `\{`
	case t.skip(`\k<`):
		number := t.named[t.upTo(">")]
		t.broken = t.broken || t.ruby && number == 0
		return `(?:\` + strconv.Itoa(number) + ")"
	case !t.unixLines && !t.dotAll && t.skip("."):
		return `[^\n` + otherLineEnds + `]`
	case !t.unixLines && t.multiline && t.skip("^"):
		return `(?:(?<![^\n` + otherLineEnds + `])(?!\z|(?<=\r)\n))`
	case t.ruby && t.skip("^"):
		return rubyLineStart
	case t.multiline && t.skip("^"): // and in Java, none in an empty text
		return `(?:^(?!\z))`
	case !t.unixLines && t.multiline && t.skip("$"):
		return `(?=\z|` + lineEnd + `)`
	case !t.unixLines && (t.skip("$") || t.skip(`\Z`)):
		return `(?=` + lineEnd + `?\z)`
	case !t.ruby && t.skip(`\b`):
		return t.wordEdge(true)
	case !t.ruby && t.skip(`\B`):
		return t.wordEdge(false)
	case t.ruby && t.skip(`\K`): // it moves only the start of the whole match, which grok does not use
		return "(?:)"
	case t.skip(`\X`):
		return `(?>\r\n|\P{M}\p{M}*|\p{M}+)`
	case t.skip(`\R`):
		return `(?:\r\n|[` + shorthands["v"] + `])`
	case t.skip(`\`):
		text, isSet, negated := t.escape()
		return bracket(text, isSet, negated)
	}
	return t.character()
}

// wordEdge translates \b, or \B. Since Java 19 they go by the same characters as \w, and a
// non-spacing mark counts as part of the letter before it. regexp2's own always go by Unicode.
func (t *translator) wordEdge(isEdge bool) string {
	after := `(?:[` + shorthands["w"] + `]|\p{Mn}(?<=[\p{L}\p{Nd}]\p{Mn}+))`
	before := `(?:[` + shorthands["w"] + `]|[\p{L}\p{Nd}]\p{Mn}+)`
	if t.unicode {
		after = "[" + unicodeShorthands["w"] + "]"
		before = after
	}
	if isEdge {
		return "(?:(?<=" + before + ")(?!" + after + ")|(?<!" + before + ")(?=" + after + "))"
	}
	return "(?:(?<=" + before + ")(?=" + after + ")|(?<!" + before + ")(?!" + after + "))"
}

func (t *translator) group(depth int) string {
	if t.ruby && t.skip("?#") { // a comment
		t.upTo(")")
		return ""
	}
	if t.ruby && t.skip("?~") {
		return t.absence(depth)
	}
	outside := t.modes
	start := t.groupStart()
	if strings.TrimRight(start, "imsx-") == "?" && t.skip(")") {
		// The group only sets flags, which apply to the rest of the enclosing group.
		switch {
		case start == "?":
			return ""
		case t.ruby: // where that rest becomes a group: a(?i)b|c is a(?i:b|c)
			return "(" + start + ":" + t.sequence(depth) + ")"
		}
		return "(" + start + ")"
	}
	group := "(" + start + t.sequence(depth) + t.take(1)
	t.modes = outside
	return group
}

// absence translates (?~x), which matches any text that does not hold x. That may end within an x.
func (t *translator) absence(depth int) string {
	outside, groups := t.modes, t.groups
	x := t.sequence(depth)
	t.broken = t.broken || !t.skip(")") || t.groups != groups || strings.Contains(x, absenceStart)
	t.modes, t.repeatsGroup = outside, true
	return absenceStart + x + `)[\s\S])*(?:(?=` + x + `)(?:[\s\S](?<!` + x + `))+)?)`
}

// absenceStart is how an absence is known. One within another is refused, as each triples the expression.
const absenceStart = "(?:(?:)(?:(?!"

func (t *translator) groupStart() string {
	switch {
	case t.ruby && !strings.HasPrefix(t.rest, "?"):
		return "?:"
	case !t.skip("?"):
		t.groups++
		return ""
	case t.skip("<="):
		return "?<="
	case t.skip("<!"):
		return "?<!"
	case t.skip("<"):
		// A named group becomes a plain one, because regexp2 would number it after all the others.
		t.groups++
		t.named[t.upTo(">")] = t.groups
		return ""
	}
	flags := t.take(len(t.rest) - len(strings.TrimLeft(t.rest, "idmsuxU-")))
	if t.ruby {
		flags = strings.ReplaceAll(flags, "m", "s")
	}
	for i, letter := range flags {
		t.set(letter, !strings.Contains(flags[:i], "-"))
	}
	return "?" + strings.TrimSuffix(strings.NewReplacer("u", "", "U", "", "d", "").Replace(flags), "-")
}

func bracket(text string, isSet, negated bool) string {
	switch {
	case negated:
		return "[^" + text + "]"
	case isSet:
		return "[" + text + "]"
	}
	return text
}

// class translates a set. Unions and intersections of sets become alternatives and lookaheads.
func (t *translator) class(depth int) string {
	negated := t.skip("^")
	var required, simple string
	var others []string
	union := func() string {
		if simple != "" {
			others = append(others, "["+simple+"]")
		}
		joined := "(?:" + strings.Join(others, "|") + ")"
		simple, others = "", nil
		return joined
	}
	for first := true; first || !t.skip("]"); first = false {
		switch {
		case t.rest == "" || depth > maxNesting || t.broken:
			t.broken = true
			return ""
		case t.skip("&&"):
			required += "(?=" + union() + ")"
		case t.ruby && t.atPOSIXClass():
			others = append(others, t.posixClass())
		case t.skip("["):
			others = append(others, t.class(depth+1))
		case t.skip(`\`):
			if text, isSet, not := t.escape(); not {
				others = append(others, bracket(text, true, true))
			} else {
				simple += text
				if isSet && t.skip("-") {
					simple += `\-`
				}
			}
		case t.rest[0] == '^' || t.rest[0] == ']':
			simple += `\` + t.take(1)
		default:
			simple += t.character()
		}
	}
	switch {
	case required == "" && others == nil:
		return bracket(simple, true, negated)
	case negated:
		return "(?:(?!" + required + union() + `)[\s\S])`
	}
	return "(?:" + required + union() + ")"
}

const alphabetic = `\p{L}\p{Nl}\p{Other_Alphabetic}`

var shorthands = map[string]string{
	"w": `a-zA-Z0-9_`, "d": `0-9`, "s": `\x20\t-\r`, "v": `\n-\r\x85\u2028\u2029`,
	"h":     `\x20\t\xA0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000`,
	"Lower": `a-z`, "Upper": `A-Z`, "ASCII": `\x00-\x7F`, "Alpha": `a-zA-Z`, "Digit": `0-9`, "Alnum": `a-zA-Z0-9`,
	"Punct": `!-/:-@\x5B-\x60{-~`,
	"Graph": `!-~`, "Print": `\x20-~`, "Blank": `\x20\t`, "Cntrl": `\x00-\x1F\x7F`, "XDigit": `0-9a-fA-F`, "Space": `\x20\t-\r`,
	"IsAlphabetic": alphabetic, "IsLetter": `\p{L}`, "IsDigit": `\p{Nd}`, "IsPunctuation": `\p{P}`, "IsLowercase": `\p{Ll}`,
	"IsUppercase":   `\p{Lu}`,
	"IsWhite_Space": `\s`, "javaLowerCase": `\p{Ll}`, "javaUpperCase": `\p{Lu}`, "javaWhitespace": `\s`,
	"javaLetter": `\p{L}`, "javaDigit": `\p{Nd}`, "javaLetterOrDigit": `\p{L}\p{Nd}`, "javaAlphabetic": alphabetic,
	"InCombiningDiacriticalMarks": `\u0300-\u036F`, "InBasicLatin": `\x00-\x7F`, "InGreek": `\u0370-\u03FF`,
	"InCyrillic": `\u0400-\u04FF`, "InHebrew": `\u0590-\u05FF`, "InArabic": `\u0600-\u06FF`, "InHiragana": `\u3040-\u309F`,
	"InKatakana": `\u30A0-\u30FF`, "InCJKUnifiedIdeographs": `\u4E00-\u9FFF`,
}

var unicodeShorthands = map[string]string{
	"w": `\p{L}\p{Nl}\p{M}\p{Nd}\p{Pc}\u200C\u200D`, "d": `\d`, "s": `\s`, "Space": `\s`, "Digit": `\d`, "Lower": `\p{Ll}`, "Upper": `\p{Lu}`,
	"Alpha": alphabetic, "Alnum": alphabetic + `\d`, "Punct": `\p{P}`,
}

// escape translates what follows a backslash. A set comes without its brackets.
func (t *translator) escape() (text string, isSet, negated bool) {
	letter := t.character()
	name := strings.ToLower(letter)
	switch {
	case letter == "Q" && !t.ruby:
		return literal(t.upTo(`\E`)), false, false
	case letter == "x" && t.skip("{"):
		code, err := strconv.ParseInt(t.upTo("}"), 16, 32)
		t.broken = t.broken || err != nil
		return literal(string(rune(code))), false, false
	case letter == "u":
		return literal(string(t.utf16Escape())), false, false
	case letter == "0" && !t.ruby:
		return literal(string(t.octalEscape())), false, false
	case name == "p" && t.ruby && t.skip("{"):
		return t.rubyProperty(letter == "P")
	case t.ruby && letter != "" && strings.Contains(rubyPlainLetters, letter):
		return letter, false, false
	case name == "p" && t.skip("{"):
		name = t.upTo("}")
	case name == "p":
		name = t.character()
	case letter == "v" && t.ruby:
		return literal("\v"), false, false
	case name == "h" && t.ruby:
		name = "XDigit"
	case shorthands[name] != "":
	case strings.ContainsFunc(letter, func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	}), letter == "":
		return `\` + letter, false, false
	default:
		return literal(letter), false, false
	}
	text = shorthands[name]
	if t.unicode && unicodeShorthands[name] != "" {
		text = unicodeShorthands[name]
	} else if text == "" {
		text = `\p{` + strings.TrimPrefix(name[strings.IndexByte(name, '=')+1:], "Is") + `}`
	}
	return text, true, letter != strings.ToLower(letter)
}

// utf16Escape reads the digits of \uXXXX. A pair of escaped surrogates is one character.
func (t *translator) utf16Escape() rune {
	unit := func(digits string) rune {
		code, err := strconv.ParseUint(digits, 16, 16)
		t.broken = t.broken || err != nil || len(digits) < 4
		return rune(code)
	}
	first := unit(t.take(4))
	if utf16.IsSurrogate(first) && len(t.rest) >= len(`\uXXXX`) && strings.HasPrefix(t.rest, `\u`) {
		if pair := utf16.DecodeRune(first, unit(t.rest[2:6])); pair != utf8.RuneError {
			t.take(len(`\uXXXX`))
			return pair
		}
	}
	return first
}

// octalEscape reads the one to three digits after \0, as long as they fit a byte.
func (t *translator) octalEscape() (code rune) {
	digits := 0
	for ; digits < 3 && t.rest != "" && t.rest[0] >= '0' && t.rest[0] <= '7' && code < 0o40; digits++ {
		code = 8*code + rune(t.take(1)[0]-'0')
	}
	t.broken = t.broken || digits == 0
	return code
}

func literal(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf {
			fmt.Fprintf(&out, `\x%02X`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
