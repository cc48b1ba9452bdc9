package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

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
}

type page struct {
	ScrollID string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Shards   struct {
		Total, Successful int
	} `json:"_shards"`
	Hits  struct{ Hits []document }
	Count int64
}

// read refuses a partial answer, which would pass for the end of the documents.
func read(ctx context.Context, server *client.Client, path, body string) (p page, err error) {
	if err = server.Do(ctx, http.MethodPost, path, []byte(body), &p); err == nil && (p.TimedOut || p.Shards.Successful < p.Shards.Total) {
		err = fmt.Errorf("some shards of %s did not answer", server.URL)
	}
	return p, err
}

func count(ctx context.Context, server *client.Client, index string) (int64, error) {
	p, err := read(ctx, server, client.Path(index, "_count"), "{}")
	return p.Count, err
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
	for number := range m.state.Indices[i.name].Next {
		group.Go(func() error { return work(ctx, shard{m, i, number}) })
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
	} else if len(p.Hits.Hits[0].Sort) == 0 {
		return 0, false, problem("the source does not sort by _seq_no")
	}
	return p.Hits.Hits[0].Sort[0], true, nil
}

// scroll hands over the documents that match a query, a page at a time.
func (s shard) scroll(ctx context.Context, query string, take func([]document) error) error {
	size := s.PageSize
	if limit, err := strconv.Atoi(s.index.setting("index.max_result_window")); err == nil {
		size = min(size, limit)
	}
	p, err := read(ctx, s.source, s.searchPath()+"&scroll="+keepAlive, fmt.Sprintf(`{"size":%d,"version":true,"seq_no_primary_term":true,"sort":["_doc"],"query":%s}`, size, query))
	id := p.ScrollID
	defer func() { s.release(ctx, id) }()
	for err == nil && len(p.Hits.Hits) > 0 {
		id = p.ScrollID
		if err = take(p.Hits.Hits); err == nil {
			p, err = read(ctx, s.source, "/_search/scroll", fmt.Sprintf(`{"scroll":%q,"scroll_id":%q}`, keepAlive, id))
		}
	}
	return err
}

// release frees a scroll, also after an interrupt. Failing that, it expires.
func (s shard) release(ctx context.Context, id string) {
	if id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		_ = s.source.Do(ctx, http.MethodDelete, "/_search/scroll", map[string]string{"scroll_id": id}, nil)
	}
}
