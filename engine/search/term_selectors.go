package search

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/segment"
)

type termSeq = iter.Seq[*segment.TermIterator]

// TermSet is the TermPattern of some given terms.
type TermSet struct {
	Field string
	Terms [][]byte
}

func (q TermSet) field() string                      { return q.Field }
func (q TermSet) bind(b *binder, boost float32) plan { return b.bindTerms(q.sorted(), boost) }

func (q TermSet) String() string {
	terms := make([]string, len(q.Terms))
	for i, term := range q.Terms {
		terms[i] = printable(term)
	}
	return q.Field + ":(" + strings.Join(terms, " ") + ")"
}

func (q TermSet) accepts(term []byte) bool {
	return slices.ContainsFunc(q.Terms, func(own []byte) bool { return bytes.Equal(own, term) })
}

func (q TermSet) sorted() TermSet {
	if !slices.IsSortedFunc(q.Terms, bytes.Compare) {
		q.Terms = slices.SortedFunc(slices.Values(q.Terms), bytes.Compare)
	}
	return q
}

func (q TermSet) terms(it *segment.TermIterator, _ *control) termSeq {
	return func(yield func(*segment.TermIterator) bool) {
		terms := q.sorted().Terms
		for i, term := range terms {
			// The last seek may already have landed on this term, or passed it.
			if i == 0 && !it.SeekCeil(term) || bytes.Compare(it.Term(), term) < 0 && !it.Advance(term) {
				return
			}
			if repeat := i > 0 && bytes.Equal(terms[i-1], term); !repeat && bytes.Equal(it.Term(), term) && !yield(it) {
				return
			}
		}
	}
}

// TermRange is the TermPattern of the terms between two bounds. A nil bound is open.
type TermRange struct {
	Field                  string
	Min, Max               []byte
	ExcludeMin, ExcludeMax bool
}

func (q TermRange) field() string                      { return q.Field }
func (q TermRange) bind(b *binder, boost float32) plan { return b.bindTerms(q, boost) }

func (q TermRange) String() string {
	return fmt.Sprintf("%s:%c%s TO %s%c", q.Field, "[{"[oneIf(q.ExcludeMin)], cmp.Or(printable(q.Min), "*"),
		cmp.Or(printable(q.Max), "*"), "]}"[oneIf(q.ExcludeMax)])
}

func (q TermRange) accepts(term []byte) bool {
	return (q.Min == nil || bytes.Compare(term, q.Min) >= oneIf(q.ExcludeMin)) &&
		(q.Max == nil || bytes.Compare(q.Max, term) >= oneIf(q.ExcludeMax))
}

func (q TermRange) ordinals(it *segment.TermIterator) (first, end int) {
	place := func(bound []byte, after bool) int {
		if it.SeekExact(bound) && after {
			return it.Ordinal() + 1
		}
		return it.Ordinal()
	}
	end = it.Len()
	if q.Max != nil {
		end = place(q.Max, !q.ExcludeMax)
	}
	if q.Min != nil {
		first = place(q.Min, q.ExcludeMin)
	}
	return first, end
}

func (q TermRange) terms(it *segment.TermIterator, c *control) termSeq {
	return func(yield func(*segment.TermIterator) bool) {
		for ordinal, end := q.ordinals(it); ordinal < end && !c.stoppedAt(ordinal); ordinal++ {
			it.SeekOrdinal(ordinal)
			if !yield(it) {
				return
			}
		}
	}
}

// Prefix is the TermPattern of the terms that start alike.
type Prefix struct {
	Field  string
	Prefix []byte
}

func (q Prefix) field() string                                      { return q.Field }
func (q Prefix) String() string                                     { return q.Field + ":" + printable(q.Prefix) + "*" }
func (q Prefix) bind(b *binder, boost float32) plan                 { return b.bindTerms(q, boost) }
func (q Prefix) accepts(term []byte) bool                           { return bytes.HasPrefix(term, q.Prefix) }
func (q Prefix) ordinals(it *segment.TermIterator) (first, end int) { return q.asRange().ordinals(it) }
func (q Prefix) terms(it *segment.TermIterator, c *control) termSeq { return q.asRange().terms(it, c) }

