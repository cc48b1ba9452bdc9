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
	err := shared.parse(r, "highlight", parse.Options{parse.Var("fields", r.Raw, &fields)})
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

func (o *options) parse(r *parse.Reader, owner string, more parse.Options) error {
	var pre, post []string
	tags := parse.Options{parse.Var("pre_tags", r.Strings, &pre), parse.Var("post_tags", r.Strings, &post)}
	err := r.Options(owner, o.table(r), tags, more)
	switch {
	case err != nil:
		return err

	case o.phraseLimit < 0:
		return compat.IllegalArgument("[phrase_limit] cannot be negative")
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
	if o.fragments < 0 {
		o.fragments = defaults.fragments
	}
	return nil
}

func (o *options) table(r *parse.Reader) parse.Options {
	return parse.Options{
		choice(r, "type", &o.kind, "unified", "plain", "fvh"),
		choice(r, "encoder", &o.encoder, "default", "html"),
		choice(r, "order", &o.order, "none", "score"),
		choice(r, "boundary_scanner", &o.boundaryScanner, "chars", "sentence", "word"),
		parse.Var("fragmenter", r.String, &o.fragmenter), // checked by the plain highlighter, which alone uses it
		parse.Var("fragment_size", r.Int, &o.fragmentSize),
		parse.Var("number_of_fragments", r.Int, &o.fragments),
		parse.Var("no_match_size", r.Int, &o.noMatchSize),
		parse.Var("boundary_max_scan", r.Int, &o.boundaryMaxScan),
		parse.Var("fragment_offset", r.Int, &o.fragmentOffset),
		parse.Var("phrase_limit", r.Int, &o.phraseLimit),
		parse.Var("boundary_chars", r.String, &o.boundaryChars),
		parse.Var("require_field_match", r.Bool, &o.requireFieldMatch),
		r.StringFunc("tags_schema", o.setSchema),
		parse.Func("max_analyzed_offset", func() error {
			err := r.Int(&o.maxAnalyzedOffset)
			if err == nil && (o.maxAnalyzedOffset == 0 || o.maxAnalyzedOffset < -1) {
				return compat.IllegalArgument("[max_analyzed_offset] must be a positive integer, or -1")
			}
			return err
		}),
		r.StringFunc("boundary_scanner_locale", func(locale string) error {
			if strings.HasPrefix(locale, "th") { // Thai is the only locale whose rules differ
				return compat.Unsupported("A [boundary_scanner_locale] of [%s]", locale)
			}
			return nil
		}),
		parse.Func("matched_fields", func() error {
			o.matchedFields = nil
			return r.Strings(&o.matchedFields)
		}),
		parse.Func("highlight_query", func() (err error) {
			o.query, err = query.Parse(r)
			return err
		}),
		// Elasticsearch ignores the first two, and passes the third to the highlighters of plugins.
		parse.Var("force_source", r.Bool, new(bool)),
		parse.Var("highlight_filter", r.Bool, new(bool)),
		parse.Func("options", r.Skip),
	}
}

// choice is an option that holds one of some words, in any case.
func choice(r *parse.Reader, key string, target *string, words ...string) parse.Option {
	return parse.Func(key, func() error {
		i, err := r.OneOf(words, func(word string) error {
			return compat.IllegalArgument("unknown highlighter %s [%s]; it must be one of %v", key, word, words)
		})
		*target = words[i]
		return err
	})
}

func (o *options) setSchema(schema string) error {
	schemas := []string{"default", "styled"}
	i, found := parse.ToChoice(schema, schemas)
	if !found {
		return compat.IllegalArgument("unknown highlighter tags_schema [%s]; it must be one of %v", schema, schemas)
	}
	o.preTags, o.postTags = defaults.preTags, defaults.postTags
	if schemas[i] == "styled" {
		o.preTags = nil
		for n := range strings.FieldsSeq("1 2 3 4 5 6 7 8 9 10") {
			o.preTags = append(o.preTags, `<em class="hlt`+n+`">`)
		}
	}
	return nil
}

// maxFragments returns how many fragments a field may give.
func (o *options) maxFragments() int {
	if o.fragments == 0 {
		return math.MaxInt
	}
	return o.fragments
}
