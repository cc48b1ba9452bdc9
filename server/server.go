// Package server is the HTTP front end. Every endpoint is a row of one route
// table, with its parameters. A handler decodes, calls one method and encodes.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/async"
	"github.com/taut-search/taut/cluster/coordinate/enricher"
	"github.com/taut-search/taut/cluster/coordinate/fieldinfo"
	"github.com/taut-search/taut/cluster/coordinate/get"
	"github.com/taut-search/taut/cluster/coordinate/lifecycle"
	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/coordinate/placement"
	"github.com/taut-search/taut/cluster/coordinate/reindexer"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/coordinate/tables"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/cluster/snapshot"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
)

// idleTimeout is long since clients fail a request that meets a closing connection.
const idleTimeout = 24 * time.Hour

// errStopping answers a request that Shutdown has cancelled. Clients take its status as a reason to try another node.
var errStopping = compat.Errorf(http.StatusServiceUnavailable, "node_closed_exception", "the node is shutting down")

// Config is what a Server serves, and within which limits.
type Config struct {
	Settings settings.Values
	Memory   *memory.Budget
	Logger   *slog.Logger
	TLS      *tls.Config       // nil for plain HTTP
	Security *security.Service // nil to ask for no credentials

	Cluster   *cluster.Node
	Admin     *admin.Services
	Enricher  *enricher.Service
	Lifecycle *lifecycle.Service
	Placement *placement.Service
	Writes    *write.Service
	Gets      *get.Service
	Fields    *fieldinfo.Service
	Searches  *searcher.Service
	Tasks     *tasks.Service
	Async     *async.Service
	Tables    *tables.Service
	Monitor   *monitor.Service
	Reindexes *reindexer.Service
	Snapshots *snapshot.Service
}

// Server answers Elasticsearch's REST API.
type Server struct {
	Config
	http        fasthttp.Server
	router      *router
	bodies      bodyReader
	compress    bool
	cors        *corsPolicy
	connections connections
	admission   *admission
	// trustsLoopback is true if reaching the node is all that it takes to use it, and only this machine can.
	trustsLoopback bool
	statuses       statusCounts

	ctx   context.Context // of every request
	abort context.CancelFunc
}

// New returns a Server that is ready to Serve.
func New(config Config) (*Server, error) {
	cors, err := newCORSPolicy(config.Settings)
	if err != nil {
		return nil, err
	}
	s := &Server{Config: config, cors: cors, router: newRouter(routes), compress: settings.HTTPCompression.Get(config.Settings)}
	s.bodies.maxLength = settings.MaxContentLength.Get(config.Settings)
	s.connections.unsent = &config.Memory.Responses
	s.trustsLoopback = config.Security == nil && security.OnLoopback(config.Settings)
	timeout := settings.ClientTimeout.Get(config.Settings)
	s.bodies.timeout, s.connections.timeout = timeout, timeout
	slots := settings.MaxConnections.Get(config.Settings)
	s.connections.slots, s.admission = make(chan struct{}, slots), newAdmission(int64(slots))
	s.ctx, s.abort = context.WithCancel(context.Background())
	s.http = fasthttp.Server{
		Handler:                      s.handle,
		HeaderReceived:               s.handleHeader,
		ExpectHandler:                s.handleExpect,
		ErrorHandler:                 s.handleUnreadable,
		ConnState:                    s.connections.follow,
		Concurrency:                  math.MaxInt32, // the listener bounds it
		ReduceMemoryUsage:            true,          // a connection that waits holds no buffer to write from
		Logger:                       slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug),
		ReadBufferSize:               int(settings.MaxHeaderSize.Get(config.Settings)),
		WriteBufferSize:              32 << 10, // most responses leave in one write
		ReadTimeout:                  timeout,
		IdleTimeout:                  idleTimeout,
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		CloseOnShutdown:              true,
		NoDefaultServerHeader:        true,
		NoDefaultDate:                true,
	}
	return s, nil
}

