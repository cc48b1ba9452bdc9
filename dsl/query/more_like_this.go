package query

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/search"
)

// moreLikeThis searches for the most distinctive words of some texts and documents.
type moreLikeThis struct {
	common
	patterns     []string
	like, unlike examples
	analyzer     string
	stopWords    []string
	maxTerms     int
	minTermFreq  int
	minDocFreq   int
	maxDocFreq   int
	minLength    int
	maxLength    int // 0 for any
	boostTerms   float32
	least        minShouldMatch
	include      bool
	skipUnsuited bool
}

type examples struct {
	texts []string
	docs  []exampleDoc
}

type exampleDoc struct {
	Lookup
	source    []byte // of an artificial document
	fields    []string
	analyzers map[string]string
}

func parseMoreLikeThis(p *parser) (Query, error) {
	q := &moreLikeThis{
		common: plain, maxTerms: 25, minTermFreq: 2, minDocFreq: 5, maxDocFreq: math.MaxInt, least: minShouldMatch{{-1, 30, true}},
	}
	err := p.fields(&q.common, parse.Options{
		parse.Var("fields", p.Strings, &q.patterns),
		parse.Var("like", p.examples, &q.like),
		parse.Var("unlike", p.examples, &q.unlike),
		parse.Var("analyzer", p.String, &q.analyzer),
		parse.Var("stop_words", p.Strings, &q.stopWords),
		parse.Var("include", p.Bool, &q.include),
		p.atLeast("max_query_terms", 1, &q.maxTerms),
		parse.Var("min_term_freq", p.Int, &q.minTermFreq),
		parse.Var("min_doc_freq", p.Int, &q.minDocFreq),
		parse.Var("max_doc_freq", p.Int, &q.maxDocFreq),
		parse.Var("min_word_length", p.Int, &q.minLength),
		parse.Var("max_word_length", p.Int, &q.maxLength),
		parse.Var("boost_terms", p.boost, &q.boostTerms),
		parse.Var("minimum_should_match", p.minShouldMatch, &q.least),
		parse.Var("fail_on_unsupported_field", p.negated, &q.skipUnsuited),
	})
	return q, p.requires(err, len(q.like.texts)+len(q.like.docs) > 0, "like")
}

func (p *parser) examples(all *examples) error {
	return p.OneOrMany(func() error {
		if p.Kind() != parse.Object {
			all.texts = append(all.texts, "")
			return p.String(&all.texts[len(all.texts)-1])
		}
		doc := exampleDoc{Lookup: Lookup{IsExample: true}}
		err := p.fields(nil, parse.Options{
			parse.Var("_index", p.String, &doc.Index),
			parse.Var("_id", p.String, &doc.ID),
			parse.Var("routing", p.String, &doc.Routing),
			parse.Var("version", p.Int64, &doc.Version),
			// A read compares versions alike for each of these.
			choice(p, "version_type", new(uint8), "internal", "external", "external_gt", "external_gte"),
			parse.Var("doc", p.Raw, &doc.source),
			parse.Var("fields", p.Strings, &doc.fields),
			parse.Var("per_field_analyzer", p.StringMap, &doc.analyzers),
		})
		all.docs = append(all.docs, doc)
		if err == nil && (doc.ID == "") == (doc.source == nil) {
			return p.Errorf("failed to parse More Like This item. either [id] or [doc] must be specified, but not both")
		}
		if doc.ID != "" {
			p.needs(doc.Lookup)
		}
		return err
	})
}

// wordCounts holds how often each word occurs, by field.
type wordCounts map[string]map[string]int

func (q *moreLikeThis) compile(c *Compiler) (search.Query, error) {
	c.volatile = true
	fields, err := q.fieldsIn(c)
	if err != nil || len(fields) == 0 {
		return search.None{}, err
	}
	var either search.Bool
	unwanted, fromDocs, fromTexts := wordCounts{}, wordCounts{}, wordCounts{}
	if len(q.like.docs) > 0 { // Elasticsearch reads no unliked document unless there is a liked one.
		err = q.countDocs(c, unwanted, fields, q.unlike.docs)
	}
	err = cmp.Or(
		err, c.countWords(unwanted, fields[0], q.analyzer, q.unlike.texts...),
		q.countDocs(c, fromDocs, fields, q.like.docs), c.countWords(fromTexts, fields[0], q.analyzer, q.like.texts...))
	// A document's words are sought in the field that they came from. A text is analysed as the
	// first field, but its words are sought in any.
	var docTerms []search.Query
	for _, name := range slices.Sorted(maps.Keys(fromDocs)) {
		docTerms = append(docTerms, q.interestingTerms(c, []*mapping.Field{c.Mapping.Field(name)}, fromDocs[name], unwanted[name])...)
	}
	textTerms := q.interestingTerms(c, fields, fromTexts[fields[0].Name], unwanted[fields[0].Name])
	for _, terms := range [][]search.Query{docTerms, textTerms} {
		if len(terms) > 0 {
			either.Should = append(either.Should, q.least.apply(search.Bool{Should: terms}))
		}
		err = cmp.Or(err, c.count(len(terms)))
	}
	own := search.TermSet{Field: mapping.IDField}
	for _, doc := range q.like.docs {
		if doc.ID != "" && !q.include {
			own.Terms = append(own.Terms, []byte(doc.ID))
		}
	}
	return search.Bool{Must: []search.Query{either}, MustNot: []search.Query{own}}, err
}

