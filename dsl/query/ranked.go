package query

import "github.com/taut-search/taut/engine/search"

// RankedDoc is a document of one shard that is among the best of all shards.
type RankedDoc struct {
	Doc   uint32
	Score float32
	// Parts are what went into Score. They are kept only for explanations.
	Parts []ScorePart `json:",omitempty"`
}

// ScorePart is what one input of a fusion, or one rescorer, gave a document.
type ScorePart struct {
	Rank  int // from 1; 0 if the document was outside the window
	Score float32
}

// Rankings are the outcomes of a request's rankings, for one shard.
type Rankings struct {
	// Lists has the shard's documents of each ranking, in ascending order.
	Lists [][]RankedDoc
	// Explain, if not nil, says how a ranking scored a document.
	Explain func(ranking int, doc uint32) *search.Explanation
}

// ranked matches the documents that a ranking has listed, with their scores there.
type ranked struct {
	common
	ranking int
	source  Query // may be nil
}

// Ranked returns the query for the documents of a request's ranking. If that ranking is simply the
// matches of a source query, the hits get its inner hits. A shard that is searched alone may then
// also leave the ranking out, and run the source in its place.
func Ranked(ranking int, source Query) Query {
	q := &ranked{common: plain, ranking: ranking, source: source}
	if source != nil {
		q.contents = source.options().contents
	}
	return q
}

func (q *ranked) compile(c *Compiler) (search.Query, error) {
	if c.Rankings.Lists == nil {
		return c.compile(q.source)
	}
	if q.source != nil && Annotates(q.source) {
		if _, err := c.compile(q.source); err != nil {
			return nil, err
		}
	}
	docs := c.Rankings.Lists[q.ranking]
	listed := search.Listed{Hits: make([]search.Hit, len(docs))}
	for i, d := range docs {
		listed.Hits[i] = search.Hit{Doc: d.Doc, Score: d.Score}
	}
	if explain := c.Rankings.Explain; explain != nil {
		listed.Explain = func(doc uint32) *search.Explanation { return explain(q.ranking, doc) }
	}
	return listed, nil
}
