package highlight

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// Shard is what a Highlighter needs of the shard that the hits come from.
type Shard struct {
	Index    string
	Mapping  *mapping.Mapping
	Settings settings.Values
	Memory   *memory.Pool // pays for long texts; may be nil
	Compile  func(query.Query) (search.Query, error)
	// Matches returns a test of the shard's documents. It is nil when percolated documents are highlighted.
	Matches func(search.Query) func(doc uint32) bool
}

// Document is a hit, or an object nested in one.
type Document struct {
	Doc    uint32
	Path   string // of the object that Source is; empty for the root
	Source []byte
	Stored []byte // its stored fields
	// Emitted, if not nil, returns the terms of an indexed field that has a script.
	Emitted func(f *mapping.Field) ([]string, error)
}

// Highlighter is a Request on one shard. It is for one goroutine.
type Highlighter struct {
	index   string
	account memory.Account // for the text in hand
	limit   int            // the longest text that may be analysed
	fields  []*field
	// values holds what the source of the document in hand has at the paths of the fields. One walk finds them all.
	values map[string]*[]parse.Scalar
	walked bool
}

// field is a field that is highlighted.
type field struct {
	*options
	*mapping.Field
	name    string
	paths   []string
	fetch   mapping.Fetcher // nil for text, which is shown as it was written
	markers []*marker
}

// Bind prepares to highlight what a query matches.
func (q *Request) Bind(s Shard, matched search.Query) (*Highlighter, error) {
	h := &Highlighter{index: s.Index, limit: settings.HighlightMaxAnalyzedOffset.Get(s.Settings)}
	h.account.Pool, h.account.Label = s.Memory, "highlighting"
	byQuery := map[query.Query]*patterns{nil: {shard: &s, query: matched, alwaysMatches: true}}
	latest := map[string]*field{} // of two requests for a field, the later counts
	for i := range q.fields {
		o := &q.fields[i]
		if byQuery[o.query] == nil {
			compiled, err := s.Compile(o.query)
			if err != nil {
				return nil, err
			}
			byQuery[o.query] = &patterns{shard: &s, query: compiled}
		}
		for _, name := range s.Mapping.Names(o.pattern) {
			f := &field{options: o, Field: s.Mapping.Field(name), name: name}
			if !f.wanted() {
				continue
			}
			if err := f.bind(s.Mapping, byQuery[o.query]); err != nil {
				return nil, err
			}
			h.fields, latest[name] = append(h.fields, f), f
		}
	}
	h.fields = slices.DeleteFunc(h.fields, func(f *field) bool { return latest[f.name] != f || len(f.markers) == 0 && f.noMatchSize <= 0 })
	h.values = map[string]*[]parse.Scalar{}
	for _, f := range h.fields {
		for _, path := range f.paths {
			h.values[path] = new([]parse.Scalar)
		}
	}
	return h, nil
}

// wanted reports whether a field is highlighted. A wildcard selects only text and keyword fields.
func (f *field) wanted() bool {
	if compat.IsPattern(f.pattern) {
		return slices.Contains([]string{"text", "match_only_text", "keyword", "constant_keyword"}, f.Type) &&
			(f.kind != "fvh" || f.HasOffsets())
	}
	return f.IndexAnalyzer() != nil
}

func (f *field) bind(m *mapping.Mapping, p *patterns) (err error) {
	switch {
	case f.kind == "fvh" && !f.HasOffsets():
		return compat.IllegalArgument(
			"the field [%s] should be indexed with term vector with position offsets to be used with fast vector highlighter", f.name)
	case f.kind == "plain" && !slices.Contains([]string{"", "span", "simple"}, strings.ToLower(f.fragmenter)):
		return compat.IllegalArgument("unknown fragmenter option [%s] for the field [%s]", f.fragmenter, f.Name)
	case f.kind == "unified" && f.boundaryScanner == "chars":
		return compat.IllegalArgument("Invalid boundary scanner type: chars")
	case f.kind == "unified" && f.matchedFields != nil && !f.requireFieldMatch:
		return compat.IllegalArgument("Matched fields are not supported when [require_field_match] is set to [false]")
	}
	if _, isText := f.Values.(*mapping.Text); !isText {
		f.fetch, err = f.Fetcher("")
	}
	f.paths = m.SourcePaths(f.Field)
	analysed := []*mapping.Field{f.Field}
	if f.kind == "fvh" && f.matchedFields != nil {
		analysed = nil
	}
	for _, name := range f.matchedFields {
		if other := m.Field(name); f.kind != "plain" && other != nil && other.IndexAnalyzer() != nil && !slices.Contains(analysed, other) {
			analysed = append(analysed, other)
		}
	}
	for _, other := range analysed {
		if marker := p.markerFor(other, f.options); marker != nil {
			f.markers = append(f.markers, marker)
		}
	}
	return err
}

// Append appends `"name":[fragments],` for each field that has any, with a prefix before its name.
func (h *Highlighter) Append(dst []byte, prefix string, doc *Document) ([]byte, error) {
	t := getText()
	defer t.release()
	defer h.account.ReleaseAll()
	tagBytes := 0 // of all fields, which stay in dst
	h.walked = false
	for _, f := range h.fields {
		if err := h.read(f, doc, t); err != nil {
			return nil, err
		}
		fragments := f.cut(t)
		if len(fragments) == 0 {
			continue
		}
		tagBytes += f.tagBytes(fragments)
		if err := h.account.Ensure(tagBytes); err != nil {
			return nil, err
		}
		dst = append(compat.AppendString(dst, prefix+f.name), ':', '[')
		for _, fragment := range fragments {
			dst = append(t.appendFragment(dst, f.options, fragment), ',')
		}
		dst = append(dst[:len(dst)-1], ']', ',')
	}
	return dst, nil
}

