// Package highlight marks the words of a hit that its query matched.
//
// A field's text is analysed again and the query's patterns mark its tokens, so
// nothing has to be stored for it. Elasticsearch's three highlighters then differ
// only in how they cut the marked text into fragments: a file each.
package highlight

import (
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
)

// maxTagLength bounds what each marked word adds to a response.
const maxTagLength = 1024

// Request is the "highlight" of a search. It is immutable.
type Request struct{ fields []options }

// options say how the fields that match a pattern are highlighted.
type options struct {
	pattern           string
	kind              string // unified, plain or fvh
	query             query.Query
	preTags, postTags []string
	encoder           string
	order             string
	fragmentSize      int
	fragments         int // 0 for whole values
	noMatchSize       int
	requireFieldMatch bool
	matchedFields     []string
	maxAnalyzedOffset int // 0 if not given; -1 for the index's limit
	boundaryScanner   string
	boundaryChars     string
	boundaryMaxScan   int
	fragmenter        string
	fragmentOffset    int
	phraseLimit       int
}

var defaults = options{
	kind: "unified", preTags: []string{"<em>"}, postTags: []string{"</em>"}, fragmentSize: 100, fragments: 5, requireFieldMatch: true,
	boundaryChars: ".,!? \t\n", boundaryMaxScan: 20, fragmentOffset: -1, phraseLimit: 256,
}

// Parse reads a "highlight" object.
func Parse(r *parse.Reader) (*Request, error) {
	shared, fields := defaults, []byte("{}")
	err := shared.parse(r, "highlight", func() error { return r.Raw(&fields) })
	if err != nil {
		return nil, err
	}
	q := new(Request)
	return q, parse.Read(fields, func(r *parse.Reader) error { // fields are parsed last, as they inherit options that may follow them
		return r.OneOrMany(func() error {
			return r.Object(func(pattern string) error {
				q.fields = append(q.fields, shared)
				own := &q.fields[len(q.fields)-1]
				own.pattern = pattern
				return own.parse(r, "highlight_field", nil)
			})
		})
	})
}

// Queries returns each highlight_query, which replaces the search's own query for some fields.
func (q *Request) Queries() (queries []query.Query) {
	for i := range q.fields {
		if own := q.fields[i].query; own != nil {
			queries = append(queries, own)
		}
	}
	return queries
}

func (o *options) parse(r *parse.Reader, owner string, readFields func() error) error {
	var pre, post []string
	err := r.Object(func(key string) error {
		switch {
		case key == "pre_tags":
			return r.Strings(&pre)
		case key == "post_tags":
			return r.Strings(&post)
		case key == "fields" && readFields != nil:
			return readFields()
		}
		return o.parseKey(r, owner, key)
	})
	switch {
	case err != nil:
		return err
	case len(pre) > 0 && len(post) == 0:
		return r.Errorf("pre_tags are set but post_tags are not set")
	case slices.ContainsFunc(slices.Concat(pre, post), func(tag string) bool { return len(tag) > maxTagLength }):
		return compat.IllegalArgument("A highlight tag may have at most [%d] bytes", maxTagLength)
	case len(pre) > 0:
		o.preTags = pre
	}
	if len(post) > 0 {
		o.postTags = post
	}
	return nil
}

func (o *options) parseKey(r *parse.Reader, owner, key string) (err error) {
	if number := o.number(key); number != nil {
		return o.parseNumber(r, key, number)
	}
	switch key {
	case "type":
		return choose(r, key, &o.kind, "unified", "plain", "fvh")
	case "encoder":
		return choose(r, key, &o.encoder, "default", "html")
	case "order":
		return choose(r, key, &o.order, "none", "score")
	case "fragmenter":
		return choose(r, key, &o.fragmenter, "span", "simple")
	case "boundary_scanner":
		return choose(r, key, &o.boundaryScanner, "chars", "sentence", "word")
	case "tags_schema":
		return o.parseSchema(r)
	case "boundary_chars":
		return r.String(&o.boundaryChars)
	case "boundary_scanner_locale":
		var locale string
		err = r.String(&locale)
		if strings.HasPrefix(locale, "th") { // Thai is the only locale whose rules differ
			return compat.Unsupported("A [boundary_scanner_locale] of [%s]", locale)
		}
		return err
	case "require_field_match":
		return r.Bool(&o.requireFieldMatch)
	case "matched_fields":
		o.matchedFields = nil
		return r.Strings(&o.matchedFields)
	case "highlight_query":
		o.query, err = query.Parse(r)
		return err
	case "force_source", "highlight_filter": // Elasticsearch no longer heeds them
		return r.Bool(new(bool))
	case "options": // for plugins' highlighters
		return r.Skip()
	}
	return r.Unknown(owner, key)
}

func (o *options) number(key string) *int {
	switch key {
	case "fragment_size":
		return &o.fragmentSize
	case "number_of_fragments":
		return &o.fragments
	case "no_match_size":
		return &o.noMatchSize
	case "max_analyzed_offset":
		return &o.maxAnalyzedOffset
	case "boundary_max_scan":
		return &o.boundaryMaxScan
	case "fragment_offset":
		return &o.fragmentOffset
	case "phrase_limit":
		return &o.phraseLimit
	}
	return nil
}

func (o *options) parseNumber(r *parse.Reader, key string, into *int) error {
	switch err := r.Int(into); {
	case err != nil:
		return err
	case into == &o.maxAnalyzedOffset && (*into == 0 || *into < -1):
		return compat.IllegalArgument("[max_analyzed_offset] must be a positive integer, or -1")
	case into == &o.fragments && *into < 0:
		*into = defaults.fragments
	case into == &o.phraseLimit && *into < 0:
		return compat.IllegalArgument("[%s] cannot be negative", key)
	}
	return nil
}

func (o *options) parseSchema(r *parse.Reader) error {
	var schema string
	err := choose(r, "tags_schema", &schema, "default", "styled")
	o.preTags, o.postTags = defaults.preTags, defaults.postTags
	if schema == "styled" {
		o.preTags = nil
		for n := range strings.FieldsSeq("1 2 3 4 5 6 7 8 9 10") {
			o.preTags = append(o.preTags, `<em class="hlt`+n+`">`)
		}
	}
	return err
}

func choose(r *parse.Reader, key string, into *string, names ...string) error {
	err := r.String(into)
	*into = strings.ToLower(*into)
	if err == nil && !slices.Contains(names, *into) {
		return compat.IllegalArgument("unknown highlighter %s [%s]; it must be one of %v", key, *into, names)
	}
	return err
}

// maxFragments returns how many fragments a field may give.
func (o *options) maxFragments() int {
	if o.fragments == 0 {
		return math.MaxInt
	}
	return o.fragments
}
