package server

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/goccy/go-json"
	"github.com/klauspost/compress/gzip"
	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
)

const (
	opaqueIDHeader = "X-Opaque-Id"
	// minCompressed is the size below which gzip saves next to nothing.
	minCompressed = 256
)

// exchange is one request and its response. It belongs to the handler's goroutine. Its buffers are
// reused by another request once the handler has returned, so whatever outlives the handler must
// be a copy. release empties its accounts, and hands the response to the connection, which
// accounts for it until it is written.
type exchange struct {
	http *fasthttp.RequestCtx
	ctx  context.Context

	subject *security.Subject // nil on a node without authentication

	route         *route   // once the request has been read
	params        params   // of the path and the query
	pathVariables []string // the names of those that the path gave
	body          []byte
	packed        []byte // the body as it came, if that was compressed
	bodyRead      bool
	inFlight      memory.Account // for the body, and the items that it is cut into
	parsed        memory.Account // for what the body is parsed into
	quota         *quota         // of reads or writes that it counts against; nil if neither
	description   string         // the indices, if it is a task

	status    int
	mediaType string // "" if the client named no JSON type
	out       []byte
	pooledOut *[]byte       // nil unless the request's buffers are from the pools
	output    memory.Output // see openOutput
	stream    responseStream
}

// The largest buffers that are kept for the next request.
const maxPooledBody, maxPooledResponse = 16 << 20, 4 << 20

var (
	exchanges = sync.Pool{New: func() any { return &exchange{params: params{}} }}
	responses = sync.Pool{New: func() any { return new([]byte) }}
)

func (s *Server) newExchange(c *fasthttp.RequestCtx) (x *exchange) {
	if s.admission.pooled.acquire() {
		x = exchanges.Get().(*exchange)
		x.pooledOut = responses.Get().(*[]byte)
		x.out = (*x.pooledOut)[:0]
	} else {
		x = &exchange{params: params{}}
	}
	x.http, x.ctx, x.status = c, s.ctx, http.StatusOK
	x.inFlight.Pool, x.inFlight.Label = &s.Memory.InFlight, "<http_request>"
	x.parsed.Pool, x.parsed.Label = &s.Memory.Requests, "parsed request"
	return x
}

// release gives back all but the response, which the connection has yet to write.
func (s *Server) release(x *exchange) {
	if socket, ok := socketOf(x.http.Conn()); ok {
		socket.holdResponse(x)
	}
	x.inFlight.ReleaseAll()
	x.parsed.ReleaseAll()
	x.output.ReleaseAll()
	if x.quota != nil {
		x.quota.release()
	}
	if x.pooledOut == nil {
		return
	}
	s.admission.pooled.release()
	if cap(x.body) <= maxPooledBody && cap(x.packed) <= maxPooledBody {
		clear(x.params)
		*x = exchange{params: x.params, body: x.body[:0], packed: x.packed[:0]}
		exchanges.Put(x)
	}
}

// negotiate picks the response's media type.
func (x *exchange) negotiate(r *route) (err error) {
	if accept := x.http.Request.Header.Peek("Accept"); len(accept) > 0 && string(accept) != "*/*" {
		x.mediaType, err = compat.AcceptedJSON(string(accept))
		// In Elasticsearch a list of media types chooses none of them, so each endpoint answers in its own way.
		if isList := bytes.IndexByte(accept, ',') >= 0; isList && (x.mediaType == "" || r != nil && r.tabular) {
			x.mediaType, err = "", nil
		}
	}
	switch format := x.params["format"]; {
	case format == "json" && x.mediaType == "":
		x.mediaType = compat.MediaJSON
	case r != nil && r.laidOut:
	case (format == "txt" || format == "text") && r != nil && r.tabular:
		x.mediaType = ""
	case format != "" && format != "json":
		return compat.Unsupported("the response format [%s]", format)
	}
	return err
}

// encode makes a typed value the response, unless the call that gave it failed.
func (x *exchange) encode(value any, err error) error {
	if err != nil {
		return err
	}
	encoded, err := json.MarshalWithOption(value, json.DisableHTMLEscape())
	x.out = append(x.out, encoded...)
	return err
}

func (x *exchange) fail(err error) {
	e := coordinate.WireError(err)
	x.status, x.out = e.Status, e.AppendResponse(x.out[:0])
	if isVerbatim(x.mediaType) {
		x.mediaType = ""
	}
	delete(x.params, "filter_path") // an error is never filtered away
}

func (x *exchange) respond(compress bool) {
	if x.output.Started() {
		if x.status == http.StatusOK {
			x.stream.finish(x.out)
		}
		x.out = x.out[:0]
		return
	}
	request, response := &x.http.Request.Header, &x.http.Response
	if !isVerbatim(x.mediaType) && len(x.out) > 0 {
		x.reshape()
	}
	if compress && len(x.out) >= minCompressed && !request.IsHead() && acceptsGzip(request.Peek("Accept-Encoding")) {
		x.out = gzipInPlace(x.out)
		response.Header.SetContentEncoding("gzip")
	}
	x.setHeaders()
	response.SetBodyRaw(x.out)
	if !x.bodyRead && hasBody(request) && !x.skipsBody() {
		closeAfterResponse(x.http)
	}
}

func (x *exchange) setHeaders() {
	header := &x.http.Response.Header
	header.SetStatusCode(x.status)
	header.SetContentType(cmp.Or(x.mediaType, compat.MediaJSON))
	header.Set("X-Elastic-Product", "Elasticsearch")
	if id := x.http.Request.Header.Peek(opaqueIDHeader); len(id) > 0 {
		header.SetBytesV(opaqueIDHeader, id)
	}
}

// skipsBody reports whether the connection outlives the refusal of a body, so that
// a client that is told to come back later needs no new one.
func (x *exchange) skipsBody() bool {
	const maxSkipped = 256 << 10 // what fasthttp reads and drops
	length := x.http.Request.Header.ContentLength()
	return x.status == http.StatusTooManyRequests && length > 0 && length <= maxSkipped && !x.http.Response.ConnectionClose()
}

// reshape applies the parameters that change any JSON response.
func (x *exchange) reshape() {
	if filter := x.params["filter_path"]; filter != "" {
		filtered, err := compat.FilterPath(nil, x.out, filter)
		x.out = append(x.out[:0], filtered...)
		if err != nil {
			x.fail(err)
		}
	}
	if x.params.flag("pretty", false) {
		x.out = compat.AppendPretty(make([]byte, 0, 2*len(x.out)), x.out)
	}
}

func acceptsGzip(header []byte) bool {
	for choice := range bytes.SplitSeq(header, []byte(",")) {
		if name, quality, _ := bytes.Cut(choice, []byte(";")); bytes.EqualFold(bytes.TrimSpace(name), []byte("gzip")) {
			return strings.TrimRight(string(bytes.TrimSpace(quality)), "0.") != "q="
		}
	}
	return false
}

type compressor struct {
	writer *gzip.Writer
	buffer bytes.Buffer
}

var compressors = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return &compressor{writer: writer}
}}

func gzipInPlace(text []byte) []byte {
	c := compressors.Get().(*compressor)
	defer compressors.Put(c)
	c.buffer.Reset()
	c.writer.Reset(&c.buffer)
	_, _ = c.writer.Write(text) // writing to memory does not fail
	_ = c.writer.Close()
	return append(text[:0], c.buffer.Bytes()...)
}
