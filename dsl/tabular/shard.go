package tabular

import (
	"fmt"

	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
)

// Shard is the table.Shard of a session, for one Program.
type Shard struct {
	*reading.Session
	ordinal int
	filter  search.Query
	cuts    map[*table.Column]*Cut // of the columns that are bound as Stored
}

// Binder is the Field of a column that shards give.
type Binder interface {
	Bind(s *Shard, c *table.Column) (table.Binding, error)
}

// NewShard returns a shard of a Program. The session's mapping must have the Program's runtime fields.
func NewShard(session *reading.Session, ordinal int, p *Program) (*Shard, error) {
	s := &Shard{Session: session, ordinal: ordinal, cuts: map[*table.Column]*Cut{}}
	var err error
	s.filter, err = session.AliasFilter()
	if err != nil || p.Filter == nil {
		return s, err
	}
	compiled, err := session.Compile(p.Filter, nil)
	if s.filter == nil {
		s.filter = compiled.Query
	} else {
		s.filter = search.Bool{Filter: []search.Query{s.filter, compiled.Query}}
	}
	return s, err
}

func (s *Shard) String() string         { return fmt.Sprintf("[%s][%d]", s.Index, s.Number) }
func (s *Shard) Ordinal() int           { return s.ordinal }
func (s *Shard) Reader() *search.Reader { return s.Session.Reader }
func (s *Shard) Filter() search.Query   { return s.filter }

func (s *Shard) Search(request *search.Request) (search.Result, error) {
	request.Similarity = s.Mapping.Similarity
	return s.Session.Search(request)
}

func (s *Shard) Bind(c *table.Column) (table.Binding, error) { return c.Field.(Binder).Bind(s, c) }
