package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/memory"
)

// serveRoute runs a server whose only route is GET /.
func serveRoute(t *testing.T, handle func(*Server, *exchange) error) (*Server, string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	values := settings.Values{settings.MaxConnections.Name: settings.Text("16")}
	s, _ := New(Config{Memory: memory.New(1 << 30), Settings: values, Logger: slog.New(slog.DiscardHandler)})
	s.router = newRouter([]route{{methods: "GET", paths: "/", handle: handle, endsWithClient: true}})
	go func() { _ = s.Serve(l) }()
	t.Cleanup(func() { _ = s.Shutdown(context.Background()) })
	return s, l.Addr().String()
}

func TestPanicFailsOneRequest(t *testing.T) {
	_, address := serveRoute(t, func(*Server, *exchange) error { panic("boom") })
	for range 2 {
		response, err := http.Get("http://" + address)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != http.StatusInternalServerError || !strings.Contains(string(body), `"status":500`) {
			t.Errorf("got %d %s", response.StatusCode, body)
		}
	}
}

func TestRequestIsCancelled(t *testing.T) {
	for name, cause := range map[string]func(*Server, net.Conn){
		"by a hang-up": func(_ *Server, c net.Conn) { _ = c.Close() },
		"by a shutdown that has run out of time": func(s *Server, _ net.Conn) {
			ctx, cancel := context.WithCancel(context.Background())
			cancel()
			_ = s.Shutdown(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			started, ended := make(chan struct{}), make(chan error, 1)
			s, address := serveRoute(t, func(_ *Server, x *exchange) error {
				close(started)
				<-x.ctx.Done()
				ended <- x.ctx.Err()
				return x.ctx.Err()
			})
			c, err := net.Dial("tcp", address)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			_, _ = fmt.Fprint(c, "GET / HTTP/1.1\r\nHost: taut\r\n\r\n")
			<-started
			cause(s, c)
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("the request ended with %v", err)
			}
		})
	}
}
