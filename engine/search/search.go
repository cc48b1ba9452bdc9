package search

import (
	"context"
	"math"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/document"
)

const (
	// CountAll is the Request.CountUpTo that asks for the exact total.
	CountAll = math.MaxInt64
	// LastDoc in Request.After skips every hit that ties with it.
	LastDoc = math.MaxUint32
)

// Request describes a search of one shard.
type Request struct {
	Query Query
	Size  int
	// Sort is empty to rank by score. Ties break by document number.
	Sort []SortKey
	// After leaves out the hits up to this one. They still count and are collected.
	After *Hit
	// CountUpTo is how far matches are counted; beyond it, blocks can be skipped.
	CountUpTo int64
	// TrackScores asks for scores although Sort does not need them.
	TrackScores bool
	// Statistics, if not nil, replaces the shard's own.
	Statistics *Statistics
	// Deadline, if not zero, ends the search with what it has found.
	Deadline time.Time
	// NewCollector, if not nil, is called once for each worker before any starts.
	NewCollector func() Collector
}

// Collector receives every live match, a block at a time. Blocks of one leaf
// ascend. It may change matches, which is never empty.
type Collector interface {
	Collect(leaf *Leaf, block int, matches *Bits) error
}

// Hit is a document of a Reader.
type Hit struct {
	Doc    uint32
	Score  float32 // NaN if not computed
	Values []Value // one for each SortKey
}

// Result is the answer of one shard.
type Result struct {
	Hits          []Hit
	Total         int64
	MoreThanTotal bool    // counting stopped at Request.CountUpTo
	MaxScore      float32 // NaN if not computed
	TimedOut      bool
}

var notScored = float32(math.NaN())

// execution is one search under way.
type execution struct {
	control
	*Request
	reader *Reader
	plan   plan
	total  atomic.Int64
}

// Search runs a request. Counting and ranking are separate passes, as each can
// skip what the other must read.
func Search(ctx context.Context, r *Reader, request *Request) (Result, error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	e := &execution{control: control{ctx: ctx, deadline: request.Deadline}, Request: request, reader: r}
	e.bind(request.Size > 0 && (len(request.Sort) == 0 || request.TrackScores || sortsByScore(request.Sort)))
	result := Result{MaxScore: notScored}
	if e.plan != nil {
		e.run(&result)
	}
	total := e.total.Load()
	result.Total, result.MoreThanTotal = min(total, request.CountUpTo), total > request.CountUpTo
	result.TimedOut = e.timedOut.Load()
	return result, e.err()
}

func (e *execution) bind(scoring bool) {
	s := borrowScratch()
	e.plan = e.Query.bind(&binder{reader: e.reader, control: &e.control, scoring: scoring, global: e.Statistics, terms: &s.terms}, 1)
	s.giveBack()
}

func (e *execution) run(result *Result) {
	ranks := e.Size > 0 && (len(e.Sort) == 0 || len(e.Sort) == 1 && e.Sort[0].By == ByScore && e.Sort[0].Descending)
	rankCounts := ranks && e.NewCollector == nil && !e.plan.cheapToCount()
	if e.NewCollector != nil || e.CountUpTo > 0 && !rankCounts {
		e.scan()
	}
	switch {
	case ranks:
		result.Hits = e.rank(e.Size, e.rankAfter(), rankCounts)
		if len(result.Hits) > 0 {
			result.MaxScore = result.Hits[0].Score
		}
		if len(e.Sort) > 0 {
			for i := range result.Hits {
				result.Hits[i].Values = []Value{{Number: document.EncodeFloat32(result.Hits[i].Score)}}
			}
		}
	case e.Size > 0:
		result.Hits = e.sortByKeys()
		if e.TrackScores {
			e.trackScores(result)
		}
	}
}

func (e *execution) rankAfter() *Hit {
	if e.After == nil || len(e.Sort) == 0 {
		return e.After
	}
	return &Hit{Doc: e.After.Doc, Score: document.DecodeFloat32(e.After.Values[0].Number)}
}

func (e *execution) trackScores(result *Result) {
	docs := make([]uint32, len(result.Hits))
	for i, hit := range result.Hits {
		docs[i] = hit.Doc
	}
	for i, score := range e.scoresOf(docs) {
		result.Hits[i].Score = score
	}
	if best := e.rank(1, nil, false); len(best) > 0 {
		result.MaxScore = best[0].Score
	}
}

// scoresOf scores documents that come in any order.
func (e *execution) scoresOf(docs []uint32) []float32 {
	sorted := slices.Compact(slices.Sorted(slices.Values(docs)))
	sortedScores := slices.Repeat([]float32{noMatch}, len(sorted))
	s := borrowScratch()
	for i := 0; i < len(sorted); {
		leaf := s.open(e.reader, e.reader.LeafOf(sorted[i]))
		sc, end := e.plan.scorer(leaf), leaf.Base+uint32(leaf.Segment.DocCount())
		for ; i < len(sorted) && sorted[i] < end; i++ {
			if doc := sorted[i] - leaf.Base; sc != nil {
				sc.probe(int(doc>>blockShift), []uint32{doc}, sortedScores[i:i+1])
			}
		}
	}
	s.giveBack()
	scores := make([]float32, len(docs))
	for i, doc := range docs {
		at, _ := slices.BinarySearch(sorted, doc)
		scores[i] = sortedScores[at]
	}
	return scores
}

// Matches reports for each document whether the query matches it.
func Matches(r *Reader, q Query, docs []uint32) ([]bool, error) {
	e := &execution{Request: &Request{Query: ConstantScore{q}}, reader: r}
	matches := make([]bool, len(docs))
	if e.bind(false); e.plan != nil {
		for i, score := range e.scoresOf(docs) {
			matches[i] = score != noMatch
		}
	}
	return matches, e.err()
}
