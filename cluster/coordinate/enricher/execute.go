package enricher

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/reindexer"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/enrich"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reindex"
	"github.com/taut-search/taut/dsl/searchrequest"
)

const (
	executeAction   = "policy_execution"
	taskDescription = "executing enrich policy [%s]"
	complete        = `{"status":{"phase":"COMPLETE"}}`
)

var timeouts = admin.Timeouts{Master: 30 * time.Second, Ack: 30 * time.Second}

// Executing is an execution that is under way on some node.
type Executing struct {
	Name string     `json:"name"`
	Task tasks.Info `json:"task"`
}

func (s *Service) executions(ctx context.Context) ([]Executing, error) {
	listing := &tasks.Request{Actions: []string{executeAction}, Detailed: true, Timeout: timeouts.Ack}
	nodes, err := s.Tasks.Send(coordinate.AsCluster(ctx), listing)
	all := []Executing{}
	before, after, _ := strings.Cut(taskDescription, "%s")
	for _, node := range nodes {
		for _, task := range node.Tasks {
			all = append(all, Executing{strings.TrimSuffix(strings.TrimPrefix(*task.Description, before), after), task})
		}
	}
	return all, err
}

// lock refuses a policy that is being executed. Two nodes can still start at the same moment, which only wastes work.
func (s *Service) lock(ctx context.Context, name string) (unlock func(), err error) {
	all, err := s.executions(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(all, func(e Executing) bool { return e.Name == name }) {
		if _, taken := s.executing.LoadOrStore(name, true); !taken {
			return func() { s.executing.Delete(name) }, nil
		}
	}
	return nil, compat.Rejected("Could not obtain lock because policy execution for [%s] is already in progress.", name)
}

// Execute builds a policy's index anew, and returns the response. Unless it waits, that is the id of a task.
func (s *Service) Execute(ctx context.Context, current *state.State, name string, wait bool) ([]byte, error) {
	p, err := find(current, name)
	if err != nil {
		return nil, err
	}
	definition, err := definitionOf(ctx, current, p)
	if err != nil {
		return nil, err
	}
	unlock, err := s.lock(ctx, name)
	if err != nil {
		return nil, err
	}
	run := func(t *tasks.Task) ([]byte, error) {
		defer unlock()
		if err := s.execute(t, p, definition); err != nil {
			return nil, err
		}
		return []byte(complete), nil
	}
	description := tasks.Description(fmt.Sprintf(taskDescription, name))
	if wait {
		task := s.Tasks.Begin(ctx, executeAction, description)
		defer task.End()
		return run(task)
	}
	id, err := s.Tasks.Detach(ctx, executeAction, description, run)
	if err != nil {
		unlock()
		return nil, err
	}
	return json.Marshal(map[string]string{"task": id})
}

// definitionOf checks a policy against its sources, and returns the definition of its index.
func definitionOf(ctx context.Context, current *state.State, p *enrich.Policy) (none admin.Definition, err error) {
	sources, err := resolveSources(ctx, current, p)
	if err != nil {
		return none, err
	}
	mappings := map[string]*mapping.Mapping{}
	for _, index := range sources {
		mappings[index.Name] = index.Mapping.Compiled()
	}
	body, err := p.IndexDefinition(mappings)
	if err != nil {
		return none, err
	}
	return admin.ParseDefinition(body)
}

func (s *Service) execute(t *tasks.Task, p *enrich.Policy, definition admin.Definition) error {
	ctx, began := coordinate.AsCluster(t.Context), time.Now().UnixMilli()
	for _, earlier := range indicesOf(s.Node.Master.State(), p.Name) { // perhaps by a clock that is ahead
		began = max(began, earlier+1)
	}
	name := fmt.Sprint(aliasOf(p.Name), "-", began)
	_, err := s.Admin.Indices.CreateVerbatim(ctx, admin.VerbatimIndex{Name: name, Definition: definition}, nil, timeouts)
	index := s.Node.Master.State().Indices.Get(name)
	if err == nil && index == nil {
		err = compat.IndexNotFound(name)
	}
	if err != nil {
		return err
	}
	if err = s.fill(t, p, name); err == nil {
		err = s.seal(ctx, index.ID())
	}
	if err != nil {
		// If this fails too, the next execution deletes the index.
		_, _ = s.Admin.Indices.DeleteIndices(context.WithoutCancel(ctx), &coordinate.Selector{Names: []string{name}}, timeouts)
		return err
	}
	alias := &state.Alias{Name: aliasOf(p.Name), IsHidden: new(true)}
	command := &state.UpdateAliases{Actions: []state.AliasAction{{Index: index.ID(), Add: alias}}}
	for id, other := range indicesOf(s.Node.Master.State(), p.Name) {
		if other < began {
			command.Actions = append(command.Actions, state.AliasAction{Index: id})
		}
	}
	_, err = s.Admin.Committer.Change(ctx, command, timeouts)
	return err
}

// fill copies the sources that the task's owner can read. It writes on the cluster's authority.
func (s *Service) fill(t *tasks.Task, p *enrich.Policy, index string) error {
	names, err := sourcesOf(p).Expand(asReader(t.Context), s.Node.Master.State())
	if err != nil {
		return err
	}
	if len(names) == 0 { // which would be taken for all indices
		return compat.IndexNotFound(strings.Join(p.Indices, ","))
	}
	sources := make([]string, len(names))
	for i, name := range names {
		sources[i] = name.Name
	}
	request, err := reindex.Parse(reindex.Copy, p.ReindexBody(sources, index))
	if err != nil {
		return err
	}
	copying := *t
	copying.Context = coordinate.AsCluster(t.Context)
	job, err := s.Reindexes.NewJob(copying.Context, request, reindexer.Options{
		Slices: 1, PerSecond: -1, Timeout: time.Minute, Search: searcher.Request{
			Indices: *sourcesOf(p), KeepAlive: 5 * time.Minute, Input: searchrequest.Input{Params: map[string]string{"scroll": "5m"}},
		},
	})
	if err != nil {
		return err
	}
	response, status, err := job.Run(&copying)
	switch {
	case err != nil:
		return err
	case t.Cancelled():
		return tasks.ErrCancelled
	case status != http.StatusOK:
		return compat.Errorf(status, "exception", "The sources of policy [%s] could not all be copied: %.2000s", p.Name, response)
	}
	return nil
}

// seal makes an index one segment that cannot be written to, and has it copied to every data node.
func (s *Service) seal(ctx context.Context, index state.IndexID) error {
	selector := admin.SelectIndex(index)
	refreshed, err := s.Admin.Maintenance.Refresh(ctx, selector)
	if err != nil {
		return err
	}
	merged, err := s.Admin.Maintenance.ForceMerge(ctx, selector, admin.MergeOptions{MaxSegments: 1, Flush: true})
	if err != nil {
		return err
	}
	if failures := slices.Concat(refreshed.Shards.Failures, merged.Shards.Failures); len(failures) > 0 {
		return failures[0].Err
	}
	changes := settings.Values{settings.BlockWrite.Name: settings.Text("true"), settings.AutoExpandReplicas.Name: settings.Text("0-all")}
	if _, err := s.Admin.Settings.UpdateSettings(ctx, selector, admin.SettingsUpdate{Changes: changes}, timeouts); err != nil {
		return err
	}
	// The former index serves until the copies are ready. One that cannot be placed must not hold the new one back for ever.
	s.Admin.Health.Health(ctx, s.Node.Master.State(), &admin.HealthRequest{Indices: *selector, Status: "green", Timeout: timeouts.Ack})
	return ctx.Err()
}
