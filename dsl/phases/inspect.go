package phases

import (
	"context"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/search"
)

// Describe returns the text of the query as a shard would run it.
func Describe(ctx context.Context, q *searchrequest.Request, s *reading.Shard) (string, error) {
	p := begin(ctx, q, s)
	compiled, err := p.compile()
	if err != nil {
		return "", err
	}
	return compiled.String(), nil
}

// CanMatch reports whether the shard is worth searching with the query.
func CanMatch(ctx context.Context, q *searchrequest.Request, s *reading.Shard) (bool, error) {
	p := begin(ctx, q, s)
	compiled, err := p.compile()
	return err == nil && !p.session.CannotMatch(compiled), err
}

// Explain returns the response of _explain for one document. It shows the document
// itself only if the URL parameters ask for its source or for stored fields.
func Explain(
	ctx context.Context, q *searchrequest.Request, s *reading.Shard, id string, params map[string]string,
) (response []byte, found bool, err error) {
	p := begin(ctx, q, s)
	compiled, err := p.compile()
	if err != nil {
		return nil, false, err
	}
	byID, err := p.session.Search(&search.Request{Query: search.TermSet{Field: mapping.IDField, Terms: [][]byte{[]byte(id)}}, Size: 1})
	dst := compat.AppendString([]byte(`{"_index":`), s.Index)
	dst = compat.AppendString(append(dst, `,"_id":`...), id)
	if err != nil || len(byID.Hits) == 0 {
		return append(dst, `,"matched":false}`...), false, err
	}
	doc := byID.Hits[0].Doc
	prepared := p.session.Prepare(compiled, true)
	explanation := prepared.Explain(doc)
	if err := prepared.Err(); err != nil {
		return nil, false, query.RunError(err)
	}
	dst = strconv.AppendBool(append(dst, `,"matched":`...), explanation.Match)
	dst = hits.AppendExplanation(append(dst, `,"explanation":`...), explanation)
	dst, err = appendGet(dst, s, doc, params)
	return append(dst, '}'), true, err
}

func appendGet(dst []byte, s *reading.Shard, doc uint32, params map[string]string) ([]byte, error) {
	filter, given := source.FromParams(func(name string) (string, bool) {
		value, given := params[name]
		return value, given
	})
	wantsSource := given && !filter.Disabled
	storedFields := compat.SplitList(params["stored_fields"])
	if !wantsSource && storedFields == nil {
		return dst, nil
	}
	fetcher := s.Reader.Fetcher()
	defer fetcher.Close()
	stored, err := fetcher.Stored(doc)
	if err != nil {
		return nil, err
	}
	version := s.Reader.Version(doc)
	dst = strconv.AppendInt(append(dst, `,"get":{"_seq_no":`...), version.SeqNo, 10)
	dst = strconv.AppendInt(append(dst, `,"_primary_term":`...), version.Term, 10)
	dst = append(dst, `,"found":true`...)
	if wantsSource && len(stored.Source) > 0 {
		dst, err = filter.Append(append(dst, `,"_source":`...), stored.Source)
	}
	return append(s.Mapping.AppendStoredFields(dst, stored.Fields, storedFields), '}'), err
}
