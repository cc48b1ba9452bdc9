package hits

import (
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/document"
)

// maxFieldRequests bounds the patterns that are tried on each field of a mapping.
const maxFieldRequests = 10_000

// fieldRequest is an entry of "fields" or "docvalue_fields".
type fieldRequest struct {
	pattern, format string
	unmapped        bool
}

func parseFieldRequests(r *parse.Reader, owner string, into *[]fieldRequest) error {
	return r.OneOrMany(func() error {
		*into = append(*into, fieldRequest{})
		if len(*into) > maxFieldRequests {
			return compat.IllegalArgument("[%s] may have at most [%d] entries", owner, maxFieldRequests)
		}
		f := &(*into)[len(*into)-1]
		if r.Kind() != parse.Object {
			return r.String(&f.pattern)
		}
		err := r.Options(owner, parse.Options{
			parse.Var("field", r.String, &f.pattern),
			parse.Var("format", r.String, &f.format),
			parse.Var("include_unmapped", r.Bool, &f.unmapped),
		})
		if err == nil && f.pattern == "" {
			return compat.IllegalArgument("Required [field] in [%s]", owner)
		}
		return err
	})
}

// fieldFetcher fills the "fields" of hits, from wherever the options say.
type fieldFetcher struct {
	session   *reading.Session
	stored    []string
	docValues []*docValueField
	scripts   []*scriptFetcher
	metadata  []*mapping.Field
	source    *sourceFields // nil if there are none

	found, ignored fieldSet // of the hit in hand
}

func (o *Options) bindFields(s *reading.Session) (f *fieldFetcher, err error) {
	f = &fieldFetcher{session: s, stored: o.storedFields}
	if f.scripts, err = bindScriptFields(s, o.scripts); err != nil {
		return nil, err
	}
	if f.docValues, err = bindDocValues(s, o.docValues); err != nil || len(o.fields) == 0 {
		return f, err
	}
	if !s.Mapping.SourceEnabled() {
		return nil, noSource(s)
	}
	f.source = &sourceFields{mapping: s.Mapping, byPath: map[string]*sourcePath{}}
	for _, request := range o.fields {
		if err := f.add(request); err != nil {
			return nil, err
		}
	}
	return f, nil
}

var internalFields = []string{"_source", "_seq_no", "_primary_term", "_field_names", "_feature", mapping.NestedPathField}

func (f *fieldFetcher) add(request fieldRequest) error {
	if slices.Contains(internalFields, request.pattern) {
		return compat.IllegalArgument("error fetching [%s]: Cannot fetch values for internal field [%[1]s].", request.pattern)
	}
	if request.unmapped {
		f.source.unmapped = append(f.source.unmapped, request.pattern)
	}
	for _, name := range f.session.Mapping.Names(request.pattern) {
		if field := f.session.Mapping.Field(name); field.Type[0] == '_' {
			f.metadata = append(f.metadata, field)
		} else if err := f.addField(name, field, request.format); err != nil {
			return compat.IllegalArgument("error fetching [%s]: %s", name, compat.AsError(err).Reason).CausedBy(err)
		}
	}
	return nil
}

func (f *fieldFetcher) addField(name string, field *mapping.Field, format string) error {
	if field.FetchedFromSource() {
		return f.source.add(name, field, format)
	}
	computed, err := newDocValueField(name, field, format, true)
	f.docValues = append(slices.DeleteFunc(f.docValues, func(other *docValueField) bool { return other.name == name }), computed)
	return err
}

// append appends "fields" and "ignored_field_values", if the document has any.
func (f *fieldFetcher) append(dst []byte, d *hitDocument, percolated []percolated) ([]byte, error) {
	if len(f.stored)+len(f.docValues)+len(f.scripts)+len(percolated) == 0 && f.source == nil {
		return dst, nil
	}
	found, ignored := &f.found, &f.ignored
	found.reset()
	ignored.reset()
	document.EachStored(d.Fields, func(name, value []byte) {
		if field := f.session.Mapping.Field(string(name)); field != nil && field.Stored() && compat.MatchAny(f.stored, field.Name) {
			found.add(field.Name, value)
		}
	})
	for _, field := range f.docValues {
		if err := field.fetch(found, f.session, d.doc); err != nil {
			return nil, err
		}
	}
	for _, field := range f.scripts {
		if err := field.fetch(found, f.session, d.doc); err != nil {
			return nil, err
		}
	}
	if f.source != nil {
		found.override()
		if err := f.source.fetch(d, found, ignored); err != nil {
			return nil, err
		}
	}
	for _, field := range f.metadata {
		found.override()
		f.fetchMetadata(found, field.Name, d)
	}
	for _, p := range percolated {
		name := "_percolator_document_slot"
		if p.name != "" {
			name += "_" + p.name
		}
		for _, slot := range p.slots {
			found.add(name, strconv.AppendInt(nil, int64(slot), 10))
		}
	}
	return ignored.append(found.append(dst, `,"fields":{`), `,"ignored_field_values":{`), nil
}

func (f *fieldFetcher) fetchMetadata(into *fieldSet, name string, d *hitDocument) {
	add := func(text []byte) {
		if len(text) > 0 {
			into.add(name, compat.AppendBytes(nil, text))
		}
	}
	switch name {
	case mapping.IDField:
		add(d.ID)
	case mapping.SeriesField:
		add(mapping.SeriesOf(d.ID))
	case mapping.IndexField:
		add([]byte(f.session.Index))
	case mapping.TierField:
		add([]byte(f.session.Tier))
	case mapping.RoutingField:
		add(d.Routing)
	case mapping.IgnoredField:
		document.EachStored(d.Fields, func(field, value []byte) {
			if string(field) == name {
				add(value)
			}
		})
	case "_version":
		into.add(name, strconv.AppendInt(nil, f.session.Reader.Version(d.doc).Version, 10))
	}
}
