package search

import (
	"context"
	"strconv"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/search"
)

// HasQuery reports whether the request gave one.
func (q *Request) HasQuery() bool { return q.query != query.MatchAll }

// Describe returns the query as a shard would run it, or why it could not.
func (q *Request) Describe(ctx context.Context, s *Shard) (string, error) {
	compiled, err := q.on(ctx, s).compile()
	if err != nil {
		return "", err
	}
	return compiled.String(), nil
}

// CanMatch reports whether the shard is worth searching with the query.
func (q *Request) CanMatch(ctx context.Context, s *Shard) (bool, error) {
	r := q.on(ctx, s)
	compiled, err := r.compile()
	return err == nil && !r.scope.CannotMatch(compiled), err
}

// ExplainDocument returns the response of _explain. It shows the document itself
// only if the request has a filter for its source, or names stored fields.
func (q *Request) ExplainDocument(
	ctx context.Context, s *Shard, id string, params map[string]string,
) (response []byte, found bool, err error) {
	r := q.on(ctx, s)
	compiled, err := r.compile()
	if err != nil {
		return nil, false, err
	}
	byID, err := r.scope.Search(&search.Request{Query: search.TermSet{Field: mapping.IDField, Terms: [][]byte{[]byte(id)}}, Size: 1})
	dst := compat.AppendString(append(compat.AppendString([]byte(`{"_index":`), s.Index), `,"_id":`...), id)
	if err != nil || len(byID.Hits) == 0 {
		return append(dst, `,"matched":false}`...), false, err
	}
	doc, prepared := byID.Hits[0].Doc, r.scope.Prepare(compiled, true)
	explanation := prepared.Explain(doc)
	if err := prepared.Err(); err != nil {
		return nil, false, query.RunError(err)
	}
	dst = strconv.AppendBool(append(dst, `,"matched":`...), explanation.Match)
	dst, err = appendGet(hits.AppendExplanation(append(dst, `,"explanation":`...), explanation), s, doc, params)
	return append(dst, '}'), true, err
}

func appendGet(dst []byte, s *Shard, doc uint32, params map[string]string) ([]byte, error) {
	filter, wantsSource := source.FromParams(func(name string) (string, bool) {
		value, given := params[name]
		return value, given
	})
	storedFields := compat.SplitList(params["stored_fields"])
	wantsSource = wantsSource && !filter.Disabled
	if !wantsSource && storedFields == nil {
		return dst, nil
	}
	fetcher, version := s.Reader.Fetcher(), s.Reader.Version(doc)
	defer fetcher.Close()
	stored, err := fetcher.Stored(doc)
	dst = strconv.AppendInt(append(dst, `,"get":{"_seq_no":`...), version.SeqNo, 10)
	dst = append(strconv.AppendInt(append(dst, `,"_primary_term":`...), version.Term, 10), `,"found":true`...)
	if wantsSource && len(stored.Source) > 0 {
		dst, err = filter.Append(append(dst, `,"_source":`...), stored.Source)
	}
	return append(s.Mapping.AppendStoredFields(dst, stored.Fields, storedFields), '}'), err
}

// CheckFilter returns why a query cannot be the filter of an alias of an index.
func CheckFilter(filter []byte, index string, m *mapping.Mapping, values settings.Values) error {
	empty := &Shard{Index: index, Reader: search.NewReader(nil), Mapping: m, Settings: values, View: hits.View{Filters: [][]byte{filter}}}
	_, err := (&hits.Scope{Shard: empty, Context: context.Background(), Clock: mapping.NewClock(time.Now())}).Visible()
	return err
}
