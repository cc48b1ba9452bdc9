package fields

import (
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// TermVectorsRequest asks for the terms of a stored document, or of an artificial one in the request.
type TermVectorsRequest struct {
	Index, ID, Routing              string
	Document                        []byte
	Version                         *int64
	Realtime                        bool
	Fields                          []string
	Positions, Offsets, Payloads    bool
	FieldStatistics, TermStatistics bool
	Analyzers                       map[string]string // by field
	Filter                          *TermFilter
}

// TermFilter keeps the terms that best tell a document from others.
type TermFilter struct {
	MaxTerms                     int
	MinFreq, MaxFreq             int
	MinDocFreq, MaxDocFreq       int
	MinWordLength, MaxWordLength int
}

// Parse reads a body, which may be blank. Its values replace those already in the request.
func (q *TermVectorsRequest) Parse(body []byte) error {
	if !parse.IsBlank(body) {
		if err := parse.Read(body, q.read); err != nil {
			return err
		}
	}
	return q.check()
}

func (q *TermVectorsRequest) check() error {
	switch {
	case q.Index == "":
		return compat.ValidationFailed("index is missing")
	case (q.ID == "") == (q.Document == nil):
		return compat.ValidationFailed("either [id] or [doc] must be given, but not both")
	}
	return nil
}

func (q *TermVectorsRequest) read(r *parse.Reader) error {
	return r.Options("termvectors", parse.Options{
		parse.Var("_index", r.String, &q.Index),
		parse.Var("_id", r.String, &q.ID),
		parse.Var("routing", r.String, &q.Routing),
		parse.Var("doc", r.Raw, &q.Document),
		parse.Var("positions", r.Bool, &q.Positions),
		parse.Var("offsets", r.Bool, &q.Offsets),
		parse.Var("payloads", r.Bool, &q.Payloads),
		parse.Var("field_statistics", r.Bool, &q.FieldStatistics),
		parse.Var("term_statistics", r.Bool, &q.TermStatistics),
		parse.Var("fieldStatistics", r.Bool, &q.FieldStatistics),
		parse.Var("termStatistics", r.Bool, &q.TermStatistics),
		parse.Var("version_type", r.String, new(string)), // for a read, all version types mean the same
		parse.Func("version", func() error {
			q.Version = new(int64)
			return r.Int64(q.Version)
		}),
		parse.Func("fields", func() error {
			q.Fields = nil
			return r.Strings(&q.Fields)
		}),
		parse.Var("per_field_analyzer", r.StringMap, &q.Analyzers),
		parse.Func("filter", func() error {
			f := &TermFilter{MaxTerms: 25, MaxFreq: math.MaxInt32, MinDocFreq: 1, MaxDocFreq: math.MaxInt32}
			q.Filter = f
			return r.Options("filter", parse.Options{
				parse.Var("max_num_terms", r.Int, &f.MaxTerms),
				parse.Var("min_term_freq", r.Int, &f.MinFreq),
				parse.Var("max_term_freq", r.Int, &f.MaxFreq),
				parse.Var("min_doc_freq", r.Int, &f.MinDocFreq),
				parse.Var("max_doc_freq", r.Int, &f.MaxDocFreq),
				parse.Var("min_word_length", r.Int, &f.MinWordLength),
				parse.Var("max_word_length", r.Int, &f.MaxWordLength),
			})
		}),
	})
}

// ParseMultiTermVectors reads the body of _mtermvectors. Each request starts as a copy of shared.
func ParseMultiTermVectors(body []byte, shared TermVectorsRequest, ids []string) (all []TermVectorsRequest, err error) {
	if !parse.IsBlank(body) {
		err = parse.Read(body, func(r *parse.Reader) error {
			return r.Options("mtermvectors", parse.Options{
				parse.Var("ids", r.Strings, &ids),
				parse.Func("parameters", func() error { return shared.read(r) }),
				parse.Func("docs", func() error {
					return r.OneOrMany(func() error {
						all = append(all, shared)
						return all[len(all)-1].read(r)
					})
				}),
			})
		})
	}
	for _, shared.ID = range ids {
		all = append(all, shared)
	}
	if err == nil && all == nil {
		err = compat.ValidationFailed("multi term vectors: no documents requested")
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = all[i].check()
	}
	return all, err
}
