package tables

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-msgpack/v2/codec"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/table"
)

// Cursor says where the next page of a result starts. The client holds it, so a page can be asked for again.
type Cursor struct {
	Node, ID string
	Served   int // rows
	After    table.Bookmark
	// Widths are for the server, which aligns text as it did on the first page.
	Widths []int
}

func (c *Cursor) String() string {
	var encoded []byte
	codec.NewEncoderBytes(&encoded, wireFormat).MustEncode(c)
	return base64.RawURLEncoding.EncodeToString(encoded)
}

var errBadCursor = compat.IllegalArgument("Unexpected failure reading cursor")

// ParseCursor reverses String.
func ParseCursor(text string) (*Cursor, error) {
	c := new(Cursor)
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || codec.NewDecoderBytes(encoded, wireFormat).Decode(c) != nil || c.Served < 0 || c.Node == "" {
		return nil, errBadCursor
	}
	return c, nil
}

var errCursorMissing = compat.Errorf(http.StatusNotFound, "search_context_missing_exception",
	"No search context found for the cursor: it was closed, or has expired")

// openResult is a result that has more pages. It lives on the node that ran its statement, and
// does not change. It has either all its rows, or the pinned shards from which they are read.
type openResult struct {
	first *execution
	rows  *table.Table // nil if the Program is Paged
	keys  int          // of a Bookmark

	owner        string
	indices      []string
	restrictions []string // that the owner had on each of the indices
	account      *memory.Account
	expiry       *time.Timer
}

// openResults is the table of a node's open results.
type openResults struct {
	mu   sync.Mutex
	byID map[string]*openResult
}

// compiledGrowth is about how many times larger than its text a compiled statement is.
const compiledGrowth = 32

// keep enters a result into the table, and returns its id.
func (s *Service) keep(ctx context.Context, o *openResult) (string, error) {
	const bytesPerField = 256
	bytes := compiledGrowth * len(o.first.request.Body)
	for _, schema := range o.first.catalog.schemas {
		o.indices, bytes = append(o.indices, schema.Indices...), bytes+bytesPerField*len(schema.Fields)
	}
	if o.rows != nil {
		bytes += o.rows.Size()
	}
	o.account = s.node.Memory.Requests.Open("cursor")
	if err := o.account.Ensure(bytes); err != nil {
		return "", err
	}
	id := rand.Text()
	o.owner, o.restrictions = transport.CallerOf(ctx).User, s.restrictionsOn(ctx, o.indices)
	s.results.mu.Lock()
	defer s.results.mu.Unlock()
	s.results.byID[id] = o
	o.expiry = time.AfterFunc(o.first.request.KeepAlive, func() { s.drop(id) }) // The shards expire by themselves.
	return id, nil
}

func (s *Service) restrictionsOn(ctx context.Context, indices []string) []string {
	filters := make([]string, len(indices))
	for i, index := range indices {
		filters[i] = string(coordinate.ReadFilter(ctx, s.node, index))
	}
	return filters
}

// resultOf returns one of the caller's results, or nil.
func (s *Service) resultOf(ctx context.Context, id string) *openResult {
	s.results.mu.Lock()
	defer s.results.mu.Unlock()
	if o := s.results.byID[id]; o != nil && o.owner == transport.CallerOf(ctx).User {
		return o
	}
	return nil
}

// drop takes a result out of the table.
func (s *Service) drop(id string) {
	s.results.mu.Lock()
	defer s.results.mu.Unlock()
	if o := s.results.byID[id]; o != nil {
		delete(s.results.byID, id)
		o.expiry.Stop()
		o.account.ReleaseAll()
	}
}

var closeAction = transport.NewAction[Cursor, closeReply]("table/close")

type closeReply struct{ Found bool }

// Close ends a cursor through any node, and reports whether it was open.
func (s *Service) Close(ctx context.Context, c *Cursor) (found bool, err error) {
	if !s.knows(c.Node) {
		return false, nil
	}
	reply, err := closeAction.Call(ctx, s.node.Transport, c.Node, &Cursor{ID: c.ID})
	return err == nil && reply.Found, err
}

func (s *Service) knows(node string) bool { return s.node.Master.State().Nodes.Get(node) != nil }

func (s *Service) serveClose(ctx context.Context, c *Cursor) (*closeReply, error) {
	o := s.resultOf(ctx, c.ID)
	if o != nil {
		s.drop(c.ID)
		o.first.unpin(ctx)
	}
	return &closeReply{Found: o != nil}, nil
}
