package server

import (
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/async"
	"github.com/taut-search/taut/compat/settings"
)

var (
	asyncStatusParams = parsedBy("keep_alive", settings.DurationAtLeast(time.Second))
	getAsyncParams    = slices.Concat(asyncStatusParams, durations("wait_for_completion_timeout"), flags("typed_keys"))
	submitAsyncParams = slices.Concat(getAsyncParams, flags("keep_on_completion"),
		slices.DeleteFunc(slices.Clone(searchParams), func(p param) bool { return p.name == "scroll" }))
)

func (s *Server) submitAsyncSearch(x *exchange) error {
	request, err := x.params.searchRequest(x.body)
	if err != nil {
		return err
	}
	return x.relay(s.Async.SubmitSearch(x.ctx, request, async.Options{
		Wait:      x.params.timeout("wait_for_completion_timeout", time.Second),
		KeepAlive: x.params.timeout("keep_alive", async.DefaultKeepAlive),
		Keep:      x.params.flag("keep_on_completion", false),
	}))
}

func (s *Server) getAsyncSearch(x *exchange) error {
	return x.relay(s.Async.Send(x.ctx, &async.Request{
		ID: x.params["id"], Wait: x.params.timeout("wait_for_completion_timeout", 0), KeepAlive: x.params.timeout("keep_alive", 0),
		TypedKeys: x.params.flag("typed_keys", false),
	}))
}

func (s *Server) asyncSearchStatus(x *exchange) error {
	return x.relay(s.Async.Send(x.ctx, &async.Request{ID: x.params["id"], KeepAlive: x.params.timeout("keep_alive", 0), Status: true}))
}

func (s *Server) deleteAsyncSearch(x *exchange) error {
	return x.relay(s.Async.Send(x.ctx, &async.Request{ID: x.params["id"], Delete: true}))
}

func (x *exchange) relay(reply *async.Reply, err error) error {
	if err == nil {
		x.status, x.out = reply.Status, append(x.out, reply.Body...)
	}
	return err
}
