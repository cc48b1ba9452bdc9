package server

import (
	"bytes"
	"cmp"
	"net/http"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/tile"
)

// statusCounts counts responses by their status.
type statusCounts [600]atomic.Int64

func (s *Server) observe(x *exchange) {
	s.statuses[min(x.status, len(s.statuses)-1)].Add(1)
	if x.route != nil {
		x.route.latency.Add(time.Since(x.http.Time()))
	}
}

func (s *Server) prometheusMetrics(x *exchange) (err error) {
	requests := monitor.Requests{
		ByStatus: map[string]int64{}, ByEndpoint: map[string]meter.Distribution{}, Unsent: s.connections.unsent.Used(),
	}
	for status := range s.statuses {
		if n := s.statuses[status].Load(); n > 0 {
			requests.ByStatus[strconv.Itoa(status)] = n
		}
	}
	for _, r := range s.router.routes {
		if r.calls.Load() > 0 {
			name := r.name()
			requests.ByEndpoint[name] = requests.ByEndpoint[name].Plus(r.latency)
		}
	}
	x.mediaType = mediaPrometheus
	x.out, err = s.Monitor.AppendPrometheus(x.ctx, x.out, requests)
	return err
}

const (
	mediaPrometheus = "text/plain; version=0.0.4; charset=utf-8"
	mediaBinary     = "application/octet-stream"
)

// isVerbatim reports whether a response is something other than JSON.
func isVerbatim(mediaType string) bool {
	return mediaType == compat.MediaText || mediaType == mediaPrometheus || mediaType == mediaBinary || mediaType == tile.MediaType ||
		mediaType == mediaCSV || mediaType == mediaTSV
}

var (
	profileParams = slices.Concat(parsedBy("seconds", settings.Between(1, 300)), parsedBy("debug", settings.Between(0, 2)))
	// profileKinds leave out those of Go's that have to be sampled all the time.
	profileKinds = []string{"cpu", "heap", "allocs", "goroutine"}
)

// pprofProfile answers with a profile of this node, for `go tool pprof`.
func (s *Server) pprofProfile(x *exchange) (err error) {
	kind, out := x.params["kind"], bytes.NewBuffer(x.out)
	seconds, timed := x.params.integer("seconds")
	debug, _ := x.params.integer("debug")
	switch {
	case !slices.Contains(profileKinds, kind):
		return compat.IllegalArgument("there is no profile [%s]; there are %v", kind, profileKinds)
	case kind == "cpu" && debug > 0, kind != "cpu" && timed:
		return compat.IllegalArgument("[seconds] is for the profile [cpu], and [debug] for the others")
	case kind == "cpu":
		err = x.profileCPU(out, time.Duration(cmp.Or(seconds, 10))*time.Second)
	default:
		runtime.GC() // the heap is described as of the last collection
		err = pprof.Lookup(kind).WriteTo(out, int(debug))
	}
	x.out, x.mediaType = out.Bytes(), mediaBinary
	if debug > 0 {
		x.mediaType = compat.MediaText
	}
	return err
}

func (x *exchange) profileCPU(out *bytes.Buffer, length time.Duration) error {
	if err := pprof.StartCPUProfile(out); err != nil {
		return compat.Errorf(http.StatusConflict, "illegal_state_exception", "%v", err)
	}
	defer pprof.StopCPUProfile()
	select {
	case <-time.After(length):
		return nil
	case <-x.ctx.Done():
		return x.ctx.Err()
	}
}
