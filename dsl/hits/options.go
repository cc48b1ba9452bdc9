// Package hits sorts and renders documents. It is what a search, inner hits and
// the top_hits aggregation have in common.
//
// Options are parsed once for a request. On each shard they give the engine its
// sort keys, and then a Writer turns the hits that were chosen into JSON.
package hits

import (
	"bytes"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/highlight"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/search"
)

// Hit is a document of a shard's reader, with the values that it was ranked by.
type Hit = search.Hit

// Options say which hits are wanted, and what of each. They are immutable after Finish.
type Options struct {
	From, Size           int
	TrackScores, Explain bool
	// Grouped ends each hit with its "inner_hits", even if empty, for AddInnerHits.
	Grouped bool
	// AnyOrder ignores index.sort, for a caller that takes all hits. They are quickest to fetch in the order of their writes.
	AnyOrder bool

	sort           []sortField
	source         source.Filter
	sourceGiven    bool
	sizeGiven      bool
	storedFields   []string // not nil if given
	noStored       bool     // stored_fields is _none_
	fields         []fieldRequest
	docValues      []fieldRequest
	scripts        []fetchedScript
	highlight      *highlight.Request
	version, seqNo bool
}

// ParseOptions reads an object of Options, with three hits by default. Other keys
// go to extra, which may be nil, and reports whether it knew them.
func ParseOptions(r *parse.Reader, owner string, more parse.Options) (*Options, error) {
	o := &Options{Size: 3}
	err := o.Read(r, owner, more, func(key string) error { return r.Unknown(owner, key) })
	if err == nil && o.SortsByShardDoc() {
		err = compat.IllegalArgument("[_shard_doc] cannot be used in [%s]", owner)
	}
	if err != nil {
		return nil, err
	}
	return o, o.Finish()
}

// Read reads an object that holds the options of hits, and those in more. Any other key goes to other.
func (o *Options) Read(r *parse.Reader, owner string, more parse.Options, other func(key string) error) error {
	return r.Options(owner, parse.Options{
		parse.Func("sort", func() error { return o.ReadSort(r) }),
		parse.Func("_source", func() error { return o.readSource(r) }),
		parse.Func("stored_fields", func() error { return o.readStoredFields(r) }),
		parse.Func("fields", func() error { return parseFieldRequests(r, "fields", &o.fields) }),
		parse.Func("docvalue_fields", func() error { return parseFieldRequests(r, "docvalue_fields", &o.docValues) }),
		parse.Func("highlight", func() (err error) {
			o.highlight, err = highlight.Parse(r)
			return err
		}),
		parse.Func("script_fields", func() error { return o.parseScriptFields(r) }),
		parse.Others(func(key string) error { // the options that may also be URL parameters
			set := scalarOptions[key]
			if kind := r.Kind(); set == nil || kind == parse.Object || kind == parse.Array {
				return other(key)
			}
			if r.Absent() {
				return nil
			}
			return r.StringTo(func(value string) error { return set(o, value) })
		}),
	}, more)
}

// ContentOptions returns only the options that choose the fields of a hit.
func (o *Options) ContentOptions(r *parse.Reader) parse.Options {
	return parse.Options{
		parse.Func("_source", func() error { return o.readSource(r) }),
		parse.Func("stored_fields", func() error { return o.readStoredFields(r) }),
		parse.Func("fields", func() error { return parseFieldRequests(r, "fields", &o.fields) }),
		parse.Func("docvalue_fields", func() error { return parseFieldRequests(r, "docvalue_fields", &o.docValues) }),
	}
}

func (o *Options) readSource(r *parse.Reader) error {
	o.sourceGiven = true
	return o.source.Parse(r)
}

func (o *Options) readStoredFields(r *parse.Reader) error {
	var names []string
	if err := r.Strings(&names); err != nil {
		return err
	}
	return o.setStoredFields(names)
}

// ReadSort reads one sort key, or a list of them.
func (o *Options) ReadSort(r *parse.Reader) error {
	return r.OneOrMany(func() error { return o.parseSort(r) })
}

// RefuseUnlessEmpty refuses a key of Elasticsearch's, unless its value asks for nothing.
func RefuseUnlessEmpty(r *parse.Reader, key string) error {
	var raw []byte
	if err := r.Raw(&raw); err != nil {
		return err
	}
	if len(bytes.Trim(raw, "[]{} \t\r\n")) == 0 || string(raw) == "null" {
		return nil
	}
	return compat.Unsupported("[%s] in a search request", key)
}

