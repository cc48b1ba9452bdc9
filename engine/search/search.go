package search

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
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
	// Sort is empty to rank by score. Ties break by Order, and then by document number.
	Sort []SortKey
	// Order, if not empty, is the order that the shard's documents count as standing in. Its keys read stored Sources.
	Order []SortKey
	// After leaves out the hits up to this one. They still count and are collected.
	After *Hit
	// AtLeast lets ranking leave out the hits that score less.
	AtLeast float32
	// CountUpTo is how far matches are counted; beyond it, blocks can be skipped.
	CountUpTo int64
	// TrackScores asks for scores although Sort does not need them.
	TrackScores bool
	// Statistics, if not nil, replaces the shard's own.
	Statistics *Statistics
	// Similarity, if not nil, gives each field's.
	Similarity func(field string) Similarity
	// Children lets nested documents match, which otherwise only their parents can.
	Children bool
	// PostFilter, if not nil, narrows the hits and the total but not what is collected.
	PostFilter Query
	// Collapse, if not nil, keeps only the first hit for each value of a key.
	Collapse *SortKey
	// TerminateAfter, if not zero, leaves out all after that many matches.
	TerminateAfter int64
	// Deadline, if not zero, ends the search with what it has found.
	Deadline time.Time
	// NewCollector, if not nil, is called once for each worker before any starts.
	NewCollector func() Collector
	// Expect, if not nil, is called before that with an estimate of the number of matches.
	Expect func(matches int)
	// ReadsStored says that the collectors read the stored fields of matches, so that few are much work.
	ReadsStored bool
	// Memory, if not nil, pays for the terms that hits are sorted and collapsed by, and its pool for joins.
	Memory *memory.Account
	// Cache, if not nil, keeps the matches of filters that repeat.
	Cache *FilterCache
	// Paging says that the query will run again for each page, so its costly parts are cached at once.
	Paging bool
}

// Collector receives every live match, a block at a time. Blocks of one leaf
// ascend. It may change matches, which is never empty.
type Collector interface {
	Collect(leaf *Leaf, block int, matches *Bits) error
}

// ErrEnough is what a Collector returns to be given no more blocks. The other workers go on, and the search does not fail.
var ErrEnough = errors.New("the collector has enough")

// Hit is a document of a Reader.
type Hit struct {
	Doc    uint32
	Score  float32 // NaN if not computed
	Values []Value // one for each SortKey
	Group  Value   // for Request.Collapse
}

// Result is the answer of one shard.
type Result struct {
	Hits            []Hit
	Total           int64
	MoreThanTotal   bool    // counting stopped at Request.CountUpTo
	MaxScore        float32 // NaN if not computed
	TimedOut        bool
	TerminatedEarly bool
	Timings         Timings
}

// Timings is how long each pass of a search took.
type Timings struct{ Bind, Scan, Rank time.Duration }

var notScored = float32(math.NaN())

// execution is one search under way. After bind, workers only read it, apart from total and the
// control, which are atomic.
type execution struct {
	*control
	Request
	reader    *Reader
	plan      plan   // of the hits; nil if there are none
	collected filter // what collectors see; nil if nothing
	// These are the binder's:
	scoredTerms []plan
	compared    int
	total       atomic.Int64
}

func (r *Request) binder(reader *Reader, c *control, scoring bool, s *scratch) *binder {
	return &binder{
		reader: reader, control: c, scoring: scoring, global: r.Statistics, similarity: r.Similarity, terms: &s.terms,
		cache: r.Cache, paging: r.Paging, memory: r.Memory,
	}
}

// Search runs a request. Counting and ranking are separate passes, as each can
// skip what the other must read.
func Search(ctx context.Context, r *Reader, request *Request) (Result, error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	e := &execution{control: &control{ctx: ctx, deadline: request.Deadline}, Request: *request, reader: r}
	result, last := Result{MaxScore: notScored}, time.Now()
	lap := func() time.Duration {
		previous := last
		last = time.Now()
		return last.Sub(previous)
	}
	result.TerminatedEarly = e.bind()
	result.Timings.Bind = lap()
	counted := e.scanAsNeeded()
	result.Timings.Scan = lap()
	switch {
	case e.plan == nil || e.Size == 0:
	case len(e.Order) > 0:
		e.findHitsInOrder(&result, !counted)
	default:
		e.findHits(&result, !counted)
	}
	result.Timings.Rank = lap()
	total := e.total.Load()
	result.Total, result.MoreThanTotal = min(total, e.CountUpTo), total > e.CountUpTo
	result.TimedOut = e.timedOut.Load()
	return result, e.err()
}

