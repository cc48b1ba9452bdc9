package analysis

import (
	"errors"
	"unicode/utf8"
)

// ErrTooManyTokens stops an analysis whose output is out of all proportion to its input.
var ErrTooManyTokens = errors.New("the analyzer makes too much of this text: " +
	"the limit is 1,000,000 tokens and 32 MB of terms, plus 16 tokens and 512 bytes for each byte of text")

const bytesPerToken = 32

// tokenLimit leaves room for n-grams of a dozen sizes over a text of any length.
func tokenLimit(textSize int) int { return min(1_000_000+16*textSize, 1<<26) }

// Token is one term of a text. Tokens form a graph: each is an edge from its
// Position to the one PositionLength further on.
type Token struct {
	Position, PositionLength uint32
	Start, End               uint32 // bytes of the original text
	from, to                 uint32 // the term, in Tokens.terms
	payload                  uint32 // one more than its index in Tokens.payloads
	Type                     Type
	Keyword                  bool // stemmers leave it alone
}

// Type says what a token is made of, or what made it.
type Type uint8

// The types of tokens.
const (
	Word Type = iota
	Alphanumeric
	Number
	SoutheastAsian
	Ideographic
	Hiragana
	Katakana
	Hangul
	Emoji
	URL
	Email
	Apostrophe
	Acronym
	Company
	Host
	ChineseOrJapanese
	Single
	Double
	Synonym
	Shingle
	Gram
	Fingerprint
	MinHash
	ChineseWord
	ChineseCharacter
	English
	Arabic
	Letter
)

var typeNames = [...]string{
	"word", "<ALPHANUM>", "<NUM>", "<SOUTHEAST_ASIAN>", "<IDEOGRAPHIC>", "<HIRAGANA>", "<KATAKANA>", "<HANGUL>",
	"<EMOJI>", "<URL>", "<EMAIL>", "<APOSTROPHE>", "<ACRONYM>", "<COMPANY>", "<HOST>", "<CJ>", "<SINGLE>", "<DOUBLE>",
	"SYNONYM", "shingle", "gram", "fingerprint", "MIN_HASH", "CN_WORD", "CN_CHAR", "ENGLISH", "ARABIC", "LETTER",
}

// String returns Lucene's name for the type.
func (t Type) String() string { return typeNames[t] }

// Tokens is an analysed text.
type Tokens struct {
	List []Token
	// Positions is how many the text takes up, with any gaps at its end.
	Positions uint32
	// Reserve, if not nil, is told when the list may grow to many tokens. An error ends the analysis.
	Reserve func(tokens int) error

	terms    []byte   // a copy of the text, then any terms that filters rewrote
	spare    []Token  // the other half of a double buffer; see take
	origins  []uint32 // working memory of Rewrite.correct
	payloads [][]byte
	source   string // the text, before any character filter
	limit    int
	granted  int // tokens that need no further call of Reserve
	err      error
}

// Term returns the bytes of a token. They are valid until Tokens is reused.
func (t *Tokens) Term(token Token) []byte { return t.terms[token.from:token.to:token.to] }

// Payload returns the bytes that a filter attached to a token, or nil.
func (t *Tokens) Payload(token Token) []byte {
	if token.payload == 0 {
		return nil
	}
	return t.payloads[token.payload-1]
}

func (t *Tokens) withPayload(token Token, payload []byte) Token {
	t.payloads = append(t.payloads, payload)
	token.payload = uint32(len(t.payloads))
	return token
}

func (t *Tokens) size() uint32 { return uint32(len(t.source)) }

func (t *Tokens) reset(text string) {
	t.payloads = t.payloads[:0]
	t.List, t.Positions, t.terms = t.List[:0], 0, append(t.terms[:0], text...)
}

// add makes a span of the text the next token.
func (t *Tokens) add(from, to int, kind Type) {
	t.List = append(t.List, Token{
		Position: uint32(len(t.List)), PositionLength: 1, Start: uint32(from), End: uint32(to), from: uint32(from),
		to: uint32(to), payload: 0, Type: kind, Keyword: false,
	})
}

// Add is for tokenizers in other packages: it makes a span of the text the next token.
func (t *Tokens) Add(from, to int, kind Type) { t.add(from, to, kind) }

// full reports whether the analysis has failed. Whatever multiplies tokens stops then.
func (t *Tokens) full() bool {
	if len(t.List) > t.limit || len(t.terms) > bytesPerToken*t.limit {
		t.err = ErrTooManyTokens
	}
	if len(t.List) > t.granted {
		t.reserve(len(t.List))
	}
	return t.err != nil
}

// fewTokens are not worth reserving.
const fewTokens = 1 << 13

// reserve asks for room for so many tokens, and for some more.
func (t *Tokens) reserve(tokens int) {
	t.granted = tokens + tokens/8
	if t.Reserve != nil && t.err == nil {
		t.err = t.Reserve(t.granted)
	}
}

// countWords estimates the tokens of a tokenizer that does not call full: runs of letters and digits,
// whatever else follows a space, and each character of the scripts that have no spaces.
func countWords(text string) (words int) {
	inWord, afterSpace := false, false
	for i := range len(text) {
		c := text[i]
		isWordByte := c >= utf8.RuneSelf || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9'
		if isWordByte && !inWord || afterSpace && c > ' ' || c >= 0xE3 {
			words++
		}
		inWord, afterSpace = isWordByte, c <= ' '
	}
	return words
}

// take empties the list, and returns what it held for a filter to build the new one from.
func (t *Tokens) take() []Token {
	t.List, t.spare = t.spare[:0], t.List
	return t.spare
}

// takeRelative is take for a filter that moves the tokens after those it
// changes. Until restore is called, each Position is the distance from the token before.
func (t *Tokens) takeRelative() (list []Token, restore func()) {
	next, trailing := uint32(0), t.trailingGap()
	for i, token := range t.List {
		t.List[i].Position, next = token.Position+1-next, token.Position+1
	}
	return t.take(), func() {
		next := uint32(0)
		for i := range t.List {
			next = max(next+t.List[i].Position, 1)
			t.List[i].Position = next - 1
		}
		t.Positions = next + trailing
	}
}

// trailingGap counts the positions after the last token's.
func (t *Tokens) trailingGap() uint32 {
	if len(t.List) == 0 {
		return t.Positions
	}
	return t.Positions - min(t.Positions, t.List[len(t.List)-1].Position+1)
}

// emit appends a token to the list.
func (t *Tokens) emit(token Token) { t.List = append(t.List, token) }

// part returns a token with only some bytes of its term.
func (token Token) part(from, to int) Token {
	token.from, token.to = token.from+uint32(from), token.from+uint32(to)
	return token
}

// end is the position that the token leads to.
func (token Token) end() uint32 { return token.Position + token.PositionLength }

// withTerm returns a token with another term.
func (t *Tokens) withTerm(token Token, term []byte) Token {
	start := len(t.terms)
	t.terms = append(t.terms, term...)
	return t.withTail(token, start)
}

// withTail returns a token whose term is what was appended to t.terms since start.
func (t *Tokens) withTail(token Token, start int) Token {
	token.from, token.to = uint32(start), uint32(len(t.terms))
	return token
}
