package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/dsl/bulk"
)

// increment runs a scripted update through a machine, and returns its response or error.
func (m *machine) increment() string {
	item := bulk.Item{Action: bulk.Update, Index: docs, ID: []byte("counter"), Change: new(bulk.Change)}
	m.cluster.check(item.ReadChange([]byte(`{"script":"ctx._source.n++","upsert":{"n":1},"_source":true}`)))
	request := write.Request{Timeout: time.Minute}
	request.Reset([]bulk.Item{item})
	m.cluster.check(m.process.Load().writes.Write(m.cluster.Context(), &request))
	if op := request.Ops[0]; op.Outcome == write.Failed {
		return op.Err.Error()
	}
	return string(request.AppendSingleJSON(nil))
}

func TestScriptRunsOnceThroughFailovers(t *testing.T) {
	simulate(t, 1, func(c *testCluster) {
		c.found(3)
		c.createIndex(docs, 1, 2)
		front := c.join("node.roles=")
		c.awaitGreen()
		expect := func(got, want string) {
			c.Helper()
			if !strings.Contains(got, want) {
				c.Fatalf("got %s, want %s", got, want)
			}
		}
		expect(front.increment(), `{"n":1}`)

		// The update reaches the replicas, and the primary dies before its answer gets through.
		primary := c.holders(docs)[0]
		c.network.Cut(primary.host, front.host)
		time.AfterFunc(100*time.Millisecond, primary.kill)
		expect(front.increment(), "unknown_outcome_exception")
		c.network.Heal()
		expect(front.increment(), `{"n":3}`)

		// One that never reached a primary waits for the next.
		primary.start()
		c.awaitGreen()
		c.holders(docs)[0].kill()
		time.Sleep(time.Nanosecond)
		expect(front.increment(), `{"n":4}`)
	})
}