// bind reports whether TerminateAfter cuts matches off.
func (e *execution) bind() (cut bool) {
	memory := getScratch()
	b := e.binder(e.reader, e.control, e.Size > 0 && (len(e.Sort) == 0 || e.TrackScores || sortsByScore(e.Sort)), memory)
	narrowed := func(p plan, by Query) plan {
		if gate := constant(by, b.bindFilter(by), 0); p != nil && gate != nil {
			return sumOfAll([]plan{p, gate}, nil)
		}
		return nil
	}
	onlyRoots := !e.Children && e.reader.hasChildren()
	if onlyRoots {
		b.enclose(Roots())
	}
	matches := e.Query.bind(b, 1)
	if onlyRoots {
		matches = narrowed(matches, Roots())
	}
	e.plan = matches
	if e.PostFilter != nil {
		b.enclose(e.Query)
		e.plan = narrowed(matches, e.PostFilter)
	}
	if e.plan != nil && e.TerminateAfter > 0 {
		if first := e.firstMatches(memory); first != nil {
			matches, e.plan, cut = narrowed(matches, first), narrowed(e.plan, first), true
		}
	}
	if matches != nil {
		e.collected = matches
	}
	e.scoredTerms, e.compared = b.scoredTerms, b.compared
	memory.release()
	return cut
}

// firstMatches returns the documents that TerminateAfter leaves, or nil if it cuts no match off.
func (e *execution) firstMatches(memory *scratch) Query {
	switch end := e.nthMatch(e.TerminateAfter, memory); {
	case end == LastDoc:
		return nil
	case len(e.Order) > 0 && (e.Size > 0 || e.NewCollector != nil): // a count is the same in any order
		return e.firstInOrder(e.TerminateAfter)
	default:
		return DocRange{End: end}
	}
}

// nthMatch returns the document that has n matches before it, or LastDoc.
func (e *execution) nthMatch(n int64, memory *scratch) uint32 {
	for i := range e.reader.Leaves {
		leaf := memory.open(e.reader, i)
		for block, matches := range blocksOf(e.plan.matcher(leaf)) {
			leaf.DropDeleted(block, matches)
			if count := int64(matches.Count()); n >= count {
				n -= count
			} else {
				return matches.AppendDocs(nil, leaf.Base+firstDoc(block))[n]
			}
		}
	}
	return LastDoc
}

// ranks reports whether the hits are simply the best by score.
func (e *execution) ranks() bool {
	return e.Collapse == nil && (len(e.Sort) == 0 || len(e.Sort) == 1 && e.Sort[0].By == ByScore && e.Sort[0].Descending)
}

// scanAsNeeded collects, and counts unless ranking does that more cheaply.
func (e *execution) scanAsNeeded() (counted bool) {
	if e.NewCollector != nil && e.collected != nil {
		if e.Expect != nil {
			e.Expect(e.collected.cost())
		}
		counted = e.PostFilter == nil
		e.scan(e.collected, e.NewCollector, counted)
	}
	if !counted && e.plan != nil && e.CountUpTo > 0 && (e.Size == 0 || !e.ranks() || e.plan.cheapToCount()) {
		e.scan(e.plan, nil, true)
		return true
	}
	return counted
}

func (e *execution) findHits(result *Result, count bool) {
	unsorted := len(e.Sort) == 0
	if unsorted {
		e.Sort = []SortKey{{By: ByScore, Descending: true}}
		if e.After != nil {
			e.After = &Hit{Doc: e.After.Doc, Values: []Value{{Number: document.EncodeFloat32(e.After.Score)}}}
		}
	}
	if e.ranks() {
		result.Hits = e.rank(e.Size, e.After, count)
	} else {
		result.Hits = e.sortByKeys()
		if e.TrackScores {
			e.trackScores(result)
		}
	}
	if len(result.Hits) > 0 && (unsorted || e.ranks()) {
		result.MaxScore = result.Hits[0].Score
	}
	for i := range result.Hits {
		if hit := &result.Hits[i]; unsorted {
			hit.Values = nil
		} else if e.ranks() {
			hit.Values = []Value{{Number: document.EncodeFloat32(hit.Score)}}
		}
	}
}

func (e *execution) trackScores(result *Result) {
	docs := make([]uint32, len(result.Hits))
	for i, hit := range result.Hits {
		docs[i] = hit.Doc
	}
	for i, score := range (&Prepared{control: e.control, reader: e.reader, plan: e.plan}).Scores(docs) {
		result.Hits[i].Score = score
	}
	if best := e.rank(1, nil, false); len(best) > 0 {
		result.MaxScore = best[0].Score
	}
}
