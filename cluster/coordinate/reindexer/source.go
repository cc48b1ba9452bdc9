package reindexer

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reindex"
)

// source is a scroll, here or on another cluster.
type source interface {
	// page starts the scroll if id is empty.
	page(ctx context.Context, id string, keepAlive time.Duration) ([]byte, error)
	// clear does its best; a scroll also expires.
	clear(ctx context.Context, id string)
}

func (w *worker) source() source {
	body := w.SearchBody(w.slice, w.Slices)
	if w.Remote == nil {
		request := w.Search
		request.Input.Body, request.AllowPartial = body, new(false)
		return &local{w.Searches, request}
	}
	return &remote{Remote: w.Remote, indices: w.Indices, body: body, client: &http.Client{
		Timeout:       w.Remote.ConnectTimeout + w.Remote.SocketTimeout,
		Transport:     &http.Transport{DialContext: (&net.Dialer{Timeout: w.Remote.ConnectTimeout}).DialContext, TLSClientConfig: w.tls},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // it could lead off the whitelist
	}}
}

type local struct {
	searches *searcher.Service
	request  searcher.Request
}

func (l *local) page(ctx context.Context, id string, keepAlive time.Duration) ([]byte, error) {
	if id != "" {
		return l.searches.Scroll(ctx, nil, searcher.NextPage{ID: id, KeepAlive: keepAlive})
	}
	request := l.request
	request.KeepAlive = keepAlive
	return l.searches.Search(ctx, nil, &request)
}

func (l *local) clear(ctx context.Context, id string) {
	if id != "" {
		_, _ = l.searches.Clear(ctx, []string{id})
	}
}

// maxRemotePage is Elasticsearch's limit too.
const maxRemotePage = 100 << 20

func allowRemote(r *reindex.Remote, whitelist []string) error {
	if !compat.MatchAny(whitelist, r.URL.Host) {
		return compat.IllegalArgument("[%s] not whitelisted in reindex.remote.whitelist", r.URL.Host)
	}
	return nil
}

type remote struct {
	*reindex.Remote
	indices []string
	body    []byte
	client  *http.Client
}

func (r *remote) page(ctx context.Context, id string, keepAlive time.Duration) ([]byte, error) {
	scroll := fmt.Sprintf("?scroll=%dms", keepAlive.Milliseconds())
	if id == "" {
		return r.call(ctx, http.MethodPost, url.PathEscape(strings.Join(r.indices, ","))+"/_search"+scroll, r.body)
	}
	return r.call(ctx, http.MethodPost, "_search/scroll"+scroll, scrollBody(id))
}

func scrollBody(id string) []byte {
	return append(compat.AppendString([]byte(`{"scroll_id":`), id), '}')
}

func (r *remote) clear(ctx context.Context, id string) {
	if id != "" {
		_, _ = r.call(ctx, http.MethodDelete, "_search/scroll", scrollBody(id))
	}
	r.client.CloseIdleConnections()
}

func (r *remote) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(r.URL.String(), "/")+"/"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if r.Username != "" {
		request.SetBasicAuth(r.Username, r.Password)
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, compat.Errorf(http.StatusInternalServerError, "connect_exception", "%v", err)
	}
	defer response.Body.Close()
	switch data, err := io.ReadAll(io.LimitReader(response.Body, maxRemotePage+1)); {
	case response.StatusCode != http.StatusOK:
		return nil, compat.Errorf(max(response.StatusCode, http.StatusBadRequest), "status_exception",
			"the remote answered [%s] with body=%.1000s", response.Status, data)
	case len(data) > maxRemotePage:
		return nil, compat.IllegalArgument("Remote responded with a chunk that was too large. Use a smaller batch size.")
	default:
		return data, err
	}
}
