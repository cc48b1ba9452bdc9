// Package rankeval is the logic of _rank_eval: it scores the hits of searches
// against ratings that people gave to documents.
package rankeval

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
)

// maxHits bounds the searches of a request, times the hits of each.
const maxHits = 1_000_000

// Evaluation is a parsed request, which points into its body.
type Evaluation struct {
	Searches    []*Search
	Concurrency int // 0 if it was not given
	metric      *metric
}

// Search is a request, and the ratings of the documents that it should find.
type Search struct {
	Body     []byte
	id       string
	template string // its id, in place of a Body
	params   []byte
	ratings  map[document]int
	summary  []string // the fields to show of each hit
}

type document struct {
	Index string `json:"_index"`
	ID    string `json:"_id"`
}

// Parse reads the body of _rank_eval.
func Parse(body []byte, store script.Store) (*Evaluation, error) {
	e, ids, templates := new(Evaluation), map[string]bool{}, map[string]*script.Script{}
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("rank_eval", parse.Options{
			parse.Func("requests", func() error { return r.OneOrMany(func() error { return e.parseSearch(r, ids) }) }),
			parse.Func("metric", func() error {
				return r.Object(func(name string) (err error) {
					e.metric, err = parseMetric(r, name)
					return err
				})
			}),
			parse.Var("max_concurrent_searches", r.Int, &e.Concurrency),
			parse.Func("templates", func() error { return r.OneOrMany(func() error { return parseTemplate(r, templates) }) }),
		})
	})
	switch {
	case err != nil:
		return nil, err
	case e.metric == nil || len(e.Searches) == 0:
		return nil, compat.IllegalArgument("Cannot evaluate ranking without a [metric] and [requests]")
	case len(e.Searches)*e.metric.k > maxHits:
		return nil, compat.IllegalArgument("[requests] times [k] may be at most [%d]", maxHits)
	}
	for _, s := range e.Searches {
		if err := s.finish(templates, store); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func parseTemplate(r *parse.Reader, into map[string]*script.Script) error {
	var id string
	var template *script.Script
	err := r.Options("template", parse.Options{
		parse.Var("id", r.String, &id),
		parse.Func("template", func() error { return script.Read(r, &template) }),
	})
	into[id] = template
	return err
}

// finish fills in the search's template, if it has one, and checks its body.
func (s *Search) finish(templates map[string]*script.Script, store script.Store) error {
	if s.template != "" {
		if templates[s.template] == nil {
			return compat.IllegalArgument("Cannot evaluate ranking: there is no template [%s]", s.template)
		}
		template, err := mustache.Compile(templates[s.template], store)
		if err == nil {
			s.Body, err = template.Fill(s.params)
		}
		if err != nil {
			return err
		}
	}
	return parse.Read(s.Body, checkBody)
}

func (e *Evaluation) parseSearch(r *parse.Reader, ids map[string]bool) error {
	s := &Search{ratings: map[document]int{}}
	err := r.Options("request", parse.Options{
		parse.Var("id", r.String, &s.id),
		parse.Var("request", r.Raw, &s.Body),
		parse.Func("ratings", func() error { return r.OneOrMany(func() error { return s.parseRating(r) }) }),
		parse.Var("summary_fields", r.Strings, &s.summary),
		parse.Var("template_id", r.String, &s.template),
		parse.Var("params", r.Raw, &s.params),
	})
	switch {
	case err != nil:
		return err
	case s.id == "" || (s.Body == nil) == (s.template == "") || ids[s.id]:
		return compat.IllegalArgument("Each rated request needs a [request] or a [template_id], and an [id] of its own")
	}
	e.Searches, ids[s.id] = append(e.Searches, s), true
	return nil
}

var barred = map[string]string{
	"aggs": "contain aggregations", "aggregations": "contain aggregations", "suggest": "contain a suggest section",
	"highlight": "contain a highlighter section", "explain": "use explain", "profile": "use profile",
}

func checkBody(r *parse.Reader) error {
	return r.Object(func(key string) error {
		var value []byte
		if err := r.Raw(&value); err != nil || barred[key] == "" || string(value) == "false" {
			return err
		}
		return compat.IllegalArgument("Query in rated requests should not %s.", barred[key])
	})
}

func (s *Search) parseRating(r *parse.Reader) error {
	var doc document
	var rating *int
	err := r.Options("rated_document", parse.Options{
		parse.Var("_index", r.String, &doc.Index),
		parse.Var("_id", r.String, &doc.ID),
		parse.Func("rating", func() error {
			rating = new(int)
			return r.Int(rating)
		}),
	})
	switch _, repeated := s.ratings[doc]; {
	case err != nil:
		return err
	case doc.Index == "" || doc.ID == "" || rating == nil:
		return compat.IllegalArgument("A rating requires [_index], [_id] and [rating]")
	case repeated:
		return compat.IllegalArgument("Found duplicate rated document key [%s/%s] in evaluation request [%s]", doc.Index, doc.ID, s.id)
	}
	s.ratings[doc] = *rating
	return nil
}

// Params returns the URL parameters to run a search with.
func (e *Evaluation) Params(s *Search) map[string]string {
	params := map[string]string{"size": strconv.Itoa(e.metric.k), "_source": "false"}
	if len(s.summary) > 0 {
		params["_source"] = strings.Join(s.summary, ",")
	}
	return params
}

// Outcome is how well one search did.
type Outcome struct {
	Score   float64            `json:"metric_score"`
	Unrated []document         `json:"unrated_docs"`
	Hits    []ratedHit         `json:"hits"`
	Details map[string]details `json:"metric_details"`

	err error
}

type ratedHit struct {
	Hit    json.RawMessage `json:"hit"`
	Rating *int            `json:"rating"`
}

// Score scores the response to the i-th search, unless that failed.
func (e *Evaluation) Score(i int, response []byte, err error) Outcome {
	var found struct {
		Hits struct{ Hits []json.RawMessage }
	}
	if err == nil {
		err = json.Unmarshal(response, &found)
	}
	s, o := e.Searches[i], Outcome{Unrated: []document{}, Hits: []ratedHit{}, err: err}
	var ranked []*int
	for _, hit := range found.Hits.Hits {
		var doc document
		var rating *int
		if err := json.Unmarshal(hit, &doc); err != nil {
			return Outcome{err: err}
		}
		if n, rated := s.ratings[doc]; rated {
			rating = &n
		} else {
			o.Unrated = append(o.Unrated, doc)
		}
		o.Hits, ranked = append(o.Hits, ratedHit{hit, rating}), append(ranked, rating)
	}
	var all []int
	for _, rating := range s.ratings {
		all = append(all, rating)
	}
	slices.SortFunc(all, func(a, b int) int { return b - a })
	score, why := e.metric.score(e.metric, ranked, all)
	o.Score, o.Details = score, map[string]details{e.metric.name: why}
	return o
}

// Response is the answer of _rank_eval.
type Response struct {
	Score    json.RawMessage            `json:"metric_score"` // "NaN" if every search failed
	Details  map[string]Outcome         `json:"details"`
	Failures map[string]json.RawMessage `json:"failures"`
}

// Respond averages the outcomes of all searches.
func (e *Evaluation) Respond(outcomes []Outcome) *Response {
	r, sum := &Response{Details: map[string]Outcome{}, Failures: map[string]json.RawMessage{}}, 0.0
	for i, o := range outcomes {
		if id := e.Searches[i].id; o.err != nil {
			r.Failures[id] = append(compat.AsError(o.err).AppendWithRoots([]byte(`{"error":`)), '}')
		} else {
			r.Details[id], sum = o, sum+o.Score
		}
	}
	r.Score = compat.AppendDouble(nil, sum/float64(len(r.Details)))
	return r
}
