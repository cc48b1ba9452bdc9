package fields

import (
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/lexicon"
	"github.com/taut-search/taut/engine/memory"
)

// maxEnumerated bounds the size of an answer.
const maxEnumerated = 10_000

// TermsRequest asks for the first terms of a field that start with a prefix.
type TermsRequest struct {
	Field, Prefix string
	After         *string
	Size          int
	IgnoreCase    bool
	Timeout       time.Duration
	IndexFilter   []byte
}

// ParseTermsRequest reads the body of _terms_enum.
func ParseTermsRequest(body []byte) (*TermsRequest, error) {
	q, timeout := &TermsRequest{Size: 10}, "1s"
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("terms_enum_request", parse.Options{
			parse.Var("field", r.String, &q.Field),
			parse.Var("string", r.String, &q.Prefix),
			parse.Var("size", r.Int, &q.Size),
			parse.Var("case_insensitive", r.Bool, &q.IgnoreCase),
			parse.Var("timeout", r.String, &timeout),
			parse.Func("index_filter", filterInto(r, &q.IndexFilter)),
			parse.Func("search_after", func() error {
				q.After = new(string)
				return r.String(q.After)
			}),
		})
	})
	if err == nil {
		q.Timeout, err = settings.Duration("timeout", timeout)
	}
	switch {
	case err != nil:
	case q.Field == "":
		err = compat.ValidationFailed("field cannot be null")
	case len(q.Prefix) > document.MaxTermLength:
		err = compat.ValidationFailed("prefix string larger than 32766 bytes, which is the maximum allowed term length")
	case q.Size < 1 || q.Size > maxEnumerated:
		err = compat.ValidationFailed("size must be from 1 to 10000")
	case q.Timeout > time.Minute:
		err = compat.ValidationFailed("Timeout cannot be > 1 minute")
	}
	return q, err
}

// Terms returns a shard's first terms, and one more if there is one. A field that holds no keywords, addresses or versions has none.
func (q *TermsRequest) Terms(s *reading.Session, account *memory.Account) ([]string, error) {
	f := s.Mapping.Field(q.Field)
	if out, err := FilterRulesOut(s, q.IndexFilter); out || err != nil || f == nil {
		return nil, err
	}
	switch f.Values.(type) {
	case mapping.IPs:
		return q.decoded(s, f, mapping.IP, true)
	case mapping.Versions:
		return q.decoded(s, f, mapping.Version, q.IgnoreCase)
	}
	if _, keywords := f.Values.(mapping.Keywords); !keywords && f.Type != "constant_keyword" {
		return nil, nil
	}
	machine, err := automaton.Wildcard(automaton.EscapeWildcard(q.Prefix)+"*",
		automaton.Options{FoldCase: q.IgnoreCase, MaxStates: 2 * document.MaxTermLength})
	if err != nil {
		return nil, compat.IllegalArgument("%v", err)
	}
	var start []byte
	if q.After != nil {
		start = append([]byte(*q.After), 0)
	}
	return lexicon.Open(s.Reader, f.Name).First(machine, start, q.Size+1, &memory.Tally{Account: account})
}

// decoded reads all terms of a field of addresses or versions, because they are not ordered by their text.
func (q *TermsRequest) decoded(s *reading.Session, f *mapping.Field, kind mapping.Kind, ignoreCase bool) (terms []string, err error) {
	for e := range lexicon.Open(s.Reader, f.Name).From(nil) {
		if err := s.Context.Err(); err != nil {
			return nil, err
		}
		text := kind.TermText(e.Term())
		start := text[:min(len(text), len(q.Prefix))]
		if (start == q.Prefix || ignoreCase && strings.EqualFold(start, q.Prefix)) && (q.After == nil || text > *q.After) {
			if at, found := slices.BinarySearch(terms, text); !found && at <= q.Size {
				terms = slices.Insert(terms, at, text)[:min(len(terms), q.Size)+1]
			}
		}
	}
	return terms, nil
}

// Merge returns the first of the terms of all shards, and whether they are all that there are.
func (q *TermsRequest) Merge(terms []string) (first []string, complete bool) {
	terms = slices.Compact(slices.Sorted(slices.Values(terms)))
	return append([]string{}, terms[:min(len(terms), q.Size)]...), len(terms) <= q.Size
}
