package searcher

import (
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Each phase sends one message to each node. Within a node the messages are
// passed by pointer, so their unexported fields spare it parsing and encoding.
var (
	queryAction = transport.NewAction[queryRequest, nodeReply]("search/query").Refusable()
	fetchAction = transport.NewAction[fetchRequest, nodeReply]("search/fetch")
	freeAction  = transport.NewAction[freeRequest, freeResponse]("search/free")

	abandonAction = transport.NewAction[abandonRequest, transport.None]("search/abandon")
)

// step is what a queryRequest asks of each shard.
type step uint8

const (
	collectStatistics step = iota
	queryOnly
	queryAndFetch // for a search of one shard, whose best hits are the page
	nextPage
	pinShard // keep the reader, as part of a point in time
	explain  // one document
	describe // the compiled query
	rank     // one round of the request's rankings
)

type queryRequest struct {
	Step         step
	Input        *searchrequest.Input // nil if the shards have contexts
	StateVersion uint64
	KeepAlive    time.Duration
	Statistics   *search.Statistics
	Documents    []query.Fetched `json:",omitempty"` // looked up for all shards, in addition to each one's own
	PreFilter    bool            `json:",omitempty"`
	ID           string          `json:",omitempty"` // of the document to explain
	Round        int             `json:",omitempty"` // of the rankings
	Shards       []shardRef
	MaxBytes     int    `json:",omitempty"`       // for queryAndFetch; see fetchList
	RequestID    uint64 `json:"ticket,omitempty"` // marks the contexts that it opens on another node; see abandonRequest

	parsed    *searchrequest.Request
	account   *memory.Account
	threshold *phases.SharedThreshold
	local     bool
}

type shardRef struct {
	ID       state.ShardID
	Context  uint64              // 0 opens one
	Pinned   uint64              `json:",omitempty"` // the context of a point in time, to open it on
	Resolved reading.Resolved    `json:"View"`
	Ranked   [][]query.RankedDoc `json:",omitempty"` // see reading.Shard
}

type fetchRequest struct{ Shards []fetchList }

// fetchList names the hits to fetch, among those of a context's last query. They are
// Count hits in a row from FirstDoc, or for a collapsed search those in Docs.
type fetchList struct {
	Context  uint64
	FirstDoc uint32
	Count    int
	Docs     []uint32 `json:",omitempty"`
	// MaxBytes lets the shard answer with only the first hits, and keep the rest for another fetch.
	MaxBytes int `json:",omitempty"`
	// Committed says that the response is already on its way to the client, so the batch must not be refused.
	Committed bool `json:",omitempty"`
	// Rewind fetches nothing, and takes a scroll back to the start of its last page.
	Rewind bool `json:",omitempty"`
}

// nodeReply is one node's answer to a queryRequest or a fetchRequest.
type nodeReply struct {
	Input  *searchrequest.Input `json:",omitempty"` // of the scroll, for nextPage
	Shards []shardReply
}

// shardReply is one shard's part of a phase.
type shardReply struct {
	Context    uint64             `json:",omitempty"` // 0 if none is held any more
	Err        *compat.Error      `json:",omitempty"`
	Statistics *search.Statistics `json:",omitempty"`
	Fetched    int                `json:",omitempty"` // len(docs)
	FetchTime  time.Duration      `json:",omitempty"`
	Missing    bool               `json:",omitempty"` // the document to explain does not exist

	result  *phases.ShardResult
	encoded []byte // result in its encoded form, if it goes to another node
	docs    [][]byte
	buffer  *[]byte // holds docs, if that is from hitBuffers
}

// hitBuffers spares the pages of an export most of their garbage. A buffer comes back only if its
// hits stay on this node, as only then is it known when they have been written.
var hitBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Smaller pages would tie up buffers that they do not fill.
const minPooledHits, maxPooledHitBytes = 200, 2 << 20

// dropDocs is called once nothing refers to the reply's docs any more.
func (a *shardReply) dropDocs() {
	if a.buffer != nil && cap(*a.buffer) <= maxPooledHitBytes {
		hitBuffers.Put(a.buffer)
	}
	a.docs, a.buffer = nil, nil
}

func (a *nodeReply) Blobs() transport.Blobs {
	var results, docs []*[]byte
	for i := range a.Shards {
		shard := &a.Shards[i]
		if shard.docs == nil {
			shard.docs = make([][]byte, shard.Fetched)
		}
		results = append(results, &shard.encoded)
		for j := range shard.docs {
			docs = append(docs, &shard.docs[j])
		}
	}
	return transport.Blobs{"results": results, "docs": docs}
}

// decode fills in the result of an answer from another node.
func (a *shardReply) decode(account *memory.Account) (err error) {
	if a.Err != nil {
		return a.Err
	} else if len(a.encoded) == 0 {
		return nil
	}
	a.result, err = phases.DecodeResult(a.encoded, account)
	return err
}

type freeRequest struct {
	Contexts   []uint64
	AllScrolls bool
}

// abandonRequest frees the contexts of a queryRequest whose reply never arrived.
// The coordinator does not know their ids, so it names the request that opened them.
type abandonRequest struct {
	RequestID uint64 `json:"ticket"`
}

type freeResponse struct{ Freed int }
