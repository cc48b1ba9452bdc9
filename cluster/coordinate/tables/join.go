package tables

import (
	"context"
	"net/http"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/enricher"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/table"
)

// A joined index is resolved on the coordinator. Any node that runs the join then reads its one
// shard, from the nearest copy. That takes no place among the running searches: the asking scan
// holds one, and must not wait for another.

// The prefixes under which the schemas of joined indices are recorded.
const (
	lookupPrefix = "| lookup "
	policyPrefix = "| enrich "
)

func (r recorded) Lookup(name string) (*tabular.Schema, error) {
	return r.Indices(lookupPrefix+name, nil)
}
func (r recorded) Policy(name string) (*tabular.Schema, error) {
	return r.Indices(policyPrefix+name, nil)
}

func (c *catalog) Lookup(name string) (*tabular.Schema, error) {
	selector := coordinate.Selector{Names: []string{name}}
	indices, err := selector.Resolve(c.ctx, c.state)
	if err != nil && compat.AsError(err).Status != http.StatusNotFound {
		return nil, err
	}
	if len(indices) != 1 || settings.IndexMode.Get(indices[0].Settings) != settings.LookupMode || len(indices[0].Shards) != 1 {
		schema := new(tabular.Schema)
		for _, index := range indices {
			schema.Indices = append(schema.Indices, index.Name)
		}
		return schema, nil
	}
	located, err := c.searches.Locate(c.ctx, c.state, selector, nil)
	if err != nil {
		return nil, err
	}
	return c.recordJoined(lookupPrefix+name, indices[0], tabular.Joined{Resolved: located.Resolved(indices[0].Name)}), nil
}

func (c *catalog) Policy(name string) (*tabular.Schema, error) {
	if rights := coordinate.PermitOf(c.ctx).Rights; rights != nil && !rights.Holds(access.MonitorEnrich) {
		return nil, compat.Errorf(http.StatusForbidden, "security_exception",
			"%s doesn't have sufficient privileges to perform enrich lookup: privilege [monitor_enrich] is missing", rights.Who)
	}
	p, index, err := enricher.InUse(c.state, name)
	if p == nil {
		return new(tabular.Schema), err
	}
	joined := tabular.Joined{PolicyType: p.Type, MatchField: p.MatchField, EnrichFields: p.EnrichFields}
	return c.recordJoined(policyPrefix+name, index, joined), err
}

func (c *catalog) recordJoined(key string, index *state.Index, joined tabular.Joined) *tabular.Schema {
	joined.Index, joined.UUID = index.Name, index.UUID
	schema := tabular.NewSchema([]string{index.Name}, []*mapping.Mapping{index.Mapping.Compiled()})
	schema.Joined = &joined
	if c.schemas == nil {
		c.schemas = recorded{}
	}
	c.schemas[key] = schema
	return schema
}

var findAction = transport.NewAction[findRequest, findReply]("table/find").Refusable()

// findRequest asks for rows of a joined shard.
type findRequest struct {
	StateVersion uint64
	Shard        state.ShardID
	Lookup       *tabular.Lookup
	wanted       []byte // a table.Wanted, whose terms need not be text
}

func (r *findRequest) Blobs() transport.Blobs { return transport.Blobs{"wanted": {&r.wanted}} }

type findReply struct {
	found []byte // a table.Found
}

func (r *findReply) Blobs() transport.Blobs { return transport.Blobs{"found": {&r.found}} }

// joinFailure is the type of the error for a joined shard that cannot be read. That never makes a
// result partial: it fails the query.
const joinFailure = "lookup_unavailable_exception"

func isJoinFailure(err error) bool { return compat.AsError(err).Type == joinFailure }

// find is the table.Finder of a tabular.Lookup.
func (s *Service) find(ctx context.Context, source any, wanted table.Wanted, use func(*table.Found)) error {
	lookup, current := source.(*tabular.Lookup), s.node.Master.State()
	err := s.findInCopies(ctx, current, lookup, wanted, use)
	if err == nil || ctx.Err() != nil || compat.AsError(err).Status < http.StatusInternalServerError && !isUnavailable(err) &&
		compat.AsError(err).Status != http.StatusNotFound {
		return err
	}
	return compat.Errorf(http.StatusServiceUnavailable, joinFailure, "the joined index [%s] cannot be read: %s", lookup.Index, err)
}

func (s *Service) findInCopies(
	ctx context.Context, current *state.State, lookup *tabular.Lookup, wanted table.Wanted, use func(*table.Found),
) error {
	index := current.Indices.Get(lookup.Index)
	if index == nil || index.UUID != lookup.UUID {
		return compat.IndexNotFound(lookup.Index)
	}
	plan, err := s.searches.Nearest(current, index.ShardID(0))
	if err != nil {
		return err
	}
	var found *table.Found
	account := s.node.Memory.Requests.Open("joined rows")
	defer account.ReleaseAll()
	plan.Scatter(ctx, func(node string, _ []int) {
		r := &findRequest{StateVersion: plan.State.Version, Shard: index.ShardID(0), Lookup: lookup}
		if node == s.node.Self.ID {
			found, plan.Targets[0].Err = s.findHere(ctx, r, wanted, account)
		} else {
			found, plan.Targets[0].Err = s.findOn(ctx, node, r, wanted, account)
		}
	})
	if err := plan.Targets[0].Err; err != nil {
		return err
	}
	use(found)
	return nil
}

func (s *Service) findOn(
	ctx context.Context, node string, r *findRequest, wanted table.Wanted, account *memory.Account,
) (*table.Found, error) {
	var err error
	r.wanted, err = Encode(wanted)
	if err != nil {
		return nil, err
	}
	reply, err := findAction.Call(ctx, s.node.Transport, node, r)
	if err != nil {
		return nil, err
	}
	return Decode[table.Found](reply.found, account)
}

func (s *Service) serveFind(ctx context.Context, r *findRequest) (*findReply, error) {
	account := s.node.Memory.Requests.Open("joined rows")
	defer account.ReleaseAll()
	wanted, err := Decode[table.Wanted](r.wanted, account)
	if err != nil {
		return nil, err
	}
	found, err := s.findHere(ctx, r, *wanted, account)
	if err != nil {
		return nil, err
	}
	reply := new(findReply)
	reply.found, err = Encode(found)
	return reply, err
}

// findHere reads this node's copy. The account pays for the result.
func (s *Service) findHere(ctx context.Context, r *findRequest, wanted table.Wanted, account *memory.Account) (*table.Found, error) {
	if r.Lookup.PolicyType != "" {
		ctx = coordinate.AsCluster(ctx)
	}
	local, err := s.node.Shards.Readable(ctx, r.Shard, r.StateVersion)
	if err != nil {
		return nil, err
	}
	opened, err := coordinate.Open(ctx, s.node, local)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	opened.Resolved = r.Lookup.Resolved
	found := &table.Found{Size: opened.Reader.DocCount()}
	return found, local.Read(func() error {
		shard, err := tabular.NewShard(opened.BeginAt(ctx, time.Now()), 0, new(tabular.Program))
		if err != nil {
			return err
		}
		plan, failures, err := r.Lookup.Plan(shard, wanted, account)
		if err != nil {
			return err
		}
		run := plan.Start(ctx, table.Options{Memory: &s.node.Memory.Requests, LoneShard: true})
		defer run.Close()
		if err := run.Scan(shard); err != nil {
			return err
		}
		if found.Table, err = run.Finish(); err != nil {
			return err
		}
		found.Failures = failures
		return account.Reserve(found.Table.Size())
	})
}
