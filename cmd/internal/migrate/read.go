package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-faster/jx"
	"golang.org/x/sync/errgroup"

	"github.com/taut-search/taut/cmd/internal/client"
)

const (
	// parallelShards keeps both servers busy without crowding out the source's users.
	parallelShards = 4
	keepAlive      = "10m"
	releaseTimeout = 5 * time.Second
)

type document struct {
	ID      string          `json:"_id"`
	Routing string          `json:"_routing"`
	Version int64           `json:"_version"`
	SeqNo   int64           `json:"_seq_no"`
	Source  json.RawMessage `json:"_source"`
	Sort    []int64         `json:"sort"`
	Found   *bool           `json:"found"` // set by a get; nil if that failed
}

type page struct {
	ScrollID string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Shards   struct {
		Total, Successful, Failed int
	} `json:"_shards"`
	Hits  struct{ Hits []document }
	Count int64
}

// read sends a search. It fails on a partial answer, which could be mistaken for the end of the
// documents.
func read(ctx context.Context, server *client.Client, path, body string) (p page, err error) {
	err = server.Do(ctx, http.MethodPost, path, []byte(body), &p)
	if err == nil && (p.TimedOut || p.Shards.Successful < p.Shards.Total) {
		err = fmt.Errorf("some shards of %s did not answer", server.URL)
	}
	return p, err
}

func count(ctx context.Context, server *client.Client, index string) (int64, error) {
	p, err := read(ctx, server, client.Path(index, "_count"), "{}")
	return p.Count, err
}

// refresh refreshes an index. Unassigned replicas are no failure, because no search reaches them
// either.
func refresh(ctx context.Context, server *client.Client, index string) error {
	var p page
	if err := server.Do(ctx, http.MethodPost, client.Path(index, "_refresh"), nil, &p); err != nil {
		return err
	}
	if p.Shards.Failed > 0 {
		return problem("some of its shards could not be refreshed on " + server.URL)
	}
	return nil
}

// get fetches documents by their ids and routing, and fails unless each is known to exist or not.
func get(ctx context.Context, server *client.Client, index string, documents []document, withSource bool) ([]document, error) {
	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) {
		e.FieldStart("docs")
		e.Arr(func(e *jx.Encoder) {
			for n := range documents {
				e.Obj(documents[n].encodeAddress)
			}
		})
	})
	var reply struct{ Docs []document }
	path := client.Path(index, "_mget") + "?_source=" + strconv.FormatBool(withSource)
	if err := server.Do(ctx, http.MethodPost, path, e.Bytes(), &reply); err != nil {
		return nil, err
	}
	if len(reply.Docs) != len(documents) || slices.ContainsFunc(reply.Docs, func(d document) bool { return d.Found == nil }) {
		return nil, fmt.Errorf("%s could not look up some documents", server.URL)
	}
	return reply.Docs, nil
}

// shard is one shard of an index on the source.
type shard struct {
	*migration
	index  *index
	number int
}

func (m *migration) eachShard(ctx context.Context, i *index, work func(context.Context, shard) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelShards)
	for number := range i.shards() {
		group.Go(func() error { return work(ctx, shard{migration: m, index: i, number: number}) })
	}
	return group.Wait()
}

func (s shard) searchPath() string {
	return fmt.Sprintf("%s?preference=_shards:%d", client.Path(s.index.name, "_search"), s.number)
}

// firstFrom returns the lowest sequence number of a document from some number on.
func (s shard) firstFrom(ctx context.Context, from int64) (first int64, found bool, err error) {
	const query = `{"size":1,"_source":false,"track_total_hits":false,"sort":["_seq_no"],"query":{"range":{"_seq_no":{"gte":%d}}}}`
	p, err := read(ctx, s.source, s.searchPath(), fmt.Sprintf(query, from))
	if err != nil || len(p.Hits.Hits) == 0 {
		return 0, false, err
	}
	if len(p.Hits.Hits[0].Sort) == 0 {
		return 0, false, problem("the source does not sort by _seq_no")
	}
	return p.Hits.Hits[0].Sort[0], true, nil
}

// scroll passes the source's documents that match a query to take, a page at a time.
func (s shard) scroll(ctx context.Context, query string, take func([]document) error) error {
	const body = `{"size":%d,"version":true,"seq_no_primary_term":true,"sort":["_doc"],"query":%s}`
	return scroll(ctx, s.source, s.searchPath()+"&scroll="+keepAlive, fmt.Sprintf(body, s.pageSize(s.index), query), take)
}

func (m *migration) pageSize(i *index) int {
	if limit, err := strconv.Atoi(i.setting("index.max_result_window")); err == nil {
		return min(m.PageSize, limit)
	}
	return m.PageSize
}

func scroll(ctx context.Context, server *client.Client, path, body string, take func([]document) error) error {
	p, err := read(ctx, server, path, body)
	id := p.ScrollID
	defer func() { release(ctx, server, id) }()
	for err == nil && len(p.Hits.Hits) > 0 {
		id = p.ScrollID
		if err := take(p.Hits.Hits); err != nil {
			return err
		}
		p, err = read(ctx, server, "/_search/scroll", fmt.Sprintf(`{"scroll":%q,"scroll_id":%q}`, keepAlive, id))
	}
	return err
}

// release frees a scroll, also after an interrupt. Failing that, it expires.
func release(ctx context.Context, server *client.Client, id string) {
	if id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		_ = server.Do(ctx, http.MethodDelete, "/_search/scroll", map[string]string{"scroll_id": id}, nil)
	}
}
