package server

import (
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// defaultTimeout is Elasticsearch's for the master and for acknowledgements.
const defaultTimeout = 30 * time.Second

// Parameters that several families of routes share, and below them their readers.
var (
	commonParams      = slices.Concat(flags("pretty human error_trace"), texts("filter_path format"))
	sourceParams      = texts("source source_content_type")
	expandParam       = parsedBy("expand_wildcards", settings.ListOf("open", "closed", "hidden", "all", "none"))
	selectorParams    = slices.Concat(expandParam, flags("ignore_unavailable allow_no_indices"))
	changeParams      = durations("timeout master_timeout")
	stateParams       = slices.Concat(durations("master_timeout"), flags("local"))
	activeShardsParam = parsedBy("wait_for_active_shards", settings.ActiveShards)
)

// selector reads which indices a request is about.
func (ps params) selector() *coordinate.Selector { return ps.selectorWith(true, false) }

// selectorWith is selector for the routes whose defaults differ.
func (ps params) selectorWith(allowNoIndices, hidden bool) *coordinate.Selector {
	selector := &coordinate.Selector{
		Names:             ps.list("index"),
		IgnoreUnavailable: ps.flag("ignore_unavailable", false),
		AllowNoIndices:    ps.flag("allow_no_indices", allowNoIndices),
		Open:              true,
		Hidden:            hidden,
	}
	if kinds := ps.list("expand_wildcards"); kinds != nil {
		all := slices.Contains(kinds, "all")
		selector.Open, selector.Hidden = all || slices.Contains(kinds, "open"), all || slices.Contains(kinds, "hidden")
	}
	return selector
}

func (ps params) timeouts() admin.Timeouts {
	return admin.Timeouts{Master: ps.timeout("master_timeout", defaultTimeout), Ack: ps.timeout("timeout", defaultTimeout)}
}

// activeShards is nil if the request does not say.
func (ps params) activeShards() *int {
	value, ok := ps["wait_for_active_shards"]
	if !ok {
		return nil
	}
	count, _ := settings.ActiveShards("", value)
	return &count
}

// state returns the cluster state that a request asks to see.
func (s *Server) state(x *exchange) (*state.State, error) {
	return s.Admin.State(x.ctx, x.params.flag("local", false), x.params.timeouts().Master)
}

// indices returns that state, and the selected indices in it.
func (s *Server) indices(x *exchange, selector *coordinate.Selector) (*state.State, []*state.Index, error) {
	current, err := s.state(x)
	if err != nil {
		return nil, nil, err
	}
	indices, err := selector.Resolve(current)
	return current, indices, err
}
