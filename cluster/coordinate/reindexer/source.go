package reindexer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reindex"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
)

// source is a scroll, here or on another cluster.
type source interface {
	// page returns the response with the next page, which the caller closes. It starts the scroll if id is empty.
	page(ctx context.Context, id string, keepAlive time.Duration) (io.ReadCloser, error)
	// clear ends the scroll. A failure does not matter, because the scroll also expires.
	clear(ctx context.Context, id string)
}

func (w *worker) source() source {
	body := w.SearchBody(w.slice, w.Slices)
	if w.Remote == nil {
		request := w.Search
		request.Input.Body, request.AllowPartial = body, new(false)
		request.Input.AnyOrder = w.MaxDocs <= 0 && !w.Sorts()
		return &local{searches: w.Searches, request: request, pool: &w.Node.Memory.Requests, batchBytes: w.Node.Memory.Share(w.Slices)}
	}
	client := &http.Client{
		Transport: &http.Transport{DialContext: (&net.Dialer{Timeout: w.Remote.ConnectTimeout}).DialContext, TLSClientConfig: w.tls},
		// A redirect could lead off the whitelist.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &remote{Remote: w.Remote, indices: w.Indices, body: body, client: client}
}

type local struct {
	searches   *searcher.Service
	request    searcher.Request
	pool       *memory.Pool
	batchBytes int
}

// page runs the search on a goroutine of its own, which fetches hits only as fast as they are read.
func (l *local) page(ctx context.Context, id string, keepAlive time.Duration) (io.ReadCloser, error) {
	reader, writer := io.Pipe()
	page := &localPage{PipeReader: reader}
	page.search.Go(func() {
		output := &memory.Output{Account: memory.Account{Pool: l.pool, Label: "page of a scroll"}, Sink: writer, BatchBytes: l.batchBytes}
		defer output.ReleaseAll()
		writer.CloseWithError(fault.Guard(func() error {
			rest, err := l.search(ctx, id, keepAlive, output)
			if err == nil {
				_, err = writer.Write(rest)
			}
			return err
		}))
	})
	return page, nil
}

func (l *local) search(ctx context.Context, id string, keepAlive time.Duration, output *memory.Output) ([]byte, error) {
	if id != "" {
		return l.searches.Scroll(ctx, nil, searcher.NextPage{ID: id, KeepAlive: keepAlive, Output: output})
	}
	request := l.request
	request.KeepAlive, request.Output = keepAlive, output
	return l.searches.Search(ctx, nil, &request)
}

type localPage struct {
	*io.PipeReader
	search sync.WaitGroup
}

// Close returns once the search has ended.
func (p *localPage) Close() error {
	defer p.search.Wait()
	return p.PipeReader.Close()
}

func (l *local) clear(ctx context.Context, id string) {
	if id != "" {
		_, _ = l.searches.Clear(ctx, []string{id})
	}
}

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

func (r *remote) page(ctx context.Context, id string, keepAlive time.Duration) (io.ReadCloser, error) {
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
		if response, err := r.call(ctx, http.MethodDelete, "_search/scroll", scrollBody(id)); err == nil {
			response.Close()
		}
	}
	r.client.CloseIdleConnections()
}

// call returns the body of a successful response.
func (r *remote) call(ctx context.Context, method, path string, body []byte) (_ io.ReadCloser, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	page := &remotePage{timeout: r.SocketTimeout, cancel: cancel}
	if page.timeout <= 0 {
		page.timeout = noTimeout
	}
	page.timer = time.AfterFunc(r.ConnectTimeout+page.timeout, func() { cancel(context.DeadlineExceeded) })
	defer page.timer.Stop()
	defer func() {
		if err != nil {
			cancel(err)
		}
	}()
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
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		const shownBytes = 1000
		start, _ := io.ReadAll(io.LimitReader(response.Body, shownBytes)) // The status says enough without it.
		return nil, compat.Errorf(max(response.StatusCode, http.StatusBadRequest), "status_exception",
			"the remote answered [%s] with body=%s", response.Status, start)
	}
	page.body = response.Body
	return page, nil
}

// noTimeout stands in for a socket_timeout of 0 or -1.
const noTimeout = 365 * 24 * time.Hour

// remotePage is the body of a response. Each read has the socket timeout, so the time
// that it takes to write the hits between two reads does not count.
type remotePage struct {
	body    io.ReadCloser
	timeout time.Duration
	timer   *time.Timer // cancels the request
	cancel  context.CancelCauseFunc
}

func (p *remotePage) Read(into []byte) (int, error) {
	p.timer.Reset(p.timeout)
	defer p.timer.Stop()
	return p.body.Read(into)
}

func (p *remotePage) Close() error {
	defer p.cancel(nil)
	return p.body.Close()
}

// maxPendingBytes bounds what is read of a page without yielding a batch, and so one document.
const maxPendingBytes = 100 << 20

// meteredPage reserves what has been read of a page, and not yet written.
type meteredPage struct {
	response io.Reader
	account  memory.Account
	pending  int
	err      error // the first, unless it is the end of the page
}

func (p *meteredPage) Read(into []byte) (int, error) {
	n, err := p.response.Read(into)
	p.pending += n
	if refusal := p.reserve(); refusal != nil {
		n, err = 0, refusal
	}
	if !errors.Is(err, io.EOF) {
		p.err = cmp.Or(p.err, err)
	}
	return n, err
}

// reserve never refuses a usual batch, because a page cannot be asked for twice.
func (p *meteredPage) reserve() error {
	const copies = 2 // the hits, and what a script makes of them
	if p.pending > maxPendingBytes {
		return compat.IllegalArgument("Remote responded with a chunk that was too large: a document may have [%s].",
			compat.FormatBytes(maxPendingBytes))
	}
	p.account.Committed = p.pending <= 2*p.account.Pool.Budget().BatchBytes()
	return p.account.Ensure(copies * p.pending)
}
