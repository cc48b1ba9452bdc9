package search

import (
	"context"
	"net/http"
	"time"

	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/aggs"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/search"
)

// Settings are the index settings that a search depends on.
type Settings struct {
	query.Limits
	MaxResultWindow, MaxSlicesPerScroll int
}

// SettingsFrom reads Settings from those of an index.
func SettingsFrom(index settings.Values) Settings {
	return Settings{
		MaxResultWindow:    settings.MaxResultWindow.Get(index),
		MaxSlicesPerScroll: settings.MaxSlicesPerScroll.Get(index),
		Limits:             query.LimitsFrom(index),
	}
}

// DefaultSettings returns the Settings of an index that sets none.
func DefaultSettings() Settings { return SettingsFrom(nil) }

// Shard is one shard as a search sees it. Query and Fetch must get the same Reader.
type Shard struct {
	Index, IndexUUID string
	Number           int
	Reader           *search.Reader
	Mapping          *mapping.Mapping
	Settings         Settings
}

func (s *Shard) errorf(format string, args ...any) error {
	return compat.Errorf(http.StatusBadRequest, "query_shard_exception", format, args...).With("index_uuid", s.IndexUUID).With("index", s.Index)
}

// Hit is a document of a shard's Reader, with what it was ranked by.
type Hit = search.Hit

// QueryOptions are what the coordinator adds to a Request for one shard.
type QueryOptions struct {
	Statistics *search.Statistics // of all shards, for dfs_query_then_fetch
	After      *Hit               // the shard's last hit on earlier pages of a scroll
	Continued  bool               // a later page of a scroll, which neither counts nor aggregates
}

// ShardResult is the outcome of the query phase on one shard.
type ShardResult struct {
	search.Result
	SortKinds []mapping.Kind
	Aggs      *aggs.Result
}

// wireResult is ShardResult without its methods, which the codec would call again.
type wireResult ShardResult

var wireFormat = func() *codec.MsgpackHandle {
	handle := &codec.MsgpackHandle{WriteExt: true}
	handle.StructToArray = true
	return handle
}()

// MarshalBinary encodes the result for another node.
func (r *ShardResult) MarshalBinary() (data []byte, err error) {
	err = codec.NewEncoderBytes(&data, wireFormat).Encode((*wireResult)(r))
	return data, err
}

// UnmarshalBinary reverses MarshalBinary.
func (r *ShardResult) UnmarshalBinary(data []byte) error {
	return codec.NewDecoderBytes(data, wireFormat).Decode((*wireResult)(r))
}

func (q *Request) compile(s *Shard) (search.Query, []query.Named, error) {
	c := query.Compiler{
		Limits: s.Settings.Limits, Mapping: s.Mapping, Reader: s.Reader,
		Index: s.Index, IndexUUID: s.IndexUUID, Shard: s.Number, Now: q.now,
	}
	compiled, err := c.Compile(q.query)
	if err == nil && q.slice != nil {
		compiled = search.Bool{Must: []search.Query{compiled}, Filter: []search.Query{*q.slice}}
	}
	return compiled, c.Named, err
}

// Statistics returns a shard's share of what scoring needs to be the same on every shard.
func (q *Request) Statistics(s *Shard) (*search.Statistics, error) {
	compiled, _, err := q.compile(s)
	if err != nil {
		return nil, err
	}
	return search.CollectStatistics(s.Reader, compiled), nil
}

// Query finds a shard's best From+Size hits, counts and aggregates.
func (q *Request) Query(ctx context.Context, s *Shard, options QueryOptions) (_ *ShardResult, err error) {
	if err := q.checkLimits(&s.Settings); err != nil {
		return nil, err
	}
	request := &search.Request{After: options.After, TrackScores: q.trackScores, Statistics: options.Statistics, Similarity: s.Mapping.Similarity}
	if q.Size > 0 {
		request.Size = min(q.From+q.Size, s.Reader.DocCount())
	}
	if !options.Continued && q.countUpTo != countOff {
		request.CountUpTo = max(q.countUpTo, 1) // even a limit of 0 must tell whether there is more
	}
	if q.Timeout > 0 {
		request.Deadline = time.Now().Add(q.Timeout)
	}
	if request.Query, _, err = q.compile(s); err != nil {
		return nil, err
	}
	result := new(ShardResult)
	if result.SortKinds, err = q.bindSort(s, request); err != nil {
		return nil, err
	}
	if q.aggs == nil || options.Continued {
		result.Result, err = search.Search(ctx, s.Reader, request)
	} else {
		err = q.aggregate(ctx, s, request, result)
	}
	if err != nil {
		return nil, query.RunError(err)
	}
	return result, nil
}

func (q *Request) aggregate(ctx context.Context, s *Shard, request *search.Request, into *ShardResult) error {
	run, err := q.aggs.Start(aggs.Shard{Index: s.Index, Mapping: s.Mapping, Reader: s.Reader}, request.Query)
	if err != nil {
		return err
	}
	request.NewCollector = run.NewCollector
	into.Result, err = search.Search(ctx, s.Reader, request)
	into.Aggs, err = run.Result(err)
	return err
}

func (q *Request) checkLimits(s *Settings) error {
	const advice = "This limit can be set by changing the [%s] index level setting."
	switch window := q.From + q.Size; {
	case window > s.MaxResultWindow && q.Scroll:
		return compat.IllegalArgument("Batch size is too large, size must be less than or equal to: [%d] but was [%d]. "+advice,
			s.MaxResultWindow, window, settings.MaxResultWindow.Name)
	case window > s.MaxResultWindow:
		return compat.IllegalArgument("Result window is too large, from + size must be less than or equal to: [%d] but was [%d]. "+
			"See the scroll api for a more efficient way to request large data sets. "+advice,
			s.MaxResultWindow, window, settings.MaxResultWindow.Name)
	case q.slice != nil && q.slice.Max > s.MaxSlicesPerScroll:
		return compat.IllegalArgument("The number of slices [%d] is too large. It must be less than [%d]. "+advice,
			q.slice.Max, s.MaxSlicesPerScroll, settings.MaxSlicesPerScroll.Name)
	}
	return nil
}
