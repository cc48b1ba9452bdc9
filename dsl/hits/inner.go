package hits

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Inner is the options of one "inner_hits".
type Inner struct {
	*Options
	Name string
}

// ParseInner reads an "inner_hits" object. See ParseOptions for extra.
func ParseInner(r *parse.Reader, more parse.Options) (inner Inner, err error) {
	inner.Options, err = ParseOptions(r, "inner_hits", append(more,
		parse.Var("name", r.String, &inner.Name),
		parse.Var("ignore_unmapped", r.Bool, new(bool)), // the query's own option decides
	))
	return inner, err
}

func readInner(json []byte) (inner Inner, err error) {
	err = parse.Read(json, func(r *parse.Reader) error {
		inner, err = ParseInner(r, nil)
		return err
	})
	return inner, err
}

// InnerQueries checks the inner_hits of a query, and returns the queries within them.
func InnerQueries(q query.Query) (queries []query.Query, err error) {
	for _, json := range query.InnerHitOptions(q) {
		inner, err := readInner(json)
		if err != nil {
			return nil, err
		}
		queries = append(queries, inner.Queries()...)
	}
	return queries, nil
}

// innerWriter searches for the relatives of each hit, and renders them.
type innerWriter struct {
	name    string
	writer  Writer // without a fetcher between hits
	request search.Request
	of      func(doc uint32) search.Query
	matches func() *search.Prepared // bound once for all hits
}

// CheckInnerHits returns the error that fetching a query's inner hits would give, so that the query phase can report it.
func CheckInnerHits(s *reading.Session, wanted []query.InnerHits) error {
	_, err := bindInnerHits(s, wanted)
	return err
}

func bindInnerHits(s *reading.Session, wanted []query.InnerHits) (all []*innerWriter, err error) {
	for i := range wanted {
		w, err := bindInner(s, &wanted[i])
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(other *innerWriter) bool { return other.name == w.name }) {
			return nil, compat.IllegalArgument("[inner_hits] already contains an entry for key [%s]", w.name)
		}
		all = append(all, w)
	}
	return all, nil
}

func bindInner(s *reading.Session, wanted *query.InnerHits) (*innerWriter, error) {
	inner, err := readInner(wanted.Options)
	if err != nil {
		return nil, err
	}
	w := &innerWriter{name: cmp.Or(inner.Name, wanted.DefaultName), request: s.Request(nil), of: wanted.For}
	w.matches = sync.OnceValue(func() *search.Prepared { return s.Prepare(search.NearestExactly{Query: wanted.Query}, true) })
	if err := inner.CheckInnerWindow(s.Shard, w.name); err != nil {
		return nil, err
	}
	w.request.Size, w.request.CountUpTo, w.request.Children = inner.From+inner.Size, search.CountAll, wanted.Path != ""
	if _, err := inner.BindSort(s, s.Mapping.Nested(wanted.Path), &w.request); err != nil {
		return nil, err
	}
	if w.writer, err = inner.NewWriter(s, reading.Compiled{Query: wanted.Query, Named: wanted.Named, InnerHits: wanted.Inner}); err != nil {
		return nil, err
	}
	w.writer.Close()
	return w, nil
}

func (w *Writer) appendInnerHits(dst []byte, doc uint32) (_ []byte, err error) {
	if len(w.extras.inner) == 0 && !w.Grouped {
		return dst, nil
	}
	// A hit is never divided, so its inner hits must fit into memory together.
	account, start := memory.Account{Pool: w.session.Memory, Label: "inner hits"}, len(dst)
	defer account.ReleaseAll()
	reserve := func(dst []byte) error {
		size := len(dst) - start
		// A hit that fits into a batch is paid for by whoever holds the batch, which may be past refusing.
		if account.Pool == nil || size <= account.Pool.Budget().BatchBytes() {
			return nil
		}
		return account.Ensure(bufferCopies * size)
	}
	dst = append(dst, `,"inner_hits":{`...)
	for _, inner := range w.extras.inner {
		inner.writer.fetcher = w.fetcher // the hit itself is written by now
		if dst, err = inner.append(append(compat.AppendString(dst, inner.name), ':'), doc, reserve); err != nil {
			return nil, err
		}
		dst = append(dst, ',')
	}
	return Close(dst, '}'), nil
}

func (w *innerWriter) append(dst []byte, doc uint32, reserve func(dst []byte) error) ([]byte, error) {
	session, options := w.writer.session, w.writer.Options
	w.request.Query = w.matches().Among(w.of(doc))
	found, err := session.Search(&w.request)
	if err != nil {
		return nil, err
	}
	if options.SortKeys() > 0 && !options.TrackScores {
		found.MaxScore = float32(math.NaN())
	}
	dst = AppendTotal(append(dst, `{"hits":{`...), session.Style, found.Total, false)
	dst = append(AppendScore(append(dst, `"max_score":`...), found.MaxScore), `,"hits":[`...)
	for i := options.From; i < len(found.Hits); i++ {
		if dst, err = w.writer.Append(dst, &found.Hits[i]); err != nil {
			return nil, err
		}
		if err := reserve(dst); err != nil {
			return nil, err
		}
		dst = append(dst, ',')
	}
	return append(Close(dst, ']'), "}}"...), nil
}

// AddInnerHits returns the JSON of a Grouped hit with one more of its inner_hits.
func AddInnerHits(hit []byte, name string, inner []byte) []byte {
	dst := slices.Clip(hit[:len(hit)-len("}}")])
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(append(append(compat.AppendString(dst, name), ':'), inner...), "}}"...)
}
