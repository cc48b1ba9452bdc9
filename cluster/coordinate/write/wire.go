package write

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/memory"
)

// Ops and results travel in the form of a codec. What few of them have goes beside as JSON, by position.
var shardAction = transport.NewAction[shardRequest, shardResponse]("write/shard")

type shardRequest struct {
	Job       shardJob
	Count     int
	Fetches   map[int]*source.Filter    `json:",omitempty"`
	Templates map[int]map[string]string `json:",omitempty"`
	ops       []byte
}

func (r *shardRequest) Blobs() transport.Blobs { return transport.Blobs{"ops": {&r.ops}} }

type shardResponse struct {
	Errors  map[int]*compat.Error `json:",omitempty"`
	Copies  shard.Counts
	Refusal *compat.Error `json:",omitempty"` // of the whole, with nothing applied
	results []byte
}

func (r *shardResponse) Blobs() transport.Blobs { return transport.Blobs{"results": {&r.results}} }

// send runs ops on another node, and copies back the outcomes that they got.
func (s *Service) send(ctx context.Context, node string, j shardJob, ops []*Op) (shard.Counts, error) {
	const copies = 2 // the encoded ops, and the frame that carries them
	size := sizeOf(ops)
	encoded := memory.Account{Pool: &s.node.Memory.WriteBatches, Label: "writes for another node"}
	if err := encoded.Ensure(copies * size); err != nil {
		return shard.Counts{}, err
	}
	defer encoded.ReleaseAll()
	request := &shardRequest{Job: j, Count: len(ops), Fetches: map[int]*source.Filter{}, Templates: map[int]map[string]string{}}
	c := codec{data: make([]byte, 0, size)}
	for i, op := range ops {
		c.op(op)
		if op.Change != nil && op.Change.Fetch != nil {
			request.Fetches[i] = op.Change.Fetch
		}
		if len(op.Templates) > 0 {
			request.Templates[i] = op.Templates
		}
	}
	request.ops = c.data
	response, err := shardAction.Call(ctx, s.node.Transport, node, request)
	switch {
	case transport.IsUnsent(err):
		return shard.Counts{}, err
	case err != nil:
		return shard.Counts{}, unknownOutcomeError{err}
	case response.Refusal != nil:
		return shard.Counts{}, response.Refusal
	}
	c = codec{data: response.results, reading: true}
	for i, op := range ops {
		c.result(op)
		op.Err = response.Errors[i]
	}
	return response.Copies, c.err
}

func (s *Service) serveShard(ctx context.Context, request *shardRequest) (*shardResponse, error) {
	if request.Count > len(request.ops) {
		return nil, errTruncated
	}
	items, values, ops := make([]bulk.Item, request.Count), make([]Op, request.Count), make([]*Op, request.Count)
	c := codec{data: request.ops, reading: true}
	for i := range ops {
		ops[i], values[i].Item = &values[i], &items[i]
		items[i].Templates = request.Templates[i]
		c.op(ops[i])
		if items[i].Change != nil {
			items[i].Change.Fetch = request.Fetches[i]
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	copies, err := s.run(ctx, request.Job, ops)
	if isUnknownOutcome(err) {
		return nil, err
	} else if err != nil {
		return &shardResponse{Refusal: coordinate.WireError(err)}, nil
	}
	response := &shardResponse{Errors: map[int]*compat.Error{}, Copies: copies}
	c = codec{}
	for i, op := range ops {
		c.result(op)
		if op.Outcome == Failed {
			response.Errors[i] = op.Err
		}
	}
	response.results = c.data
	return response, nil
}
