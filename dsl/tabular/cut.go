package tabular

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
)

// Cut says how a column's values are cut out of a stored document. It has either Whole, or Paths and Open.
type Cut struct {
	Whole func(doc *search.Stored, out *table.Builder)
	// NoSource is set if Whole does not read the source.
	NoSource bool
	// Paths are where the values are in the source.
	Paths []string
	// Stored, if not empty, names the stored field that stands in for the source.
	Stored string
	// Open returns, for one goroutine, what adds the values that a Reader is about to read. They may be an array.
	Open func() func(r *parse.Reader, out *table.Builder) error
}

// BindCut binds a column to a Cut.
func (s *Shard) BindCut(c *table.Column, cut *Cut) table.Binding {
	s.cuts[c] = cut
	return table.Binding{Stored: true}
}

// BindSource binds a column to what a function makes of a field's JSON.
func (s *Shard) BindSource(f *mapping.Field, c *table.Column, open func() func(*parse.Reader, *table.Builder) error) table.Binding {
	if !s.Mapping.InSource(f) && f.Stored() {
		return s.BindCut(c, &Cut{Stored: f.Name, Open: open})
	}
	return s.BindCut(c, &Cut{Paths: s.Mapping.SourcePaths(f), Open: open})
}

// bindFetched binds a field that has no column. Its values are those that the fields option would show.
func (s *Shard) bindFetched(f *mapping.Field, c *table.Column) (table.Binding, error) {
	if _, err := f.Fetcher(""); err != nil {
		return table.Binding{}, err
	}
	return s.BindSource(f, c, func() func(*parse.Reader, *table.Builder) error {
		fetch, _ := f.Fetcher("") // as above
		return func(r *parse.Reader, out *table.Builder) error {
			var raw []byte
			err := r.Raw(&raw)
			eachFetched(f, fetch, raw, func(v table.Value) { out.Add(c.Type().Kind, v) })
			return err
		}
	}), nil
}

// eachFetched visits the values that a field's Fetcher finds in some JSON, as its column would hold them.
func eachFetched(f *mapping.Field, fetch mapping.Fetcher, raw []byte, visit func(table.Value)) {
	column := f.ColumnIfKept()
	fetch(raw, func(json []byte, ignored bool) {
		var value parse.Scalar
		switch {
		case ignored || parse.Pull("", json, (*parse.Reader).Scalar, &value) != nil:
		case readAs[f.Type] == Text:
			visit(table.TermValue(value.Text))
		case column.Kind.HasTerms():
			if term, err := column.Kind.ParseTerm(value); err == nil {
				visit(table.TermValue(string(term)))
			}
		default:
			n, err := column.ParseNumber(value, mapping.DateOptions{})
			if column.Kind == mapping.Float {
				n = table.FloatValue(document.Float32.Float(n)).Number
			}
			if err == nil {
				visit(table.IntValue(n))
			}
		}
	})
}

// extractor cuts any number of columns out of a document in one pass, for one goroutine.
type extractor struct {
	cuts    []*Cut
	add     []func(r *parse.Reader, out *table.Builder) error
	paths   map[string]*wanted
	lengths uint64 // has a bit for the length of each path, modulo 64, which rules most keys out
	stored  bool   // some Cut has a Stored field
	// onlyKey is the quoted key of the one path that is wanted, if that is at the top, and onlyFor its columns.
	onlyKey []byte
	onlyFor []int

	out           []*table.Builder
	path          []byte
	reader, again parse.Reader
}

// wanted is a path at which columns have values, or below which they do.
type wanted struct {
	columns []int
	below   bool
}

func (s *Shard) Extractor(columns []*table.Column) table.Extractor {
	e := &extractor{paths: map[string]*wanted{}, add: make([]func(*parse.Reader, *table.Builder) error, len(columns))}
	for i, c := range columns {
		cut := s.cuts[c]
		e.cuts, e.stored = append(e.cuts, cut), e.stored || cut.Stored != ""
		if cut.Open != nil {
			e.add[i] = cut.Open()
		}
		for _, path := range cut.Paths {
			e.want(path).columns = append(e.want(path).columns, i)
			for at := range len(path) {
				if path[at] == '.' {
					e.want(path[:at]).below = true
				}
			}
		}
	}
	for path, w := range e.paths {
		if len(e.paths) == 1 && !strings.Contains(path, `"`) {
			e.onlyKey, e.onlyFor = []byte(`"`+path+`"`), w.columns
		}
	}
	return e
}

func (e *extractor) Wants(path string) bool {
	for end := len(path); end >= 0; end = strings.LastIndexByte(path[:end], '.') {
		if w := e.paths[path[:end]]; w != nil && len(w.columns) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(e.cuts, func(cut *Cut) bool { return cut.Whole != nil && !cut.NoSource })
}

func (e *extractor) want(path string) *wanted {
	if e.paths[path] == nil {
		e.paths[path] = new(wanted)
		e.lengths |= 1 << (len(path) % 64)
	}
	return e.paths[path]
}

func (e *extractor) Extract(doc *search.Stored, out []*table.Builder) (err error) {
	e.out, e.path = out, e.path[:0]
	for i, cut := range e.cuts {
		if cut.Whole != nil {
			cut.Whole(doc, out[i])
		}
	}
	if e.stored {
		document.EachStored(doc.Fields, func(name, value []byte) {
			for i, cut := range e.cuts {
				if err == nil && cut.Stored == string(name) {
					err = e.addFrom(value, i)
				}
			}
		})
	}
	if err != nil || len(e.paths) == 0 || len(doc.Source) == 0 {
		return err
	}
	if e.onlyKey != nil {
		if value, found := parse.FindString(doc.Source, e.onlyKey); found {
			return e.addToEach(value, e.onlyFor)
		}
	}
	return e.reader.Read(doc.Source, e.descend)
}

func (e *extractor) addToEach(json []byte, columns []int) error {
	for _, column := range columns {
		if err := e.addFrom(json, column); err != nil {
			return err
		}
	}
	return nil
}

func (e *extractor) addFrom(json []byte, column int) error {
	return e.again.Read(json, func() error { return e.add[column](&e.again, e.out[column]) })
}

// descend reads a value below which there are wanted paths.
func (e *extractor) descend() error {
	r := &e.reader
	switch r.Kind() {
	case parse.Array:
		return r.Array(e.descend)
	case parse.Object:
		return r.Members(e.member)
	}
	return r.Skip()
}

func (e *extractor) member(key []byte) error {
	r, outer := &e.reader, len(e.path)
	if e.lengths>>((outer+len(key))%64)&1 == 0 {
		return r.Skip()
	}
	e.path = append(e.path, key...)
	defer func() { e.path = e.path[:outer] }()
	w := e.paths[string(e.path)]
	switch {
	case w == nil:
		return r.Skip()
	case len(w.columns) == 0 || w.below && r.Kind() == parse.Object:
		e.path = append(e.path, '.')
		return e.descend()
	case len(w.columns) == 1:
		return e.add[w.columns[0]](r, e.out[w.columns[0]])
	}
	var raw []byte
	if err := r.Raw(&raw); err != nil {
		return err
	}
	return e.addToEach(raw, w.columns)
}
