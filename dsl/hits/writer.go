package hits

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/highlight"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// maxFetchBytes bounds one shard's hits. Highlights, fields and inner hits can make a hit much larger than its document.
const maxFetchBytes = 1 << 30

// Writer renders the hits of one shard, including nested ones. It is for one goroutine.
//
// Its fetcher reuses one buffer, so a document's bytes are valid only until the next is
// loaded. The writers of inner hits borrow that fetcher, and so run last for each hit.
type Writer struct {
	*Options
	session  *reading.Session
	fetcher  *search.Fetcher
	selector source.Selector
	columns  []sortColumn
	extras   *extras // nil for plain hits
}

// NewWriter returns a Writer that must be closed. It takes the query that the
// hits matched, or the zero value if that is not needed.
func (o *Options) NewWriter(s *reading.Session, matched reading.Compiled) (w Writer, err error) {
	if !s.Mapping.SourceEnabled() && !o.source.Disabled && len(o.source.Includes)+len(o.source.Excludes) > 0 {
		return w, noSource(s)
	}
	w = Writer{Options: o, session: s, selector: o.source.Selector()}
	if w.columns, err = o.sortColumns(s.Shard); err != nil {
		return w, err
	}
	if w.extras, err = o.bindExtras(s, matched); err != nil {
		return w, err
	}
	w.fetcher = s.Reader.Fetcher()
	switch {
	case w.extras != nil: // which may read any part of the source
	case o.source.Disabled:
		w.fetcher.WantNoSource()
	case len(o.source.Includes)+len(o.source.Excludes) > 0:
		w.fetcher.WantOnly(new(w.selector).Keeps)
	}
	return w, nil
}

func noSource(s *reading.Session) error {
	return compat.IllegalArgument("unable to fetch fields from _source field: _source is disabled in the mappings for index [%s]", s.Index)
}

// ReserveOn makes an account pay for very large documents before they are read.
func (w *Writer) ReserveOn(account *memory.Account) { w.fetcher.ReserveOn(account) }

// Close gives the Writer's memory back.
func (w *Writer) Close() { w.fetcher.Close() }

// hitDocument is the stored document of a hit. A nested one has the id and routing of its
// root, and its own part of the source.
type hitDocument struct {
	search.Stored
	doc   uint32
	steps []mapping.NestedStep
	path  string // of the last step
}

func (d *hitDocument) forHighlight(s *reading.Session) *highlight.Document {
	doc := d.doc
	emitted := func(f *mapping.Field) ([]string, error) {
		leaf := s.Reader.LeafWith(doc)
		_, terms, err := s.Scripts().Emitted(f, leaf)(doc - leaf.Base)
		return terms, err
	}
	return &highlight.Document{Doc: doc, Path: d.path, Source: d.Source, Stored: d.Fields, Emitted: emitted}
}

func (w *Writer) load(doc uint32) (d hitDocument, err error) {
	d.doc = doc
	if w.noStored && w.extras == nil && !w.session.Mapping.HasNested() {
		return d, nil
	}
	if d.Stored, err = w.fetcher.Stored(doc); err != nil || !w.session.Mapping.HasNested() {
		return d, err
	}
	d.steps = mapping.NestedIdentity(d.Fields)
	if d.steps == nil {
		return d, nil
	}
	own := slices.Clone(d.Fields)
	d.Stored, err = w.fetcher.Stored(w.session.Reader.RootOf(doc))
	for _, step := range d.steps {
		if relative, _ := source.Below(d.path, step.Path); err == nil && len(d.Source) > 0 {
			d.Source, err = source.Object(d.Source, relative, step.Offset)
		}
		d.path = step.Path
	}
	d.Fields = own
	return d, err
}