func (q *moreLikeThis) fieldsIn(c *Compiler) (fields []*mapping.Field, err error) {
	patterns, allFields := c.orDefault(q.patterns)
	if allFields && len(q.like.texts) > 0 && len(q.patterns) == 0 {
		return nil, compat.IllegalArgument("[more_like_this] query cannot infer the field to analyze the free text, " +
			"you should update the [index.query.default_field] index setting to a field that exists in the mapping or set the [fields] " +
			"option in the query.")
	}
	for _, pattern := range patterns {
		for _, f := range c.Mapping.Fields(pattern) {
			if holdsStrings(f) {
				fields = append(fields, f)
			} else if !q.skipUnsuited && !compat.IsPattern(pattern) {
				return nil, compat.IllegalArgument("more_like_this only supports text/keyword fields: [%s]", f.Name)
			}
		}
	}
	return fields, nil
}

// fieldsOf returns the fields of an example that count: those that it names, or else the query's.
// An artificial document is not bound by the query's, and counts whole.
func (q *moreLikeThis) fieldsOf(c *Compiler, doc *exampleDoc, ofQuery []*mapping.Field) []*mapping.Field {
	if len(doc.fields) == 0 && doc.source == nil && len(q.patterns) > 0 {
		return ofQuery
	}
	return slices.DeleteFunc(c.Mapping.Fields("*"), func(f *mapping.Field) bool {
		return !holdsStrings(f) || len(doc.fields) > 0 && !compat.MatchAny(doc.fields, f.Name)
	})
}

func (q *moreLikeThis) countDocs(c *Compiler, counts wordCounts, fields []*mapping.Field, docs []exampleDoc) error {
	for _, doc := range docs {
		fetched := Fetched{Source: doc.source}
		if doc.source == nil {
			fetched = c.fetched(doc.Lookup)
		}
		for _, f := range q.fieldsOf(c, &doc, fields) {
			texts, err := c.textsOf(&fetched, f)
			if err != nil {
				return err
			}
			if err := c.countIndexed(counts, f, doc.analyzers[f.Name], texts); err != nil {
				return err
			}
			for word, count := range fetched.Unsourced[f.Name].Counts {
				counts[f.Name][word] += count
			}
		}
	}
	return nil
}

func (c *Compiler) textsOf(doc *Fetched, f *mapping.Field) (texts []string, err error) {
	if field, lacked := doc.Unsourced[f.Name]; lacked || len(doc.Source) == 0 {
		return field.Texts, nil
	}
	for _, path := range c.Mapping.SourcePaths(f) {
		if err := source.Values(doc.Source, path, func(value parse.Scalar) { texts = append(texts, value.Text) }); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (c *Compiler) countWords(counts wordCounts, f *mapping.Field, analyzerName string, texts ...string) error {
	analyzer, err := c.analyzerFor(f, fullText{analyzer: analyzerName})
	return cmp.Or(err, counts.add(c, f, analyzer, texts))
}

// countIndexed is countWords for a document, whose words are those that it was indexed with.
func (c *Compiler) countIndexed(counts wordCounts, f *mapping.Field, analyzerName string, texts []string) error {
	if analyzerName != "" {
		return c.countWords(counts, f, analyzerName, texts...)
	}
	return counts.add(c, f, f.IndexAnalyzer(), texts)
}

func (counts wordCounts) add(c *Compiler, f *mapping.Field, analyzer *analysis.Analyzer, texts []string) (err error) {
	if counts[f.Name] == nil {
		counts[f.Name] = map[string]int{}
	}
	for _, text := range texts {
		g := graph{{term: []byte(f.Normalize(text))}}
		if analyzer != nil && err == nil {
			g, err = c.analyze(analyzer, text)
		}
		for _, e := range g {
			counts[f.Name][string(e.term)]++
		}
	}
	return err
}

// interestingTerms picks words by their count times a classic idf. Each becomes a term of the
// field in which most documents have it.
func (q *moreLikeThis) interestingTerms(c *Compiler, fields []*mapping.Field, counts, unwanted map[string]int) (terms []search.Query) {
	type candidate struct {
		field, word string
		score       float32
	}
	var best []candidate
	for word, count := range counts {
		length := utf8.RuneCountInString(word)
		if count < q.minTermFreq || length < q.minLength || q.maxLength > 0 && length > q.maxLength || unwanted[word] > 0 ||
			slices.Contains(q.stopWords, word) {
			continue
		}
		field, docFreq := c.commonestField(fields, word)
		if docFreq >= max(1, q.minDocFreq) && docFreq <= q.maxDocFreq {
			idf := float32(math.Log(float64(c.Reader.LiveDocs()+1)/float64(docFreq+1)) + 1)
			best = append(best, candidate{field, word, float32(count) * idf})
		}
	}
	slices.SortFunc(best, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.word, b.word))
	})
	best = best[:min(len(best), q.maxTerms)]
	for _, chosen := range best {
		var term search.Query = search.Term{Field: chosen.field, Term: []byte(chosen.word)}
		if q.boostTerms != 0 {
			term = boosted(term, q.boostTerms*chosen.score/best[len(best)-1].score)
		}
		terms = append(terms, term)
	}
	return terms
}

// commonestField returns the first of the fields in which most documents have a word, and their number.
func (c *Compiler) commonestField(fields []*mapping.Field, word string) (name string, most int) {
	for _, f := range fields {
		if docFreq := c.Reader.DocFreq(f.Name, []byte(word)); docFreq > most {
			name, most = f.Name, docFreq
		}
	}
	return name, most
}
