package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/memory"
)

// bodyRule says whether a route takes a body.
type bodyRule uint8

const (
	noBody bodyRule = iota
	optionalBody
	requiredBody
	requiredLines // a JSON value on each line
	// These are required too. The write path reserves what their documents become.
	oneDocument
	documentLines
)

func (rule bodyRule) isRequired() bool   { return rule >= requiredBody }
func (rule bodyRule) hasLines() bool     { return rule == requiredLines || rule == documentLines }
func (rule bodyRule) hasDocuments() bool { return rule == oneDocument || rule == documentLines }

// smallBody is what fasthttp has read before a handler runs. Bodies up to this
// size are not counted as in flight, so a flood of bulks starves no search.
const smallBody = 8 << 10

// bodyReader reads request bodies. Each is bounded in length and in time, and
// reserved on its exchange's account as it arrives.
type bodyReader struct {
	maxLength int64
	timeout   time.Duration
}

// chunked is the content length that fasthttp has for a body in chunks.
const chunked = -1

func hasBody(header *fasthttp.RequestHeader) bool {
	return header.ContentLength() > 0 || header.ContentLength() == chunked
}

func (b *bodyReader) read(x *exchange, rule bodyRule) error {
	header := &x.http.Request.Header
	if hasBody(header) {
		if err := b.readStream(x); err != nil {
			return err
		}
	}
	contentType := string(header.ContentType())
	if source, ok := x.params["source"]; ok && len(x.body) == 0 { // for clients that cannot send a body with GET
		x.body, contentType = append(x.body, source...), x.params["source_content_type"]
	}
	x.body = slices.Delete(x.body, 0, len(x.body)-len(parse.TrimBOM(x.body)))
	if rule.hasLines() {
		parse.BlankCommentsInLines(x.body)
	} else {
		parse.BlankComments(x.body)
	}
	switch blank := parse.IsBlank(x.body); {
	case blank && rule.isRequired():
		return compat.Errorf(http.StatusBadRequest, "parse_exception", "request body is required")
	case blank:
		x.body = x.body[:0]
		return nil
	case rule == noBody:
		return compat.IllegalArgument("request [%s %s] does not support having a body", header.Method(), x.http.URI().PathOriginal())
	}
	if err := compat.CheckContentType(contentType); err != nil || rule.hasDocuments() {
		return err
	}
	return x.holdParsed(x.body)
}

// holdParsed reserves what some JSON of the request takes once it is parsed.
func (x *exchange) holdParsed(json []byte) error {
	if len(json) <= smallBody {
		return nil
	}
	return x.parsed.Reserve(parse.Footprint(json))
}

func (b *bodyReader) readStream(x *exchange) error {
	length := int64(x.http.Request.Header.ContentLength()) // handleHeader has checked it
	inflater, err := inflaterFor(x.http.Request.Header.ContentEncoding())
	if err != nil {
		return err
	}
	stream := x.http.RequestBodyStream()
	if length < 0 || length > smallBody {
		stream = &deadlineReader{stream: stream, http: x.http, timeout: b.timeout}
	}
	if inflater != nil { // so that each buffer keeps its use
		x.body, x.packed = x.packed, x.body
	}
	if length >= 0 {
		err = b.readExactly(x, stream, int(length))
	} else if err = b.readUpTo(x, stream, b.maxLength); err == nil && int64(len(x.body)) > b.maxLength {
		err = b.tooLong()
	}
	x.bodyRead = err == nil
	if err != nil || inflater == nil {
		return err
	}
	x.body, x.packed = x.packed, x.body
	return b.inflate(x, inflater)
}

// readExactly reserves room in proportion to what has arrived, so that announcing
// a large body and sending little of it keeps nobody else out.
func (b *bodyReader) readExactly(x *exchange, stream io.Reader, length int) error {
	const growth = 16
	if err := x.checkRoom(length); err != nil {
		return err
	}
	for room := min(length, stride); len(x.body) < length; room = min(length, growth*room) {
		if err := b.reserve(x, room); err != nil {
			return err
		}
		if _, err := io.ReadFull(stream, x.body[len(x.body):room]); err != nil {
			return unreadable(err)
		}
		x.body = x.body[:room]
	}
	return nil
}

// readUpTo reads a body of unknown length, reserving room as it grows. It stops at
// the end, or one byte past a limit.
func (b *bodyReader) readUpTo(x *exchange, stream io.Reader, limit int64) error {
	for room := int64(smallBody); int64(len(x.body)) <= limit; room *= 2 {
		if room >= limit {
			room = limit + 1
		}
		if err := b.reserve(x, int(room)); err != nil {
			return err
		}
		for int64(len(x.body)) < room {
			n, err := stream.Read(x.body[len(x.body):room])
			x.body = x.body[:len(x.body)+n]
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return unreadable(err)
			}
		}
	}
	return nil
}

// reserve makes room for a body of the given size.
func (b *bodyReader) reserve(x *exchange, size int) error {
	if err := x.hold(len(x.packed) + size); err != nil {
		return err
	}
	if size > cap(x.body) {
		x.body = append(make([]byte, 0, size+size/16), x.body...) // the next one of its kind will fit too
	}
	return nil
}

// bytesPerItem is what an item of a request and its answer take, which for short ones is far more than their text.
const bytesPerItem = 512

// holdWithBody reserves the request's body and so many bytes beside it.
func (x *exchange) holdWithBody(bytes int) error { return x.hold(len(x.packed) + len(x.body) + bytes) }

// hold sets the bytes that a request has in flight.
func (x *exchange) hold(bytes int) error {
	if bytes <= smallBody {
		return nil
	}
	err := x.inFlight.Resize(bytes)
	if e, ok := errors.AsType[*memory.LimitError](err); ok && e.Pool != memory.TotalName {
		return compat.Rejected("rejected execution of coordinating operation [coordinating_and_primary_bytes=%d, "+
			"coordinating_operation_bytes=%d, max_coordinating_bytes=%d]", e.Wanted-int64(bytes), bytes, e.Limit)
	}
	return err
}

// checkRoom refuses a body, before it is read, if there is no room for it now.
func (x *exchange) checkRoom(length int) error {
	defer x.inFlight.ReleaseAll()
	return x.hold(length)
}

func (b *bodyReader) tooLong() error {
	return compat.Errorf(http.StatusRequestEntityTooLarge, "content_too_long_exception",
		"the request body is larger than [http.max_content_length], which is [%s]", compat.FormatBytes(b.maxLength))
}

func unreadable(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return compat.Errorf(http.StatusRequestTimeout, "timeout_exception", "the request did not arrive within [http.client_timeout]")
	}
	return compat.IllegalArgument("the request could not be read: %v", err)
}