// Append appends a hit.
func (w *Writer) Append(dst []byte, hit *Hit) ([]byte, error) {
	d, err := w.load(hit.Doc)
	if err != nil {
		return nil, err
	}
	dst = w.appendIdentity(dst, &d)
	dst = AppendScore(append(dst, `,"_score":`...), w.ScoreOf(hit))
	if !w.noStored {
		if len(d.Routing) > 0 && d.steps == nil {
			dst = compat.AppendBytes(append(dst, `,"_routing":`...), d.Routing)
		}
		dst = mapping.AppendIgnored(dst, d.Fields)
	}
	if len(d.Source) > 0 && !w.source.Disabled {
		if dst, err = w.selector.AppendAt(append(dst, `,"_source":`...), d.Source, d.path); err != nil {
			return nil, err
		}
	}
	if w.extras == nil {
		return append(w.appendSort(w.session.Mapping.AppendStoredFields(dst, d.Fields, w.storedFields), hit), '}'), nil
	}
	dst, err = w.appendExtras(dst, hit, d)
	if len(dst) > maxFetchBytes {
		return nil, compat.Rejected("the hits of one shard exceed [%s]: ask for fewer, or for less of each",
			compat.FormatBytes(maxFetchBytes))
	}
	return append(dst, '}'), cmp.Or(w.session.Scripts().Err(), err)
}

func (w *Writer) appendIdentity(dst []byte, d *hitDocument) []byte {
	dst = append(dst, '{')
	if w.Explain {
		dst = compat.AppendString(append(dst, `"_shard":`...), "["+w.session.Index+"]["+strconv.Itoa(w.session.Number)+"]")
		dst = append(compat.AppendString(append(dst, `,"_node":`...), w.session.Node), ',')
	}
	dst = compat.AppendString(append(dst, `"_index":`...), w.session.Index)
	if !w.noStored {
		dst = compat.AppendBytes(append(dst, `,"_id":`...), d.ID)
	}
	outer := ""
	for _, step := range d.steps {
		field, _ := source.Below(outer, step.Path)
		dst = compat.AppendString(append(dst, `,"_nested":{"field":`...), field)
		dst, outer = strconv.AppendInt(append(dst, `,"offset":`...), int64(step.Offset), 10), step.Path
	}
	for range d.steps {
		dst = append(dst, '}')
	}
	return w.appendVersion(dst, d.doc)
}

func (w *Writer) appendVersion(dst []byte, doc uint32) []byte {
	if !w.version && !w.seqNo {
		return dst
	}
	v := w.session.Reader.Version(doc)
	if w.version {
		dst = strconv.AppendInt(append(dst, `,"_version":`...), v.Version, 10)
	}
	if w.seqNo {
		dst = strconv.AppendInt(append(dst, `,"_seq_no":`...), v.SeqNo, 10)
		dst = strconv.AppendInt(append(dst, `,"_primary_term":`...), v.Term, 10)
	}
	return dst
}

func (w *Writer) appendSort(dst []byte, hit *Hit) []byte {
	dst = append(dst, `,"sort":[`...)
	for k := range w.columns {
		dst = append(w.columns[k].appendValue(dst, hit.Values[k]), ',')
	}
	return closeOrDrop(dst, `,"sort":[`, ']')
}

// closeOrDrop ends a list whose elements each end in a comma. If the list is empty, it removes the opening instead.
func closeOrDrop(dst []byte, opening string, closing byte) []byte {
	if dst[len(dst)-1] != ',' {
		return dst[:len(dst)-len(opening)]
	}
	return Close(dst, closing)
}

// Close ends a list whose elements, if it has any, each end in a comma.
func Close(dst []byte, closing byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closing)
}

// ScoreOf returns a hit's score. It is taken from the sort values if it is one of them.
func (o *Options) ScoreOf(hit *Hit) float32 {
	for i := range o.sort {
		if o.sort[i].name == scoreField {
			return document.DecodeFloat32(hit.Values[i].Number)
		}
	}
	return hit.Score
}

// AppendScore appends a score, which is NaN if there is none.
func AppendScore(dst []byte, score float32) []byte {
	if math.IsNaN(float64(score)) {
		return append(dst, "null"...)
	}
	return compat.AppendFloat(dst, score)
}

// AppendTotal appends the member "total", and a comma.
func AppendTotal(dst []byte, s reading.Style, total int64, more bool) []byte {
	if s.TotalAsInt {
		return append(strconv.AppendInt(append(dst, `"total":`...), total, 10), ',')
	}
	dst = strconv.AppendInt(append(dst, `"total":{"value":`...), total, 10)
	if more {
		return append(dst, `,"relation":"gte"},`...)
	}
	return append(dst, `,"relation":"eq"},`...)
}
