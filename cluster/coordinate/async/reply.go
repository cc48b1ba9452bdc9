package async

import (
	"fmt"
	"net/http"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/transport"
)

// noShards is the _shards of a search that is still running, as no partial results are kept.
const noShards = `{"total":0,"successful":0,"skipped":0,"failed":0}`

// Reply is a response, and its HTTP status.
type Reply struct {
	Status int
	Body   []byte `json:"-"`
}

func (r *Reply) Blobs() transport.Blobs { return transport.Blobs{"body": {&r.Body}} }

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

// reply returns the search's state with its response, or with statusOnly just with its counts of shards.
func (e *asyncSearch) reply(id string, statusOnly bool) (_ *Reply, err error) {
	head := envelope{
		ID: id, Partial: e.response == nil || e.summary.TimedOut || e.summary.Shards.Failed > 0, Running: e.ended.IsZero(),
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
		head.Shards, _ = json.Marshal(e.summary.Shards)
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