func (q Prefix) asRange() TermRange {
	r := TermRange{Field: q.Field, Min: q.Prefix, ExcludeMax: true}
	for i, c := range q.Prefix {
		if c < 0xFF {
			r.Max = q.Prefix[: i+1 : i+1]
		}
	}
	r.Max = bytes.Clone(r.Max)
	if r.Max != nil {
		r.Max[len(r.Max)-1]++
	}
	return r
}

// TermFilter is the TermPattern of the terms within inclusive bounds that a
// function accepts. The function is called in parallel.
type TermFilter struct {
	Field    string
	Min, Max []byte
	Accept   func(term []byte) bool
	// Key, if not empty, tells Accept from every other function, which lets the matches be cached.
	Key string
}

func (q TermFilter) field() string                      { return q.Field }
func (q TermFilter) bounds() TermRange                  { return TermRange{Field: q.Field, Min: q.Min, Max: q.Max} }
func (q TermFilter) String() string                     { return "filter(" + q.bounds().String() + ")" }
func (q TermFilter) bind(b *binder, boost float32) plan { return b.bindTerms(q, boost) }
func (q TermFilter) accepts(term []byte) bool           { return q.bounds().accepts(term) && q.Accept(term) }

func (q TermFilter) terms(it *segment.TermIterator, c *control) termSeq {
	return func(yield func(*segment.TermIterator) bool) {
		for range q.bounds().terms(it, c) {
			if q.Accept(it.Term()) && !yield(it) {
				return
			}
		}
	}
}

// Automaton is the TermPattern of a wildcard or regular expression.
type Automaton struct {
	Field   string
	DFA     *automaton.DFA
	Pattern string // as the user wrote it
	// Trigrams, if not nil, caches a table of each dictionary's trigrams, by which most of its terms are skipped.
	Trigrams *memory.Budget
}

func (q Automaton) field() string                      { return q.Field }
func (q Automaton) String() string                     { return q.Field + ":" + q.Pattern }
func (q Automaton) bind(b *binder, boost float32) plan { return b.bindTerms(q, boost) }
func (q Automaton) accepts(term []byte) bool           { return q.DFA.Matches(term) }

func (q Automaton) terms(it *segment.TermIterator, c *control) termSeq {
	var mayMatch func(block int) bool
	if q.Trigrams != nil {
		mayMatch = it.BlockFilter(q.DFA.Literals(), q.Trigrams)
	}
	wanted := func() func(block int) bool { // for one goroutine
		stopped := false
		return func(block int) bool {
			stopped = stopped || c.stoppedAt(block)
			return !stopped && (mayMatch == nil || mayMatch(block))
		}
	}
	if sieve := q.DFA.Sieve(); sieve != nil {
		return termSearch(func(it *segment.TermIterator, first, end int, found func() bool) {
			it.Sift(sieve, first, end, wanted(), func() bool { return !isASCII(it.Term()) && !q.accepts(it.Term()) || found() })
		}).inParts(it)
	}
	if mayMatch == nil || !it.FewBlocks(mayMatch) {
		return walk(q.DFA, c).atOnce(it)
	}
	return func(yield func(*segment.TermIterator) bool) {
		it.VisitBlocks(wanted(), func() bool { return !q.accepts(it.Term()) || yield(it) })
	}
}

// isASCII reports whether a sieve has the last word on a term.
func isASCII(term []byte) bool {
	var all byte
	for _, b := range term {
		all |= b
	}
	return all < utf8.RuneSelf
}

// Accepted is the TermPattern of the terms that any machine accepts.
type Accepted struct {
	Field   string
	Machine automaton.Machine
	Name    string // to print
}

func (q Accepted) field() string                      { return q.Field }
func (q Accepted) String() string                     { return q.Name }
func (q Accepted) bind(b *binder, boost float32) plan { return b.bindTerms(q, boost) }
func (q Accepted) accepts(term []byte) bool           { return q.Machine.Accepts(automaton.Run(q.Machine, term)) }
func (q Accepted) terms(it *segment.TermIterator, c *control) termSeq {
	return walk(q.Machine, c).atOnce(it)
}
