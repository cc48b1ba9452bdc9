package admin

import (
	"context"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
)

// AnalysisService runs analyzers, and changes the word lists and synonyms that they use.
type AnalysisService struct {
	master    *master.Service
	committer *Committer
}

// Analyze answers _analyze. If index is not empty, the request may use that index's analyzers.
func (s *AnalysisService) Analyze(ctx context.Context, index string, q *analyzer.Request) (none analyzer.Response, err error) {
	current, err := coordinate.CurrentState(ctx, s.master)
	if err != nil {
		return none, err
	}
	files, err := readLists(s.master.Settings(), q.Inline.Sources())
	if err != nil {
		return none, err
	}
	q.Inline.Lists = files.With(current.SynonymLists(q.Inline))
	a, values, err := chooseAnalyzer(ctx, current, index, q)
	if err != nil {
		return none, err
	}
	return q.Run(a, settings.MaxAnalyzedTokens.Get(values))
}

func chooseAnalyzer(ctx context.Context, s *state.State, index string, q *analyzer.Request) (*analyzer.Analyzer, settings.Values, error) {
	if index == "" {
		if q.NamesField() {
			return nil, nil, compat.IllegalArgument("analysis based on a specific field requires an index")
		}
		a, err := q.ResolveAlone()
		return a, nil, err
	}
	ix, _, failure := coordinate.Lookup(ctx, s, index)
	if failure != nil {
		return nil, nil, failure
	}
	if f := ix.Mapping.Compiled().Field(q.Field); f != nil && q.NamesField() {
		a, err := ix.Mapping.Compiled().AnalyzerOf(f)
		return a, ix.Settings, err
	}
	a, err := q.Resolve(ix.Mapping.Compiled().Analyzers())
	return a, ix.Settings, err
}

// Reloaded is the response to reloading search analyzers.
type Reloaded struct {
	Shards  coordinate.Shards `json:"_shards"`
	Details []ReloadDetail    `json:"reload_details"`
}

// ReloadDetail is the part of Reloaded about one index.
type ReloadDetail struct {
	Index     string   `json:"index"`
	Analyzers []string `json:"reloaded_analyzers"`
	Nodes     []string `json:"reloaded_node_ids"`
}

func reloaded(s *state.State, indices []*state.Index) *Reloaded {
	r := &Reloaded{Details: []ReloadDetail{}}
	for _, ix := range indices {
		detail := ReloadDetail{ix.Name, append([]string{}, ix.Mapping.Compiled().Analyzers().Reloadable()...), []string{}}
		for _, node := range s.DataNodes() {
			if slices.ContainsFunc(ix.Shards, func(sh *state.Shard) bool { return sh.On(node.ID) != nil }) {
				detail.Nodes = append(detail.Nodes, node.ID)
				r.Shards.Total++
				r.Shards.Successful++
			}
		}
		r.Details = append(r.Details, detail)
	}
	return r
}

// ReloadAnalyzers reads the files of updateable filters again from this node's config folder, and
// sends their contents to all nodes through the cluster state. If resource is not empty, it reads
// only the file of that name.
func (s *AnalysisService) ReloadAnalyzers(
	ctx context.Context, selector *coordinate.Selector, resource string, t Timeouts,
) (*Reloaded, error) {
	current, indices, err := resolveIndices(ctx, s.master, selector)
	if err != nil {
		return nil, err
	}
	for _, ix := range indices {
		lists, err := readLists(s.master.Settings(), slices.DeleteFunc(ix.Mapping.Settings().Analysis.Sources(),
			func(source analyzer.Source) bool {
				return !source.Updateable || resource != "" && source.Name != resource
			}))
		if len(lists) > 0 {
			_, err = s.committer.Change(ctx, &state.ReloadLists{Index: ix.ID(), Lists: lists}, t)
		}
		if err != nil {
			return nil, err
		}
	}
	return reloaded(current, indices), nil
}