// tagBytes estimates the memory of the tags in some fragments, which may be far longer than their text.
func (o *options) tagBytes(fragments []fragment) int {
	const copies = 4 // in the fragment and in its JSON, whose buffers both grow
	marks := 0
	for _, f := range fragments {
		marks += len(f.marks)
	}
	return copies * marks * (longestTag(o.preTags) + longestTag(o.postTags))
}

func longestTag(tags []string) (length int) {
	for _, tag := range tags {
		length = max(length, len(tag))
	}
	return length
}

// read fills t with the field's values and their marks.
func (h *Highlighter) read(f *field, doc *Document, t *text) error {
	t.reset()
	if err := h.eachValue(f, doc, t.addValue); err != nil || len(t.values) == 0 {
		return err
	}
	limit := f.maxAnalyzedOffset
	switch length := t.longest(f.kind == "plain"); {
	case limit < 0:
		limit = h.limit
	case length > h.limit && (limit == 0 || limit > h.limit) && (f.kind == "plain" || !f.IndexesOffsets()):
		return compat.IllegalArgument("The length [%d] of field [%s] in doc[%d]/index[%s] exceeds the [%s] limit [%d]. To avoid this "+
			"error, set the query "+
			"parameter [max_analyzed_offset] to a value less than index setting [%[6]d] and this will tolerate long field values by "+
			"truncating them.",
			length, f.name, doc.Doc, h.index, settings.HighlightMaxAnalyzedOffset.Name, h.limit)
	case limit == 0:
		limit = math.MaxInt32
	}
	const bytesPerUnit = 32 // with its share of the tokens, their spans and the marks
	if err := h.account.Ensure(bytesPerUnit * min(t.length(), limit)); err != nil {
		return err
	}
	if f.kind == "plain" && len(f.markers) == 0 { // its excerpt still ends at a token
		return t.analyze(f.Field, limit)
	}
	for _, m := range f.markers {
		if err := t.analyze(m.field, limit); err != nil {
			return err
		}
		m.mark(t, doc.Doc)
	}
	slices.SortFunc(t.marks, func(a, b mark) int { return cmp.Or(a.start-b.start, a.end-b.end, a.word-b.word) })
	t.marks = slices.CompactFunc(t.marks, func(a, b mark) bool { return a.span == b.span && a.word == b.word })
	return nil
}

func (h *Highlighter) eachValue(f *field, doc *Document, visit func(string)) error {
	visitJSON := func(json []byte) {
		_ = source.Values(json, "", func(value parse.Scalar) { visit(value.Text) }) // taut wrote this JSON, so it is valid
	}
	if f.Scripted != nil && doc.Emitted != nil {
		terms, err := doc.Emitted(f.Field)
		for _, term := range terms {
			visit(term)
		}
		return err
	}
	if constant, ok := f.Constant(); ok {
		visit(constant)
		return nil
	}
	if f.Stored() {
		document.EachStored(doc.Stored, func(name, value []byte) {
			if string(name) == f.Name {
				visitJSON(value)
			}
		})
		if len(doc.Stored) > 0 {
			return nil
		}
	}
	if err := h.walk(doc); err != nil {
		return err
	}
	for _, path := range f.paths {
		for _, value := range *h.values[path] {
			if f.fetch == nil {
				visit(value.Text)
				continue
			}
			f.fetch(value.AppendJSON(nil), func(json []byte, ignored bool) {
				if !ignored {
					visitJSON(json)
				}
			})
		}
	}
	return nil
}

// walk fills h.values, unless that is done.
func (h *Highlighter) walk(doc *Document) error {
	if h.walked {
		return nil
	}
	h.walked = true
	for _, list := range h.values {
		*list = slices.Delete(*list, 0, len(*list))
	}
	if len(doc.Source) == 0 {
		return nil
	}
	return source.EachValue(doc.Source, doc.Path, func(path []byte) *[]parse.Scalar { return h.values[string(path)] })
}

// cut returns the fragments of a marked text, as they are to be shown.
func (f *field) cut(t *text) []fragment {
	if len(t.values) == 0 || len(t.marks) == 0 && f.noMatchSize <= 0 {
		return nil
	}
	t.decode()
	switch f.kind {
	case "plain":
		return plainFragments(t, f.options)
	case "fvh":
		return fvhFragments(t, f.options)
	}
	_, tokenized := f.Values.(*mapping.Text)
	return unifiedFragments(t, f.options, tokenized)
}

// fragment is a piece of a text, and the marks in it.
type fragment struct {
	span
	marks []mark
	score float32
}

func byScore(a, b fragment) int { return cmp.Compare(b.score, a.score) }

// best keeps the n fragments that score highest, in their order.
func best(fragments []fragment, n int) []fragment {
	if len(fragments) > n {
		slices.SortStableFunc(fragments, byScore)
		fragments = fragments[:n]
		slices.SortFunc(fragments, func(a, b fragment) int { return a.start - b.start })
	}
	return fragments
}

// first keeps the first fragments in the order that was asked for.
func (o *options) first(fragments []fragment) []fragment {
	if o.order == "score" {
		slices.SortStableFunc(fragments, byScore)
	}
	return fragments[:min(len(fragments), o.maxFragments())]
}
