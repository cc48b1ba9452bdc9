package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
)

// These tests reach the primaries through an action of their own, which never
// retries. So each outcome says exactly what one attempt did.
var documentAction = transport.NewAction[documentRequest, stored]("test/document")

type documentRequest struct {
	Shard        state.ShardID
	StateVersion uint64
	ID, Source   string // without a source it is a read
	Condition    engine.Condition
}

type stored struct {
	Found, Conflict      bool
	Source               string
	SeqNo, Term, Version int64
	Counts               shard.Counts
}

func serveDocuments(node *cluster.Node) {
	documentAction.Handle(node.Transport, func(ctx context.Context, r *documentRequest) (*stored, error) {
		primary, err := node.Shards.Primary(ctx, r.Shard, r.StateVersion)
		if err != nil {
			return nil, err
		}
		if r.Source == "" {
			return read(primary, r.ID)
		}
		release, err := node.Shards.Reserve(int64(len(r.Source)))
		if err != nil {
			return nil, err
		}
		defer release()
		writes := []engine.Write{
			{Op: engine.Op{ID: []byte(r.ID), Source: []byte(r.Source)}, Doc: new(document.Doc), Condition: r.Condition},
		}
		index, err := parse(ctx, node, primary, &writes[0])
		if err != nil {
			return nil, err
		}
		writer, err := primary.Begin(ctx)
		if err != nil {
			return nil, err
		}
		defer writer.Close()
		if err := writer.Apply(index, writes); err != nil {
			return nil, err
		}
		counts, err := writer.Finish(ctx, shard.NoRefresh)
		return &stored{Conflict: writes[0].Err != nil, SeqNo: writes[0].SeqNo, Term: writes[0].Term, Counts: counts}, err
	})
}

func parse(ctx context.Context, node *cluster.Node, primary *shard.Copy, w *engine.Write) (*state.Index, error) {
	for range 2 {
		index := primary.Index()
		addition, err := index.Mapping.Compiled().ParseDocument(w.ID, nil, w.Source, w.Doc)
		if addition == nil {
			return index, err
		}
		if _, err := node.Master.Submit(ctx, &state.PutMapping{
			Indices: []state.IndexID{index.ID()}, Mapping: addition, Dynamic: true,
		}); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the copy closed before it had the mapping")
}

func read(held *shard.Copy, id string) (*stored, error) {
	doc, found, err := held.Engine().Get([]byte(id), true, nil)
	if !found {
		return &stored{}, held.Error(err)
	}
	return &stored{Found: true, Source: string(doc.Source), SeqNo: doc.SeqNo, Term: doc.Term, Version: doc.Version.Version}, nil
}

func shardOf(ix *state.Index, id string) int {
	return compat.ShardOf([]byte(id), len(ix.Shards), ix.RoutingShards)
}

// send makes one attempt, through the node on this machine, at what that node
// takes for the primary.
func (m *machine) send(timeout time.Duration, index string, r documentRequest) (*stored, error) {
	p := m.process.Load()
	if p == nil {
		return nil, errors.New("the node is down")
	}
	st := p.Master.State()
	ix := st.Indices.Get(index)
	if ix == nil {
		return nil, compat.IndexNotFound(index)
	}
	r.Shard, r.StateVersion = ix.ShardID(shardOf(ix, r.ID)), st.Version
	primary := st.Shard(r.Shard).Primary()
	if primary.Status != state.Started {
		return nil, errors.New("the primary is not active")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	result, err := documentAction.Call(ctx, p.Transport, primary.Node, &r)
	if m.process.Load() != p {
		return nil, errors.New("the node died before it could answer")
	}
	return result, err
}

// put writes a document, and tries again until that is acknowledged.
func (m *machine) put(index, id, source string) (result *stored) {
	m.cluster.Helper()
	m.cluster.await("a write through "+m.name, func() bool {
		var err error
		result, err = m.send(time.Second, index, documentRequest{ID: id, Source: source})
		return err == nil
	})
	return result
}

// fill writes numbered documents, and returns their ids.
func (m *machine) fill(index, prefix string, count int) (ids []string) {
	m.cluster.Helper()
	for i := range count {
		ids = append(ids, fmt.Sprint(prefix, i))
		m.put(index, ids[i], fmt.Sprintf(`{"text":"document %d of %s"}`, i, prefix))
	}
	return ids
}

// compareCopies checks that all copies of each shard are the same, and returns
// what they hold under the given ids.
func (c *testCluster) compareCopies(index string, ids []string) map[string]*stored {
	c.Helper()
	c.awaitGreen()
	time.Sleep(3 * time.Second) // for the last unacknowledged write, and a refresh
	c.awaitGreen()
	type content struct {
		History    engine.History
		Searchable int
		Documents  map[string]*stored
	}
	st, all := c.state(), map[string]*stored{}
	ix := st.Indices.Get(index)
	for number, sh := range ix.Shards {
		var primary content
		for _, routing := range sh.Copies {
			held, err := c.machineOf(routing.Node).process.Load().Shards.Readable(c.Context(), ix.ShardID(number), st.Version)
			c.check(err)
			reader, err := held.Engine().Acquire()
			c.check(err)
			found := content{held.Engine().History(), reader.LiveDocs(), map[string]*stored{}}
			reader.Release()
			for _, id := range ids {
				if shardOf(ix, id) == number {
					found.Documents[id], err = read(held, id)
					c.check(err)
					all[id] = found.Documents[id]
				}
			}
			if routing.Primary {
				primary = found
			} else if !reflect.DeepEqual(found, primary) {
				c.Errorf("the copies of %s differ: %+v with %d documents, against %+v with %d",
					held.ID(), found.History, found.Searchable, primary.History, primary.Searchable)
			}
		}
	}
	return all
}

// expect checks that all copies are the same, and hold these documents.
func (c *testCluster) expect(index string, ids ...string) {
	c.Helper()
	for id, doc := range c.compareCopies(index, ids) {
		if !doc.Found {
			c.Errorf("the acknowledged document %s is lost", id)
		}
	}
}

func (c *testCluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}
