package reading

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// restrictionKey is all that a restriction depends on, beside the reader.
type restrictionKey struct {
	filter  string
	mapping *mapping.Mapping
}

// RestrictedReader returns a reader of the shard's documents that match a filter,
// which is the JSON of a query that looks up no documents. The caller must Release it.
//
// Requests with the same filter get the same reader, and others never do. Whatever is
// cached with a reader is therefore shared only by those who may see the same documents.
func (s Shard) RestrictedReader(ctx context.Context, filter []byte) (*search.Reader, error) {
	q, err := query.ParseSelfContained("The filter of a restricted reader", filter)
	if err != nil {
		return nil, err
	}
	s.RefuseExpensive = false // the setting is about the queries of users
	session := s.BeginAt(ctx, time.Now())
	compiled, err := session.Compile(q, nil)
	if err != nil {
		return nil, err
	}
	restrict := func() (*search.Reader, error) { return session.restrict(compiled.Query) }
	if session.Clock.Asked() { // the filter may match other documents next time
		return restrict()
	}
	return s.Reader.RestrictOnce(restrictionKey{filter: string(filter), mapping: s.Mapping}, restrict)
}

// restrict runs a filter. It is the only query that runs on hidden documents, and the
// error of a script or a score function could tell their values. Such an error is replaced.
func (s *Session) restrict(filter search.Query) (*search.Reader, error) {
	var pool *memory.Pool
	if s.Memory != nil {
		pool = &s.Memory.Budget().Fielddata
	}
	reader, err := s.Reader.Restrict(s.Context, filter, pool)
	if err == nil && s.scripts.Err() != nil {
		reader.Release()
	}
	err = cmp.Or(s.scripts.Err(), query.RunError(err))
	if err == nil {
		return reader, nil
	}
	if _, inFilter := errors.AsType[*compat.Error](err); inFilter && s.Context.Err() == nil {
		return nil, s.Errorf("the filter that restricts index [%s] failed on a document", s.Index)
	}
	return nil, cmp.Or(context.Cause(s.Context), err)
}
