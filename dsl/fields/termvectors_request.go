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
	return r.Into("termvectors", parse.Into{
		"_index": &q.Index, "_id": &q.ID, "routing": &q.Routing, "doc": &q.Document,
		"positions": &q.Positions, "offsets": &q.Offsets, "payloads": &q.Payloads,
		"field_statistics": &q.FieldStatistics, "term_statistics": &q.TermStatistics,
		"version_type": new(string), // for a read, all version types mean the same
		"version": func() error {
			q.Version = new(int64)
			return r.Int64(q.Version)
		},
		"fields": func() error {
			q.Fields = nil
			return r.Strings(&q.Fields)
		},
		"per_field_analyzer": &q.Analyzers,
		"filter": func() error {
			f := &TermFilter{MaxTerms: 25, MaxFreq: math.MaxInt32, MinDocFreq: 1, MaxDocFreq: math.MaxInt32}
			q.Filter = f
			return r.Into("filter", parse.Into{
				"max_num_terms": &f.MaxTerms, "min_term_freq": &f.MinFreq, "max_term_freq": &f.MaxFreq, "min_doc_freq": &f.MinDocFreq,
				"max_doc_freq": &f.MaxDocFreq, "min_word_length": &f.MinWordLength, "max_word_length": &f.MaxWordLength,
			})
		},
	})
}

// ParseMultiTermVectors reads the body of _mtermvectors. Each request starts as a copy of shared.
func ParseMultiTermVectors(body []byte, shared TermVectorsRequest, ids []string) (all []TermVectorsRequest, err error) {
	if !parse.IsBlank(body) {
		err = parse.Read(body, func(r *parse.Reader) error {
			return r.Into("mtermvectors", parse.Into{
				"ids":        &ids,
				"parameters": func() error { return shared.read(r) },
				"docs": func() error {
					return r.Array(func() error {
						all = append(all, shared)
						return all[len(all)-1].read(r)
					})
				},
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
