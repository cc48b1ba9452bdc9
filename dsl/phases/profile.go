package phases

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/engine/search"
)

// ShardProfile says where a shard spent its time, in the shape of Elasticsearch's answer.
type ShardProfile struct {
	ID           string          `json:"id"`
	Node         string          `json:"node_id"`
	Shard        int             `json:"shard_id"`
	Index        string          `json:"index"`
	Cluster      string          `json:"cluster"`
	Searches     []searchProfile `json:"searches"`
	Aggregations []profileNode   `json:"aggregations"`
	Fetch        *profileNode    `json:"fetch,omitempty"`
}

type searchProfile struct {
	Query     []profileNode `json:"query"`
	Compiling time.Duration `json:"rewrite_time"`
	Passes    []profilePass `json:"collector"`
}

// profileNode is the time of one query with those of its clauses, or the time of a fetch.
type profileNode struct {
	Type        string           `json:"type"`
	Description string           `json:"description"`
	Time        time.Duration    `json:"time_in_nanos"`
	Breakdown   map[string]int64 `json:"breakdown"`
	Children    []profileNode    `json:"children,omitempty"`
}

// profilePass is the time of one of the engine's passes over the matches.
type profilePass struct {
	Name   string        `json:"name"`
	Reason string        `json:"reason"`
	Time   time.Duration `json:"time_in_nanos"`
}

// stopwatch reads the clock only if it was started, so a search without a profile does not pay for it.
type stopwatch struct{ last time.Time }

func startWatch(running bool) (w stopwatch) {
	if running {
		w.last = time.Now()
	}
	return w
}

// lap returns the time since the start or the previous lap.
func (w *stopwatch) lap() time.Duration {
	if w.last.IsZero() {
		return 0
	}
	previous := w.last
	w.last = time.Now()
	return w.last.Sub(previous)
}

func (p *queryPhase) profile() error {
	if !p.Profile {
		return nil
	}
	root, err := p.profileQuery(&p.plan, &p.result.Result)
	if err != nil {
		return err
	}
	passes := []profilePass{
		{Name: "scan", Reason: "search_count", Time: p.result.Timings.Scan},
		{Name: "rank", Reason: "search_top_hits", Time: p.result.Timings.Rank},
	}
	if p.Aggs != nil {
		passes[0].Reason = "aggregation"
	}
	if p.Rescorers != nil {
		passes = append(passes, profilePass{Name: "rescore", Reason: "search_top_hits", Time: p.rescoring})
	}
	s := p.session.Shard
	p.result.Profile = &ShardProfile{
		ID: fmt.Sprintf("[%s][%s][%d]", s.Node, s.Index, s.Number), Node: s.Node, Shard: s.Number, Index: s.Index, Cluster: "(local)",
		Searches:     []searchProfile{{Query: []profileNode{root}, Compiling: p.compiling, Passes: passes}},
		Aggregations: []profileNode{},
	}
	return nil
}

// luceneTimers have no counterpart in taut. They are shown as zero, because the API's
// specification makes them required, and typed clients refuse a response without them.
const luceneTimers = "advance build_scorer compute_max_score count_weight create_weight " +
	"match next_doc score set_min_competitive_score shallow_advance"

// profileQuery describes a request that has run. A query's clauses take turns on each
// block, where reading a clock would cost more than they do. So each clause is timed
// by running it again alone.
func (p *queryPhase) profileQuery(request *search.Request, ran *search.Result) (profileNode, error) {
	q, times := request.Query, ran.Timings
	node := profileNode{
		Type: reflect.TypeOf(q).Name(), Description: q.String(), Time: times.Bind + times.Scan + times.Rank, Breakdown: map[string]int64{},
	}
	for name := range strings.FieldsSeq(luceneTimers) {
		node.Breakdown[name], node.Breakdown[name+"_count"] = 0, 0
	}
	maps.Copy(node.Breakdown, map[string]int64{
		"bind": int64(times.Bind), "scan": int64(times.Scan), "rank": int64(times.Rank), "match_count": ran.Total,
	})
	_, nested := q.(search.Nested)
	for _, clause := range search.Clauses(q) {
		alone := p.session.Request(clause)
		alone.Size, alone.CountUpTo, alone.Deadline = request.Size, request.CountUpTo, request.Deadline
		alone.Children = request.Children || nested
		result, err := p.session.Search(&alone)
		if err != nil {
			return node, err
		}
		child, err := p.profileQuery(&alone, &result)
		if err != nil {
			return node, err
		}
		node.Children = append(node.Children, child)
	}
	return node, nil
}

// SetFetchTime records how long Fetch took for Hits(i).
func (p *Page) SetFetchTime(i int, took time.Duration) {
	if profile := p.shards[i].profile; profile != nil {
		profile.Fetch = &profileNode{Type: "fetch", Time: took, Breakdown: map[string]int64{"hit_count": int64(len(p.shards[i].hits))}}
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
	dst = append(dst, `,"profile":{"shards":`...)
	return append(append(dst, encoded...), '}'), err
}
