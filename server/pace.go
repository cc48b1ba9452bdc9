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

// A request or response of any size gets as long as it needs, while each stride of
// it takes less than http.client_timeout. A client that trickles is thus cut off
// like one that has stalled, and neither holds memory for long.
const stride = 64 << 10

// pacedReader reads a request's body.
type pacedReader struct {
	stream  io.Reader
	http    *fasthttp.RequestCtx
	timeout time.Duration
	due     int // bytes, by the current deadline
}

func (r *pacedReader) Read(p []byte) (int, error) {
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
	for {
		if err := c.SetWriteDeadline(time.Now().Add(c.counts.timeout)); err != nil {
			return written, err
		}
		n, err := c.TCPConn.Write(p[written:])
		if written += n; n >= stride && errors.Is(err, os.ErrDeadlineExceeded) {
			continue
		}
		if c.unwritten.Add(-int64(written)) <= 0 {
			c.hold(0)
		}
		return written, err
	}
}

// hold counts a response as unsent until so many bytes have been written.
func (c *conn) hold(size int64) {
	c.unwritten.Store(size)
	if change := size - c.held.Swap(size); change != 0 {
		c.counts.unsent.Add(change)
	}
}

// holdResponse counts a response that may not fit into the socket's buffer.
func holdResponse(c *fasthttp.RequestCtx, size int) {
	if socket, ok := socketOf(c); ok && size > stride {
		socket.hold(int64(size))
	}
}

// checkUnsent refuses searches while clients leave too many answers unread.
func (s *Server) checkUnsent(r *route) error {
	if unsent := s.connections.unsent.Load(); unsent > s.maxUnsent && strings.HasPrefix(r.task, "indices:data/read/") {
		return compat.Rejected("rejected execution of a search: clients have yet to read [%s] of responses, and the limit is [%s]",
			compat.FormatBytes(unsent), compat.FormatBytes(s.maxUnsent))
	}
	return nil
}
