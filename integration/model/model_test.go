package model

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/server/nodetest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	duration  = flag.Duration("duration", 0, "go on with further seeds for this long")
)

// steps are what a history is made of, each with its share.
var steps = []struct {
	weight int
	run    func(*history, *index)
}{
	{90, (*history).writeOne},
	{30, (*history).writeBulk},
	{12, (*history).churn},
	{4, (*history).writeIfUnchanged},
	{3, (*history).writeWrongVector},
	{3, (*history).deleteByQuery},
	{3, (*history).updateByQuery},
	{2, (*history).reindex},
	{5, (*history).writePoints},
	{4, (*history).writeLogLine},

	{20, (*history).refresh},
	{8, (*history).flush},
	{6, (*history).merge},
	{6, (*history).addField},
	{5, (*history).extendFields},
	{4, (*history).changeSettings},
	{2, (*history).closeAndOpen},
	{2, (*history).resize},
	{2, (*history).createIndex},
	{2, (*history).takeSnapshot},
	{2, (*history).restoreSnapshot},
	{1, (*history).deleteSnapshot},
	{2, (*history).moveCopy},
	{1, (*history).rollSeries},
	{1, (*history).runSnapshotPolicy},
	{1, (*history).moveLifecycle},
	{3, (*history).changeWordFile},
	{6, (*history).changeCredentials},
	{2, (*history).changeAccount},

	{2, (*history).restart},
	{3, (*history).losePower},
	{1, (*history).surviveDisaster},

	{20, (*history).checkGets},
	{12, (*history).checkSearches},
	{8, (*history).checkNearest},
	{4, (*history).checkDerived},
	{2, (*history).checkEnrich},
	{2, (*history).checkAlias},
	{2, (*history).checkSimulation},
	{6, (*history).checkTables},
	{2, (*history).checkJoin},
	{2, (*history).checkCursor},
	{2, (*history).checkLogAggregations},
	{3, (*history).checkSeries},
	{2, (*history).checkPointInTime},
	{2, (*history).checkStatistics},
	{2, (*history).checkVectorTiles},
	{2, (*history).checkPaging},
	{2, (*history).checkTexts},
	{1, (*history).checkLogLines},
	{3, (*history).checkCredentials},
	{2, (*history).checkAccount},
}

func TestModel(t *testing.T) {
	seed, deadline := *firstSeed, time.Now().Add(*duration)
	for round := 0; !t.Failed() && (round == 0 || time.Now().Before(deadline)); round++ {
		// Elections take real seconds, so three nodes get fewer histories.
		for _, size := range []struct{ nodes, histories, steps int }{{1, 18, 400}, {3, 3, 300}} {
			for range size.histories {
				t.Run(fmt.Sprintf("nodes=%d/seed=%d", size.nodes, seed), func(t *testing.T) {
					h := newHistory(t, seed, size.nodes, seed%3 == 0)
					h.run(size.steps)
					h.losePower(h.indices[0])
					h.checkAll()
					h.checkSeries(nil)
					h.checkLogLines(nil)
					h.checkAccount(nil)
				})
				seed++
			}
		}
	}
}

// history is one run, and the model of what the cluster must hold.
type history struct {
	*testing.T
	random    *rand.Rand
	machines  []*machine
	indices   []*index
	snapshots []snapshot
	series    *timeSeries // nil until a step needs it
	logs      *logStream  // the same
	names     int         // given out so far
	requests  []string    // for the report of a failure

	config      string // the folder path.conf of every node
	meaning     string // what the word file there says
	secured     bool
	credentials []*credential
	account     account

	warningsExpected bool
}

type index struct {
	name     string
	uuid     string
	shards   int
	replicas int
	routed   bool // documents are routed by their id's length, not their id
	schema   schema
	meaning  string // what the word file said when the index last read it
	docs     map[string]document
	written  []document       // every version of every document
	deleted  map[string]int64 // the version of each delete, where the index is sure to remember it
	forgets  bool             // it may remember other deletes, or not
}

// document is immutable. Its values are small numbers, which each field's type spells in its own way.
type document struct {
	values  map[string][]int
	version int64
}

func (ix *index) clone() *index {
	c := *ix
	c.schema, c.docs, c.deleted, c.forgets = ix.schema.clone(), maps.Clone(ix.docs), map[string]int64{}, true
	return &c
}

func newHistory(t *testing.T, seed uint64, nodes int, secured bool) *history {
	h := &history{T: t, random: rand.New(rand.NewPCG(seed, 0)), config: t.TempDir(), secured: secured}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the requests were:\n" + strings.Join(h.requests, "\n"))
		}
	})
	h.changeWordFile(nil)
	h.writeAddressDatabase()
	h.writeDictionaries()
	h.startCluster(nodes)
	h.define()
	h.createIndex(nil)
	return h
}

func (h *history) run(count int) {
	total := 0
	for _, step := range steps {
		total += step.weight
	}
	for range count {
		at := h.random.IntN(total)
		for _, step := range steps {
			at -= step.weight
			if at < 0 {
				step.run(h, pick(h, h.indices))
				break
			}
		}
		h.checkLogs()
	}
}

func pick[T any](h *history, choices []T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

func (h *history) newName(prefix string) string {
	h.names++
	return fmt.Sprint(prefix, "-", h.names)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// object is the JSON of a request.
type object map[string]any

func encode(body any) string {
	if text, ok := body.(string); ok || body == nil {
		return text
	}
	data, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// do sends a request to any node, and fails on an error of the server's.
func (h *history) do(method, path string, body any) nodetest.Reply {
	h.Helper()
	return h.doOn(pick(h, h.machines), method, path, body)
}

func (h *history) doOn(m *machine, method, path string, body any) nodetest.Reply {
	h.Helper()
	reply := m.node.Do(method, path, encode(body))
	if method != "GET" {
		h.note("%s: %s %s %s -> %d", m.name, method, path, encode(body), reply.Status)
	}
	failed := reply.Get("_shards.failed")
	if reply.Status == 0 || reply.Status >= http.StatusInternalServerError || failed != "" && failed != "0" {
		h.Fatalf("%v\n%s", reply, encode(body))
	}
	return reply
}

func (h *history) must(method, path string, body any) nodetest.Reply {
	h.Helper()
	reply := h.do(method, path, body)
	if reply.Status >= http.StatusMultipleChoices {
		h.Fatalf("%v\n%s", reply, encode(body))
	}
	return reply
}

func (h *history) note(format string, args ...any) {
	h.requests = append(h.requests, fmt.Sprintf(format, args...))
}

func decode[T any](h *history, reply nodetest.Reply) (value T) {
	h.Helper()
	if err := json.Unmarshal([]byte(reply.Body), &value); err != nil {
		h.Fatal(err, reply)
	}
	return value
}
