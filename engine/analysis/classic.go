package analysis

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// rule is one kind of token. The longest match wins, and then the first rule.
type rule struct {
	pattern *regexp.Regexp
	kind    Type
}

func newRule(pattern string, kind Type) rule {
	compiled := regexp.MustCompile(`^(?:` + pattern + `)`)
	compiled.Longest()
	return rule{compiled, kind}
}

var classicRules = sync.OnceValue(func() []rule {
	const (
		cj       = `[\x{3100}-\x{312f}\x{3040}-\x{30ff}\x{31f0}-\x{31ff}\x{3300}-\x{337f}\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{ff65}-\x{ff9f}]`
		letter   = `[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\x{30fc}\x{ff65}-\x{ff9f}]`
		either   = `(?:` + letter + `|\p{Nd})`
		word     = `(?:` + either + `|[\x{0e00}-\x{0e59}])+`
		hasDigit = either + `*\p{Nd}` + either + `*`
		mark     = `[-_/.,]`
	)
	return []rule{
		newRule(word, Alphanumeric),
		newRule(letter+`+(?:'`+letter+`+)+`, Apostrophe),
		newRule(letter+`\.(?:`+letter+`\.)+`, Acronym),
		newRule(letter+`+[&@]`+letter+`+`, Company),
		newRule(word+`(?:[-._]`+word+`)*@`+word+`(?:[-.]`+word+`)+`, Email),
		newRule(word+`(?:\.`+word+`)+`, Host),
		// Every other part of a number has a digit.
		newRule(word+mark+hasDigit+`(?:`+mark+word+mark+hasDigit+`)*(?:`+mark+word+`)?|`+
			hasDigit+mark+word+`(?:`+mark+hasDigit+mark+word+`)*(?:`+mark+hasDigit+`)?`, Number),
		newRule(cj, ChineseOrJapanese),
		newRule(word+`\.(?:`+word+`\.)+`, Host),
	}
})

// Classic finds words by Lucene's old grammar for English. It leaves a gap for one that is too long.
func Classic(longest int) Tokenizer {
	return func(text string, out *Tokens) {
		for at, position := 0, uint32(0); at < len(text); {
			// The window keeps the time linear, and is wider than any token.
			window := text[at:min(len(text), at+4*longest+1024)]
			size, isPlain := plainWord(window)
			kind := Alphanumeric
			if !isPlain {
				size, kind = matchClassic(window)
			}
			if size > 0 && Length(text[at:at+size]) <= longest {
				out.add(at, at+size, kind)
				token := &out.List[len(out.List)-1]
				token.Position = position
				if kind == Host && text[at+size-1] == '.' {
					token.to--
				}
			}
			if size > 0 {
				position++
			}
			at += max(size, runeSize(out.terms[at:]))
		}
	}
}

func matchClassic(text string) (size int, kind Type) {
	for _, r := range classicRules() {
		if found := r.pattern.FindString(text); len(found) > size {
			size, kind = len(found), r.kind
		}
	}
	return size, kind
}

// plainWord returns the length of the ASCII letters and digits that a text starts with, and whether no rule can match more.
func plainWord(text string) (size int, isPlain bool) {
	isWordByte := func(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }
	endsWords := func(at int) bool { return at >= len(text) || text[at] < utf8.RuneSelf && !isWordByte(text[at]) }
	for size < len(text) && isWordByte(text[size]) {
		size++
	}
	// Every longer rule has one sign between two letters or digits.
	return size, endsWords(size) && (size == 0 || endsWords(size+1) || text[size] == ' ')
}

// TidyClassic drops the dots of acronyms and the 's of possessives that Classic found.
func TidyClassic(t *Tokens) {
	for i, token := range t.List {
		switch term := t.Term(token); {
		case token.Type == Acronym:
			t.List[i] = t.withTerm(token, bytes.ReplaceAll(term, []byte("."), nil))
		case token.Type == Apostrophe && (bytes.HasSuffix(term, []byte("'s")) || bytes.HasSuffix(term, []byte("'S"))):
			t.List[i].to -= 2
		}
	}
}

// In addressRules, the first group is a domain that must end in a known suffix.
var addressRules = sync.OnceValue(func() []rule {
	const (
		label  = `[A-Za-z0-9](?:[-A-Za-z0-9]*[A-Za-z0-9])?`
		domain = label + `(?:\.` + label + `)`
		piece  = `(?:[-\w~.!$&'()*+,;=:@/]|%[0-9A-Fa-f]{2})*`
		rest   = `(?::\d{1,5})?(?:/` + piece + `)?(?:\?` + piece + `)?(?:#` + piece + `)?`
		atom   = "[-\\w!#$%&'*+/=?^`{|}~]+"
	)
	return []rule{
		newRule(`(?i:https?|ftp)://(?:[-\w.~%]+(?::[-\w.~%]*)?@)?(?:`+domain+`*|\[[0-9A-Fa-f:.]+\])`+rest+`|(?i:file)://`+piece, URL),
		newRule(`(`+domain+`+)`+rest, URL),
		newRule(atom+`(?:\.`+atom+`)*@(`+domain+`+)`, Email),
	}
})

// URLsAndEmails is the standard tokenizer, but keeps addresses whole.
func URLsAndEmails(longest int) Tokenizer {
	return func(text string, out *Tokens) {
		for at := 0; at < len(text); {
			size, kind := matchAddress(text[at:min(len(text), at+longest)])
			isToken := size > 0
			if !isToken {
				size, isToken = scanUnicode(text[at:], longest)
				kind = typeOfWord(text[at : at+size])
			}
			if isToken {
				out.add(at, at+size, kind)
			}
			at += size
		}
	}
}

func matchAddress(text string) (size int, kind Type) {
	if end := strings.IndexFunc(text, func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf }); end >= 0 {
		text = text[:end]
	}
	if text == "" || !strings.ContainsAny(text[:len(text)-1], ".:") { // no address ends at its only such sign
		return 0, Word
	}
	for _, r := range addressRules() {
		if found := r.pattern.FindStringSubmatch(text); found != nil && len(found[0]) > size && (len(found) == 1 || isDomain(found[1])) {
			size, kind = len(found[0]), r.kind
		}
	}
	return size, kind
}

func isDomain(name string) bool {
	_, known := publicsuffix.PublicSuffix("a." + strings.ToLower(name[strings.LastIndexByte(name, '.')+1:]))
	return known
}
