package async

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/compat"
)

// noShards is the _shards of a search that is still running, as no partial results are kept.
const noShards = `{"total":0,"successful":0,"skipped":0,"failed":0}`

// search is the work of _async_search.
type search struct {
	searches  *searcher.Service
	request   *searcher.Request // until it has run
	typedKeys bool
	found     summary // which is only read once the job has its response
}

// SubmitSearch starts a search, and answers once it has ended or the wait has.
func (s *Service) SubmitSearch(ctx context.Context, r searcher.Request, o Options) (*Reply, error) {
	r.Input.Body, r.Input.Params = slices.Clone(r.Input.Body), maps.Clone(r.Input.Params)
	if _, given := r.Input.Params["request_cache"]; !given {
		r.Input.Params["request_cache"] = "true"
	}
	if err := s.searches.Check(&r); err != nil {
		return nil, err
	}
	return s.submit(ctx, &job{
		work: &search{searches: s.searches, request: &r, typedKeys: r.Input.Params["typed_keys"] == "true"},
		kind: Search, action: "indices:data/read/search", requestBytes: len(r.Input.Body),
		description: fmt.Sprintf("async_search{indices%v, source[%.*s]}", r.Indices.Names, longestSource, r.Input.Body),
	}, o)
}

func (w *search) run(ctx, _ context.Context) ([]byte, error) {
	request := w.request
	w.request = nil
	response, err := w.searches.Search(ctx, nil, request)
	if err != nil {
		return nil, err
	}
	return response, json.Unmarshal(response, &w.found)
}

type envelope struct {
	ID               string          `json:"id,omitempty"`
	Partial          bool            `json:"is_partial"`
	Running          bool            `json:"is_running"`
	Started          int64           `json:"start_time_in_millis"`
	Expires          int64           `json:"expiration_time_in_millis"`
	Ended            int64           `json:"completion_time_in_millis,omitempty"`
	Shards           json.RawMessage `json:"_shards,omitempty"`
	CompletionStatus int             `json:"completion_status,omitempty"`
	Error            json.RawMessage `json:"error,omitempty"`
}

// summary is what a Reply needs to know of a search's response.
type summary struct {
	TimedOut bool `json:"timed_out"`
	Shards   struct {
		Total      int `json:"total"`
		Successful int `json:"successful"`
		Skipped    int `json:"skipped"`
		Failed     int `json:"failed"`
	} `json:"_shards"`
	Aggregations *struct{} `json:"aggregations"`
	Suggestions  *struct{} `json:"suggest"`
}

// reply returns the search's state with its response, or for a status just with its counts of shards.
func (w *search) reply(e *job, id string, asked *Request) (_ *Reply, err error) {
	var found summary
	if e.response != nil {
		found = w.found
	}
	statusOnly := asked != nil && asked.Status
	if asked != nil && !statusOnly && asked.TypedKeys != w.typedKeys && (found.Aggregations != nil || found.Suggestions != nil) {
		return nil, compat.IllegalArgument("[typed_keys] must be [%t], as it was when the search was submitted", w.typedKeys)
	}
	head := envelope{
		ID: id, Partial: e.response == nil || found.TimedOut || found.Shards.Failed > 0, Running: e.ended.IsZero(),
		Started: e.started.UnixMilli(), Expires: e.expires.UnixMilli(),
	}
	r, took := &Reply{Status: http.StatusOK}, time.Since(e.started)
	if e.err != nil {
		r.Status, head.Error = e.err.Status, e.err.AppendJSON(nil)
	}
	if !head.Running {
		head.Ended, took = e.ended.UnixMilli(), e.ended.Sub(e.started)
	}
	if statusOnly {
		head.Shards, _ = json.Marshal(found.Shards)
		if !head.Running { // numbers always encode
			head.CompletionStatus = r.Status
		}
		head.Error, r.Status = nil, http.StatusOK
	}
	if r.Body, err = json.Marshal(head); err != nil || statusOnly {
		return r, err
	}
	response := e.response
	if response == nil {
		response = fmt.Appendf(nil,
			`{"took":%d,"timed_out":false,"_shards":%s,"hits":{"total":{"value":0,"relation":"gte"},"max_score":null,"hits":[]}}`,
			took.Milliseconds(), noShards)
	}
	r.Body = fmt.Appendf(r.Body[:len(r.Body)-1], `,"response":%s}`, response)
	return r, nil
}
