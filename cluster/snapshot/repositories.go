package snapshot

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
)

var (
	verifyAction = transport.NewAction[verifyRequest, verifyResponse]("snapshot/verify")
	probeAction  = transport.NewAction[probeRequest, transport.None]("snapshot/probe")
)

type verifyRequest struct {
	Config     repository.Config
	MasterOnly bool
}

type verifyResponse struct {
	Verified Verified
	UUID     string // the UUID of the repository's folder
}

type probeRequest struct {
	Config repository.Config
	Probe  string // empty if the repository is read-only
}

// Verified lists the nodes that reach a repository, by id.
type Verified struct {
	Nodes map[string]verifiedNode `json:"nodes"`
}

type verifiedNode struct {
	Name string `json:"name"`
}

func repositoryMissing(name string) error {
	return compat.Errorf(http.StatusNotFound, "repository_missing_exception", "[%s] missing", name)
}

func configOf(st *state.State, name string) (config repository.Config, err error) {
	d := st.Definition(state.Repositories, name)
	if d == nil {
		return config, repositoryMissing(name)
	}
	err = json.Unmarshal(d.Body, &config)
	return config, err
}

// Repositories returns those that names and patterns select, by name.
func Repositories(st *state.State, expressions []string) (configs []repository.Config, err error) {
	if name := firstMissing(expressions, func(name string) bool { return st.Definition(state.Repositories, name) != nil }); name != "" {
		return nil, repositoryMissing(name)
	}
	for d := range st.Definitions(state.Repositories) {
		if selects(expressions, d.Name) {
			config, failure := configOf(st, d.Name)
			configs = append(configs, config)
			err = cmp.Or(err, failure)
		}
	}
	return configs, err
}

// Register adds or changes a repository. The master must be able to open it, and with verify so
// must every data node.
func (s *Service) Register(ctx context.Context, config repository.Config, verify bool, t admin.Timeouts) (admin.Acknowledged, error) {
	if rule := brokenNameRule(config.Name); rule != "" {
		return admin.Acknowledged{}, compat.IllegalArgument("invalid repository name [%s]: %s", config.Name, rule)
	}
	verified, err := askMaster(ctx, s, verifyAction, &verifyRequest{Config: config, MasterOnly: !verify}, t)
	if err != nil {
		return admin.Acknowledged{}, err
	}
	config.UUID = verified.UUID
	body, err := json.Marshal(config)
	if err != nil {
		return admin.Acknowledged{}, err
	}
	return s.committer.Change(ctx, &state.Define{Definition: state.Definition{Kind: state.Repositories, Name: config.Name, Body: body}}, t)
}

// identify reads or creates the UUID of a writable repository's folder. If the cluster has written
// to this location under this name, the folder must still be a repository.
func (s *Service) identify(repo *repository.Repository) error {
	s.identifyMu.Lock()
	defer s.identifyMu.Unlock()
	current := s.node.Master.State()
	registered, err := configOf(current, repo.Name)
	written := err == nil && registered.SameLocation(repo.Config) && current.Definition(state.RepositoryClaims, repo.Name) != nil
	return repo.Identify(written)
}

// recordUUID adds the folder's UUID to a repository that the first release registered without one.
func (s *Service) recordUUID(ctx context.Context, repo *repository.Repository) error {
	if err := s.identify(repo); err != nil {
		return err
	}
	current := s.node.Master.State()
	config, err := configOf(current, repo.Name)
	if err != nil || config.UUID != "" || !config.SameLocation(repo.Config) {
		return err
	}
	config.UUID = repo.UUID
	body, err := json.Marshal(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, masterTimeout)
	defer cancel()
	// If this is refused, another request has changed the registration. If it fails, the next write tries again.
	_, _ = s.node.Master.Submit(ctx, &state.Define{
		Definition: state.Definition{Kind: state.Repositories, Name: repo.Name, Body: body},
		Replaces:   current.Definition(state.Repositories, repo.Name).Body,
	})
	return nil
}