// Serve answers the listener's connections until Shutdown.
func (s *Server) Serve(l net.Listener) error {
	l = (listener{l, &s.connections})
	if s.TLS != nil {
		l = tls.NewListener(l, s.TLS)
	}
	return s.http.Serve(l)
}

// Shutdown stops taking requests and lets those under way finish. Once ctx ends
// they are cancelled, and given a moment to say so.
func (s *Server) Shutdown(ctx context.Context) error {
	const lastWord = 2 * time.Second
	defer s.abort()
	final, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		s.abort()
		time.AfterFunc(lastWord, cancel)
	})()
	return s.http.ShutdownWithContext(final)
}

func (s *Server) handle(c *fasthttp.RequestCtx) {
	x := s.newExchange(c)
	defer s.release(x)
	if err := s.dispatch(x); err != nil {
		if s.ctx.Err() != nil && errors.Is(err, context.Canceled) {
			err = errStopping
		}
		x.fail(err)
		if x.output.Started() {
			s.Logger.Warn("a response was cut short", "method", c.Method(), "uri", c.RequestURI(), "error", err)
		} else if x.status == http.StatusInternalServerError {
			s.Logger.Error("a request failed", "method", c.Method(), "uri", c.RequestURI(), "error", err)
		}
	}
	if s.connections.idle.Load() >= s.admission.maxIdle {
		c.SetConnectionClose()
	}
	x.respond(s.compress)
	s.observe(x)
}

func (s *Server) dispatch(x *exchange) (err error) {
	// Reading a mapped file that the disk fails to deliver is then a panic, not a crash.
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Error(cause)
			s.Logger.Error("a request panicked", "panic", err, "stack", fault.StackOf(err))
		}
	}()
	if answered, err := s.checkOrigin(x.http); answered {
		return err
	}
	if x.http.IsOptions() {
		s.router.answerOptions(x)
		return nil
	}
	if x.serveConsole() {
		return nil
	}
	if err := s.authenticate(x); err != nil {
		return err
	}
	route, err := s.router.match(x)
	if err := errors.Join(err, x.readParams(route), x.negotiate(route)); err != nil {
		return err
	}
	if err := x.admit(route); err != nil {
		return err
	}
	if err := s.admission.enter(x, route); err != nil {
		return err
	}
	if err := s.bodies.read(x, route.body); err != nil {
		return err
	}
	x.route = route
	route.calls.Add(1)
	if route.endsWithClient {
		defer x.watchClient()()
	}
	if route.task != "" {
		return s.asTask(x, route)
	}
	return route.handle(s, x)
}

// handleHeader has a body that is declared too long refused before any of it arrives.
// fasthttp waits for the start of a body unless the client has asked whether to send
// it, so the request is made to look as if it had, and goes to handleExpect.
func (s *Server) handleHeader(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if int64(header.ContentLength()) > s.bodies.maxLength {
		header.SetProtocol("HTTP/1.1")
		header.Set(fasthttp.HeaderExpect, "100-continue")
	}
	return fasthttp.RequestConfig{}
}

// handleExpect spares a client that asks first from sending a body that is too long.
func (s *Server) handleExpect(c *fasthttp.RequestCtx) int {
	if int64(c.Request.Header.ContentLength()) <= s.bodies.maxLength {
		return http.StatusContinue
	}
	s.refuse(c, s.bodies.tooLong())
	return c.Response.StatusCode()
}

// handleUnreadable answers what fasthttp could not read as HTTP.
func (s *Server) handleUnreadable(c *fasthttp.RequestCtx, err error) {
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		s.refuse(c, compat.Errorf(http.StatusBadRequest, "too_long_http_header_exception",
			"HTTP header is larger than %d bytes.", s.http.ReadBufferSize))
	} else {
		s.refuse(c, unreadable(err))
	}
}

func (s *Server) refuse(c *fasthttp.RequestCtx, err error) {
	if s.cors != nil {
		_, _ = s.cors.admit(c) // so that a page can read the refusal
	}
	x := s.newExchange(c)
	defer s.release(x)
	x.fail(err)
	x.respond(false)
	s.observe(x)
	closeAfterResponse(c)
}
