package server

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/compat"
)

// stride is the unit of http.client_timeout: each stride of a request or response must take less
// than that, however long the whole is. A client that sends or reads very slowly is thus cut off
// like one that has stalled, and neither holds memory for long.
const stride = 64 << 10

// deadlineReader reads a request's body.
type deadlineReader struct {
	stream  io.Reader
	http    *fasthttp.RequestCtx
	timeout time.Duration
	due     int // bytes, by the current deadline
}

func (r *deadlineReader) Read(p []byte) (int, error) {
	if r.due <= 0 {
		if err := r.http.SetReadDeadline(time.Now().Add(r.timeout)); err != nil {
			return 0, err
		}
		r.due = stride
	}
	n, err := r.stream.Read(p)
	r.due -= n
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	// A blocked write tells only at its deadline how far it has come, so the wait is cut into parts.
	const parts = 10
	for late, strideEnd := 0, stride; ; late++ {
		if err := c.SetWriteDeadline(time.Now().Add(c.counts.timeout / parts)); err != nil {
			return written, err
		}
		n, err := c.TCPConn.Write(p[written:])
		written += n
		if written >= strideEnd {
			late, strideEnd = 0, written+stride
		}
		if late == parts || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
	}
}

// holdResponse keeps a response's buffer until it has been written, and counts it
// as unsent if it may not fit into the socket's own.
func (c *conn) holdResponse(x *exchange) {
	c.response = x.pooledOut
	if c.response != nil {
		*c.response = x.out
	}
	if len(x.out) > stride {
		c.unsent.Charge(len(x.out))
	}
}

func (c *conn) releaseResponse() {
	c.unsent.ReleaseAll()
	if c.response != nil && cap(*c.response) <= maxPooledResponse {
		responses.Put(c.response)
	}
	c.response = nil
}

// checkUnsent refuses searches while clients leave too many answers unread.
func (s *Server) checkUnsent(r *route) error {
	unsent, limit := s.connections.unsent.Used(), s.connections.unsent.Limit()
	if unsent > limit && strings.HasPrefix(r.task, "indices:data/read/") {
		return compat.Rejected("rejected execution of a search: clients have yet to read [%s] of responses, and the limit is [%s]",
			compat.FormatBytes(unsent), compat.FormatBytes(limit))
	}
	return nil
}