// Unregister forgets the repositories that a name or pattern matches, and leaves their files.
func (s *Service) Unregister(ctx context.Context, pattern string, t admin.Timeouts) (admin.Acknowledged, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return admin.Acknowledged{}, err
	}
	var names []string
	for d := range current.Definitions(state.Repositories) {
		if compat.Match(pattern, d.Name) {
			// _all and exclusions have no special meaning here.
			names = append(names, d.Name)
		}
	}
	if names == nil && !compat.IsPattern(pattern) {
		return admin.Acknowledged{}, repositoryMissing(pattern)
	}
	if names == nil {
		return admin.Acknowledged{Acknowledged: true}, nil
	}
	running, err := s.List(ctx, &Query{Repositories: names, Snapshots: []string{Current}}, t)
	if err != nil {
		return admin.Acknowledged{}, err
	}
	if len(running) > 0 {
		return admin.Acknowledged{}, compat.Errorf(http.StatusConflict, "repository_conflict_exception",
			"[%s] trying to unregister a repository that is currently used by the snapshot [%s]", running[0].Repository, running[0].Name)
	}
	if _, err := s.committer.Change(ctx, &state.Undefine{Kind: state.RepositoryClaims, Names: names}, t); err != nil {
		return admin.Acknowledged{}, err
	}
	return s.committer.Change(ctx, &state.Undefine{Kind: state.Repositories, Names: names}, t)
}

// Verify checks that the master and every data node see the same folder, and may write there.
func (s *Service) Verify(ctx context.Context, name string, t admin.Timeouts) (*Verified, error) {
	current, err := s.committer.State(ctx, false, t.Master)
	if err != nil {
		return nil, err
	}
	config, err := configOf(current, name)
	if err != nil {
		return nil, err
	}
	response, err := askMaster(ctx, s, verifyAction, &verifyRequest{Config: config}, t)
	if err != nil {
		return nil, err
	}
	return &response.Verified, nil
}

func (s *Service) serveVerify(ctx context.Context, request *verifyRequest) (*verifyResponse, error) {
	// The known UUID is kept for the same location. Scripts often register a repository again
	// before each snapshot, and that must not make the cluster accept a replaced folder.
	config := request.Config
	registered, err := configOf(s.node.Master.State(), config.Name)
	if err == nil && registered.SameLocation(config) && !config.ReadOnly() {
		config.UUID = registered.UUID
	}
	repo, err := repository.Open(config, s.repoPaths)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	if !repo.ReadOnly() {
		if err := s.identify(repo); err != nil {
			return nil, err
		}
		if err := repo.CheckGeneration(s.knownGeneration(repo)); err != nil {
			return nil, err
		}
	}
	verified := Verified{Nodes: map[string]verifiedNode{s.node.Self.ID: {Name: s.node.Self.Name}}}
	response := &verifyResponse{Verified: verified, UUID: repo.UUID}
	if request.MasterOnly {
		return response, nil
	}
	probe := &probeRequest{Config: repo.Config}
	if !repo.ReadOnly() {
		var remove func()
		if probe.Probe, remove, err = repo.Probe(); err != nil {
			return nil, repo.Error(err)
		}
		defer remove()
	}
	nodes := s.node.Master.State().DataNodes()
	failures := make([]error, len(nodes))
	coordinate.Concurrently(len(nodes), func(i int) { _, failures[i] = probeAction.Call(ctx, s.node.Transport, nodes[i].ID, probe) })
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return nil, compat.Errorf(http.StatusInternalServerError, "repository_verification_exception",
			"[%s] the node [%s] does not share the master's folder, or may not use it", repo.Name, nodes[i].Name).CausedBy(failures[i])
	}
	for _, node := range nodes {
		verified.Nodes[node.ID] = verifiedNode{node.Name}
	}
	return response, nil
}

func (s *Service) serveProbe(_ context.Context, request *probeRequest) (*transport.None, error) {
	repo, err := repository.Open(request.Config, s.repoPaths)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	if request.Probe == "" {
		return nil, nil
	}
	_, remove, err := repo.Probe()
	remove()
	return nil, repo.Error(cmp.Or(repo.CheckProbe(request.Probe), err))
}