var scalarOptions = map[string]func(o *Options, value string) error{
	"from":                func(o *Options, v string) (err error) { o.From, err = parse.ToInt(v); return err },
	"size":                (*Options).setSize,
	"track_scores":        func(o *Options, v string) (err error) { o.TrackScores, err = compat.ParseBool(v); return err },
	"explain":             func(o *Options, v string) (err error) { o.Explain, err = compat.ParseBool(v); return err },
	"version":             func(o *Options, v string) (err error) { o.version, err = compat.ParseBool(v); return err },
	"seq_no_primary_term": func(o *Options, v string) (err error) { o.seqNo, err = compat.ParseBool(v); return err },
}

func (o *Options) setSize(value string) (err error) {
	o.Size, err = parse.ToInt(value)
	o.sizeGiven = true
	return err
}

// SizeGiven reports whether Size is the request's own, and not a default.
func (o *Options) SizeGiven() bool { return o.sizeGiven }

// SetParam reads a URL parameter, if it is one of Options. See also SetSource.
func (o *Options) SetParam(name, value string) error {
	switch name {
	case "stored_fields":
		return o.setStoredFields(compat.SplitList(value))
	case "sort":
		return o.parseSortParam(value)
	case "docvalue_fields":
		for _, pattern := range compat.SplitList(value) {
			o.ShowDocValues(pattern)
		}
	}
	if set := scalarOptions[name]; set != nil {
		return set(o, value)
	}
	return nil
}

// SetSource says what is wanted of each source.
func (o *Options) SetSource(filter source.Filter) { o.source, o.sourceGiven = filter, true }

// InheritFields takes the "fields" of the search around, unless there are any.
func (o *Options) InheritFields(outer *Options) {
	if o.fields == nil && !o.noStored {
		o.fields = outer.fields
	}
}

// ShowDocValues adds to docvalue_fields.
func (o *Options) ShowDocValues(pattern string) {
	if !slices.ContainsFunc(o.docValues, func(f fieldRequest) bool { return f.pattern == pattern }) {
		o.docValues = append(o.docValues, fieldRequest{pattern: pattern})
	}
}

func (o *Options) setStoredFields(names []string) error {
	o.storedFields, o.noStored = append([]string{}, names...), slices.Contains(names, "_none_")
	if o.noStored && len(names) > 1 {
		return compat.IllegalArgument("cannot combine _none_ with other fields")
	}
	return nil
}

// Finish checks the options together, and fills in the defaults that depend on others.
func (o *Options) Finish() error {
	switch {
	case o.From < 0:
		return compat.IllegalArgument("[from] parameter cannot be negative but was [%d]", o.From)
	case o.Size < 0:
		return compat.IllegalArgument("[size] parameter cannot be negative, found [%d]", o.Size)
	case o.noStored && o.sourceGiven && !o.source.Disabled:
		return compat.ValidationFailed("[stored_fields] cannot be disabled if [_source] is requested")
	case o.noStored && o.fields != nil:
		return compat.ValidationFailed("[stored_fields] cannot be disabled when using the [fields] option")
	}
	if len(o.sort) == 1 && o.sort[0].name == scoreField && o.sort[0].descending {
		o.sort = nil // that is the default, whose hits carry no sort values
	}
	if !o.sourceGiven {
		o.source.Disabled = (o.storedFields != nil || o.scripts != nil) && !slices.Contains(o.storedFields, "_source")
	}
	return nil
}

// Highlights reports whether any field is to be highlighted.
func (o *Options) Highlights() bool { return o.highlight != nil }

// Queries returns the queries within the options.
func (o *Options) Queries() (queries []query.Query) {
	if o.highlight != nil {
		queries = o.highlight.Queries()
	}
	for i := range o.sort {
		for level := o.sort[i].nested; level != nil; level = level.inner {
			if level.filter != nil {
				queries = append(queries, level.filter)
			}
		}
	}
	return queries
}

// CheckInnerWindow bounds the hits that are asked for within a hit or a bucket.
func (o *Options) CheckInnerWindow(s *reading.Shard, name string) error {
	if limit := settings.MaxInnerResultWindow.Get(s.Settings); o.From+o.Size > limit {
		return Exceeds(settings.MaxInnerResultWindow, "Inner result window is too large, the inner hit definition's [%s]'s from + size "+
			"must be less than or equal to: [%d] but was [%d].", name, limit, o.From+o.Size)
	}
	return nil
}

// Exceeds returns the error for a request that passes the limit of an index setting.
func Exceeds(setting *settings.Setting[int], format string, args ...any) error {
	return compat.IllegalArgument(format+" This limit can be set by changing the ["+setting.Name+"] index level setting.", args...)
}
