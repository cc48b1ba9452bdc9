// Package analysis turns text into terms, as Lucene's analyzers do.
//
// A tokenizer marks spans of the text, and filters then rewrite the whole
// batch of tokens, so that no interface is called per token and a reused
// Tokens does not allocate.
package analysis

// MaxTokenLength is where tokenizers cut a long token, in UTF-16 code units.
const MaxTokenLength = 255

// Token is one term of a text.
type Token struct {
	Position uint32
	from, to uint32 // the term, in Tokens.terms
}

// Tokens is an analysed text.
type Tokens struct {
	List  []Token
	terms []byte // a copy of the text, then any terms that filters rewrote
}

// Term returns the bytes of a token. They are valid until Tokens is reused.
func (t *Tokens) Term(token Token) []byte { return t.terms[token.from:token.to] }

func (t *Tokens) reset(text string) {
	t.List, t.terms = t.List[:0], append(t.terms[:0], text...)
}

// add makes a span of the text the next token.
func (t *Tokens) add(from, to int) {
	t.List = append(t.List, Token{uint32(len(t.List)), uint32(from), uint32(to)})
}

// Tokenizer adds the tokens of a text.
type Tokenizer func(text string, out *Tokens)

// Filter changes, adds or removes tokens.
type Filter func(*Tokens)

// Analyzer is a tokenizer and its filters. It is safe for concurrent use.
type Analyzer struct {
	Tokenizer Tokenizer
	Filters   []Filter
	// Normalizers are the filters that also apply to a part of a term, such
	// as a prefix or the bound of a range.
	Normalizers []Filter
}

// Standard is the default analyzer.
var Standard = &Analyzer{StandardTokenizer, []Filter{Lowercase}, []Filter{Lowercase}}

var builtIn = map[string]*Analyzer{
	"default":    Standard,
	"standard":   Standard,
	"simple":     {LetterTokenizer, []Filter{Lowercase}, []Filter{Lowercase}},
	"whitespace": {Tokenizer: WhitespaceTokenizer},
	"keyword":    {Tokenizer: KeywordTokenizer},
}

// Named returns a built-in analyzer, or nil.
func Named(name string) *Analyzer { return builtIn[name] }

// Analyze replaces out with the tokens of text.
func (a *Analyzer) Analyze(text string, out *Tokens) {
	out.reset(text)
	a.Tokenizer(text, out)
	for _, filter := range a.Filters {
		filter(out)
	}
}

// Normalize returns text as one term, with the Normalizers applied.
func (a *Analyzer) Normalize(text string) string {
	var out Tokens
	(&Analyzer{Tokenizer: KeywordTokenizer, Filters: a.Normalizers}).Analyze(text, &out)
	return string(out.Term(out.List[0]))
}
