package tables

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// Page is some rows of a result. Its memory stays reserved until it is closed.
type Page struct {
	Headings []tabular.Heading
	Table    *table.Table
	Zone     string  // see tabular.Program
	Next     *Cursor // nil on the last page
	// Indices are those that the result was read from.
	Indices []string

	shards  coordinate.Shards
	release func()
}

// Close gives the Page's memory back.
func (p *Page) Close() { p.release() }

// Shards has failures only on the first page, if the result lacks rows.
func (p *Page) Shards() *coordinate.Shards { return &p.shards }

// FirstPage runs a statement that has PageRows and a KeepAlive. The caller must Close the page.
func (s *Service) FirstPage(ctx context.Context, r *Request) (*Page, error) {
	if err := s.searches.CheckKeepAlive(r.KeepAlive); err != nil {
		return nil, err
	}
	compiled := s.node.Memory.Requests.Open("compiled statement")
	defer compiled.ReleaseAll()
	if err := compiled.Ensure(compiledGrowth * len(r.Body)); err != nil {
		return nil, err
	}
	kept := *r
	kept.Body = slices.Clone(r.Body)
	result, err := s.Run(ctx, &kept)
	if err != nil {
		return nil, err
	}
	o := &openResult{first: result.execution, keys: len(result.run.Bookmark())}
	if !result.Paged {
		o.rows = result.Table
	}
	page := o.page(result, 0)
	page.shards = result.Shards
	// The execution outlives the request, whose context and memory it must not keep.
	o.first.catalog, o.first.result, o.first.open = &catalog{schemas: o.first.catalog.schemas}, nil, nil
	if page.Next != nil {
		page.Next.Node = s.node.Self.ID
		page.Next.ID, err = s.keep(ctx, o)
	}
	if page.Next == nil || err != nil {
		o.first.unpin(ctx)
	}
	if err != nil {
		page.Close()
		return nil, err
	}
	return page, nil
}

// page returns the rows after those that have been served. If the Program is Paged, they are those of a result.
func (o *openResult) page(result *Result, served int) *Page {
	program := o.first.program
	p := &Page{Headings: program.Headings, Zone: program.Zone, Indices: o.indices, release: func() {}}
	if result != nil {
		p.release = result.Close
	}
	var after table.Bookmark
	more := false
	if o.rows != nil {
		served = min(served, o.rows.Rows)
		p.Table = o.rows.Slice(served, min(served+o.first.request.PageRows, o.rows.Rows))
		more = served+p.Table.Rows < o.rows.Rows
	} else {
		p.Table, after = result.Slice(0, min(result.Rows, max(program.Limit-served, 0))), result.run.Bookmark()
		more = after != nil && served+p.Table.Rows < program.Limit
	}
	if more {
		p.Next = &Cursor{Served: served + p.Table.Rows, After: after}
	}
	return p
}

var pageAction = transport.NewAction[pageRequest, pageReply]("table/page").Refusable()

type pageRequest struct {
	Cursor    string
	KeepAlive time.Duration
}

type pageReply struct {
	encoded []byte // a Page
}

func (r *pageReply) Blobs() transport.Blobs { return transport.Blobs{"page": {&r.encoded}} }

// NextPage returns the page that a cursor points to, through any node. The caller must Close it.
func (s *Service) NextPage(ctx context.Context, c *Cursor, keepAlive time.Duration) (page *Page, err error) {
	if err := s.searches.CheckKeepAlive(keepAlive); err != nil {
		return nil, err
	}
	switch {
	case c.Node == s.node.Self.ID:
		page, err = s.localPage(ctx, c, keepAlive)
	case s.knows(c.Node):
		page, err = s.remotePage(ctx, c, keepAlive)
	default:
		err = errCursorMissing
	}
	if err != nil {
		return nil, err
	}
	if err := s.authorize(ctx, page.Indices); err != nil { // Only this node knows the caller's rights.
		page.Close()
		return nil, err
	}
	return page, nil
}

func (s *Service) authorize(ctx context.Context, indices []string) error {
	rights, current := coordinate.PermitOf(ctx).Rights, s.node.Master.State()
	for _, name := range indices {
		index := current.Indices.Get(name)
		if index == nil {
			return errCursorMissing
		}
		if rights != nil && !coordinate.CanRead(rights, current, index) {
			return rights.Refusal(name, access.Read)
		}
	}
	return nil
}

func (s *Service) remotePage(ctx context.Context, c *Cursor, keepAlive time.Duration) (*Page, error) {
	reply, err := pageAction.Call(ctx, s.node.Transport, c.Node, &pageRequest{Cursor: c.String(), KeepAlive: keepAlive})
	if err != nil {
		return nil, err
	}
	account := s.node.Memory.Requests.Open("table of another node")
	page, err := Decode[Page](reply.encoded, account)
	if err != nil {
		account.ReleaseAll()
		return nil, err
	}
	page.release = account.ReleaseAll
	return page, nil
}

func (s *Service) servePage(ctx context.Context, r *pageRequest) (*pageReply, error) {
	c, err := ParseCursor(r.Cursor)
	if err != nil {
		return nil, err
	}
	page, err := s.localPage(ctx, c, r.KeepAlive)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	reply := new(pageReply)
	reply.encoded, err = Encode(page)
	return reply, err
}

func (s *Service) localPage(ctx context.Context, c *Cursor, keepAlive time.Duration) (*Page, error) {
	o := s.resultOf(ctx, c.ID)
	if o == nil || !slices.Equal(o.restrictions, s.restrictionsOn(ctx, o.indices)) {
		return nil, errCursorMissing
	}
	o.expiry.Reset(keepAlive)
	var result *Result
	if o.rows == nil {
		if len(c.After) != o.keys {
			return nil, errBadCursor
		}
		var err error
		if result, err = s.execute(ctx, o.first.next(c.After, keepAlive)); err != nil {
			return nil, err
		}
	}
	page := o.page(result, c.Served)
	if page.Next == nil {
		s.drop(c.ID)
		o.first.unpin(ctx)
	} else {
		page.Next.Node, page.Next.ID = c.Node, c.ID
	}
	return page, nil
}

// next returns the execution of a later page. That reads the same shards, and may lack none of them.
func (q *execution) next(after table.Bookmark, keepAlive time.Duration) *execution {
	request := *q.request
	request.KeepAlive, request.AllowPartial = keepAlive, false
	return &execution{
		Service: q.Service, request: &request, catalog: q.catalog, program: q.program, located: q.located, pinned: q.pinned, after: after,
	}
}

func (q *execution) unpin(ctx context.Context) {
	if q.pinned != nil {
		q.searches.Unpin(context.WithoutCancel(ctx), q.located.Targets, q.pinned)
	}
}
