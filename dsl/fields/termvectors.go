package fields

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/lexicon"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// TermVector holds the terms of one field of a document.
type TermVector struct {
	Statistics *FieldStatistics `json:"field_statistics,omitempty"`
	Terms      map[string]*Term `json:"terms"`
}

// FieldStatistics are the counts of a field over the document's shard.
type FieldStatistics struct {
	SumDocFreq int64 `json:"sum_doc_freq"`
	DocCount   int   `json:"doc_count"`
	SumTTF     int64 `json:"sum_ttf"`
}

// Term is a term of a TermVector.
type Term struct {
	DocFreq int          `json:"doc_freq,omitempty"`
	TTF     int64        `json:"ttf,omitempty"`
	Freq    int          `json:"term_freq"`
	Tokens  []Occurrence `json:"tokens,omitempty"`
	Score   float32      `json:"score,omitempty"`
}

// Occurrence is one place of a Term.
type Occurrence struct {
	Position *int   `json:"position,omitempty"`
	Start    *int   `json:"start_offset,omitempty"`
	End      *int   `json:"end_offset,omitempty"`
	Payload  []byte `json:"payload,omitempty"`
}

// TermVectors works out the term vectors of a document, as none are stored.
func (q *TermVectorsRequest) TermVectors(s *reading.Session, doc *reading.Document) (map[string]*TermVector, error) {
	vectors := map[string]*TermVector{}
	account := &memory.Account{Pool: s.Memory, Label: "term vectors"}
	defer account.ReleaseAll()
	for _, f := range q.chosen(s.Mapping) {
		terms, err := q.terms(s.Mapping, f, doc, account)
		if err != nil {
			return nil, err
		}
		if len(terms) > 0 {
			vectors[f.Name] = q.withStatistics(s.Reader, f.Name, terms)
		}
	}
	return vectors, nil
}

// chosen returns the fields that are named, or else those whose mapping asks for term vectors.
func (q *TermVectorsRequest) chosen(m *mapping.Mapping) (fields []*mapping.Field) {
	patterns := q.Fields
	if patterns == nil {
		patterns = []string{"*"}
	}
	for _, pattern := range patterns {
		for _, f := range m.Fields(pattern) {
			wanted := q.Fields != nil || q.Document != nil || f.TermVector() != "no"
			if wanted && f.Indexed && f.IndexAnalyzer() != nil && f.Type != "completion" && m.NestedOf(f.Name) == nil &&
				!slices.Contains(fields, f) {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

func (q *TermVectorsRequest) terms(
	m *mapping.Mapping, f *mapping.Field, doc *reading.Document, account *memory.Account,
) (_ map[string]*Term, err error) {
	analyzer, kept := f.IndexAnalyzer(), f.TermVector()
	for pattern, name := range q.Analyzers {
		if compat.Match(pattern, f.Name) {
			if analyzer, err = m.Analyzer(name); err != nil {
				return nil, err
			}
			kept = "no"
		}
	}
	shows := func(detail string) bool { return kept == "no" || q.Document != nil || strings.Contains(kept, detail) }
	b := termVectorBuilder{
		terms:     map[string]*Term{},
		positions: q.Positions && shows("positions"), offsets: q.Offsets && shows("offsets"), payloads: q.Payloads && shows("payloads"),
	}
	if doc.OnlyIndexed(m, f) {
		return b.terms, doc.EachTerm(f.Name, b.addIndexed)
	}
	const bytesPerCharacter = 32 // what the terms and tokens of ordinary text take
	size := account.Held()
	failure := doc.EachText(m, f, func(text string) {
		if err != nil || f.Ignores(text) {
			return
		}
		size += bytesPerCharacter * len(text)
		if err = account.Ensure(size); err == nil {
			err = b.add(analyzer, text, int(f.PositionGap()))
		}
	})
	return b.terms, cmp.Or(err, failure)
}

type termVectorBuilder struct {
	terms                        map[string]*Term
	positions, offsets, payloads bool
	tokens                       analysis.Tokens
	position, offset             int // where the next value starts
}

func (b *termVectorBuilder) add(a *analysis.Analyzer, text string, gap int) error {
	if err := a.Analyze(text, &b.tokens); err != nil {
		return compat.IllegalArgument("%v", err)
	}
	starts, ends := analysis.Offsets{Text: text}, analysis.Offsets{Text: text}
	for _, token := range b.tokens.List {
		word := string(b.tokens.Term(token))
		term := cmp.Or(b.terms[word], new(Term))
		b.terms[word] = term
		var o Occurrence
		term.Freq++
		if b.positions {
			o.Position = new(b.position + int(token.Position))
		}
		if b.offsets {
			o.Start, o.End = new(b.offset+starts.Of(token.Start)), new(b.offset+ends.Of(token.End))
		}
		if b.payloads {
			o.Payload = b.tokens.Payload(token)
		}
		if b.positions || b.offsets || o.Payload != nil {
			term.Tokens = append(term.Tokens, o)
		}
	}
	b.position, b.offset = b.position+int(b.tokens.Positions)+gap, b.offset+analysis.Length(text)+1
	return nil
}

// addIndexed adds a term from the index, which holds no offsets or payloads.
func (b *termVectorBuilder) addIndexed(word []byte, freq int, positions []uint32) {
	term := &Term{Freq: freq}
	b.terms[string(word)] = term
	for i := 0; i < len(positions) && b.positions; i++ {
		term.Tokens = append(term.Tokens, Occurrence{Position: new(int(positions[i]))})
	}
}

// sumOfDocFreqs is the key under which a reader keeps the sum of a field's document frequencies.
type sumOfDocFreqs string

func (q *TermVectorsRequest) withStatistics(r *search.Reader, field string, terms map[string]*Term) *TermVector {
	words, v := lexicon.Open(r, field), &TermVector{Terms: terms}
	if q.Filter != nil {
		q.Filter.apply(words, terms)
	}
	if totals := words.Totals(); q.FieldStatistics {
		sum := search.Derived(r, sumOfDocFreqs(field), words.SumOfDocFreqs)
		v.Statistics = &FieldStatistics{SumDocFreq: sum, DocCount: totals.Docs, SumTTF: totals.Tokens}
	}
	if q.TermStatistics {
		for word, term := range terms {
			term.DocFreq, term.TTF = words.DocFreq([]byte(word)), words.Occurrences([]byte(word))
		}
	}
	return v
}

// apply scores terms by tf-idf, and drops all but the best.
func (f *TermFilter) apply(words *lexicon.Lexicon, terms map[string]*Term) {
	docs := float64(words.Totals().Docs)
	maps.DeleteFunc(terms, func(word string, term *Term) bool {
		docFreq, length := words.DocFreq([]byte(word)), analysis.Length(word)
		term.Score = float32(term.Freq) * float32(math.Log((docs+1)/float64(docFreq+1))+1)
		return term.Freq < f.MinFreq || term.Freq > f.MaxFreq || docFreq < max(f.MinDocFreq, 1) || docFreq > f.MaxDocFreq ||
			length < f.MinWordLength || f.MaxWordLength > 0 && length > f.MaxWordLength
	})
	ranked := slices.SortedFunc(maps.Keys(terms), func(a, b string) int {
		return cmp.Or(cmp.Compare(terms[b].Score, terms[a].Score), cmp.Compare(a, b))
	})
	for _, word := range ranked[min(len(ranked), max(f.MaxTerms, 0)):] {
		delete(terms, word)
	}
}
