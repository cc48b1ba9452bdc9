package phases

import (
	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/suggest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// ShardResult is the outcome of the query phase on one shard.
type ShardResult struct {
	search.Result
	Skipped   bool           // the shard was ruled out without being searched
	SortKinds []mapping.Kind // the type of each sort key on this shard
	GroupKind mapping.Kind   // the type of the field that hits are collapsed on
	Aggs      *aggs.Result
	Profile   *ShardProfile
	Suggest   suggest.Result
	// Candidates is the result of Rank, with an element for each of the request's rankings.
	Candidates []Candidates `codec:",omitempty"`
}

// wireResult is ShardResult without MarshalBinary, which the codec would otherwise call in a loop.
type wireResult ShardResult

// wireFormat writes each struct as a map by field name, so a release can add fields.
var wireFormat = &codec.MsgpackHandle{WriteExt: true}

// MarshalBinary encodes the result for another node, or for the request cache.
func (r *ShardResult) MarshalBinary() (data []byte, err error) {
	err = codec.NewEncoderBytes(&data, wireFormat).Encode((*wireResult)(r))
	return data, err
}

// AggregationBytes returns the memory of the result's aggregations, the only part of it that can be very large.
func (r *ShardResult) AggregationBytes() int {
	if r.Aggs == nil {
		return 0
	}
	return r.Aggs.Size()
}

// DecodeResult reverses MarshalBinary. The Account may be nil.
func DecodeResult(data []byte, account *memory.Account) (*ShardResult, error) {
	const growth = 4 // about how much larger aggregations are when decoded
	if account != nil {
		if err := account.Reserve(growth * len(data)); err != nil {
			return nil, aggs.MemoryError(err)
		}
	}
	r := new(ShardResult)
	return r, codec.NewDecoderBytes(data, wireFormat).Decode((*wireResult)(r))
}
