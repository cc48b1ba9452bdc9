package search

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/engine/search"
)

// ShardProfile is where a shard spent its time, in the shape of Elasticsearch's answer.
type ShardProfile struct {
	ID           string          `json:"id"`
	Node         string          `json:"node_id"`
	Shard        int             `json:"shard_id"`
	Index        string          `json:"index"`
	Cluster      string          `json:"cluster"`
	Searches     []searchProfile `json:"searches"`
	Aggregations []step          `json:"aggregations"`
	Fetch        *step           `json:"fetch,omitempty"`
}

type searchProfile struct {
	Query     []step        `json:"query"`
	Compiling time.Duration `json:"rewrite_time"`
	Passes    []pass        `json:"collector"`
}

type step struct {
	Type        string           `json:"type"`
	Description string           `json:"description"`
	Time        time.Duration    `json:"time_in_nanos"`
	Breakdown   map[string]int64 `json:"breakdown"`
	Children    []step           `json:"children,omitempty"`
}

type pass struct {
	Name   string        `json:"name"`
	Reason string        `json:"reason"`
	Time   time.Duration `json:"time_in_nanos"`
}

// stopwatch reads the clock only if it was started.
type stopwatch struct{ last time.Time }

func (q *Request) startWatch() (w stopwatch) {
	if q.Profile {
		w.last = time.Now()
	}
	return w
}

func (w *stopwatch) lap() time.Duration {
	if w.last.IsZero() {
		return 0
	}
	previous := w.last
	w.last = time.Now()
	return w.last.Sub(previous)
}

func (r *run) profile(request *search.Request, result *ShardResult, compiling, rescoring time.Duration) (*ShardProfile, error) {
	s, times := r.scope.Shard, result.Timings
	root, err := r.describe(request, request.Query, &result.Result)
	passes := []pass{{"scan", "search_count", times.Scan}, {"rank", "search_top_hits", times.Rank}}
	if r.aggs != nil {
		passes[0].Reason = "aggregation"
	}
	if r.rescorers != nil {
		passes = append(passes, pass{"rescore", "search_top_hits", rescoring})
	}
	return &ShardProfile{
		ID: fmt.Sprintf("[%s][%s][%d]", s.Node, s.Index, s.Number), Node: s.Node, Shard: s.Number, Index: s.Index, Cluster: "(local)",
		Searches: []searchProfile{{[]step{root}, compiling, passes}}, Aggregations: []step{},
	}, err
}

// luceneTimers have no counterpart in taut. They are shown as zero, since typed clients require them.
const luceneTimers = "advance build_scorer compute_max_score count_weight create_weight match next_doc score set_min_competitive_score " +
	"shallow_advance"

// describe gives a query the times of its run. Clauses work interleaved, a block at
// a time, and a clock there would cost more than they do: each is run again alone.
func (r *run) describe(main *search.Request, q search.Query, ran *search.Result) (step, error) {
	times := ran.Timings
	s := step{
		Type: reflect.TypeOf(q).Name(), Description: q.String(), Time: times.Bind + times.Scan + times.Rank, Breakdown: map[string]int64{},
	}
	for name := range strings.FieldsSeq(luceneTimers) {
		s.Breakdown[name], s.Breakdown[name+"_count"] = 0, 0
	}
	maps.Copy(s.Breakdown, map[string]int64{
		"bind": int64(times.Bind), "scan": int64(times.Scan), "rank": int64(times.Rank), "match_count": ran.Total,
	})
	for _, clause := range search.Clauses(q) {
		alone := r.scope.Request(clause)
		_, nested := q.(search.Nested)
		alone.Size, alone.CountUpTo, alone.Deadline, alone.Children = main.Size, main.CountUpTo, main.Deadline, main.Children || nested
		result, err := r.scope.Search(&alone)
		if err != nil {
			return s, err
		}
		child, err := r.describe(&alone, clause, &result)
		s.Children = append(s.Children, child)
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// SetFetchTime says how long Fetch took for Hits(i).
func (p *Page) SetFetchTime(i int, took time.Duration) {
	if profile := p.shards[i].profile; profile != nil {
		profile.Fetch = &step{Type: "fetch", Time: took, Breakdown: map[string]int64{"hit_count": int64(len(p.shards[i].hits))}}
	}
}

func (p *Page) appendProfile(dst []byte) ([]byte, error) {
	profiles := []*ShardProfile{}
	for _, shard := range p.shards {
		if shard.profile != nil {
			profiles = append(profiles, shard.profile)
		}
	}
	encoded, err := json.Marshal(profiles)
	return append(append(append(dst, `,"profile":{"shards":`...), encoded...), '}'), err
}
