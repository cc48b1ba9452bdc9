package search_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// restricted returns the corpus as a filter shows it. To the reference, hidden documents are deleted.
func (c *corpus) restricted(t *testing.T, filter search.Query) *corpus {
	reader, err := c.reader.Restrict(t.Context(), filter, nil)
	must(t, err)
	t.Cleanup(reader.Release)
	shown := &corpus{reader: reader}
	for doc, score := range c.scores(filter, 1) {
		d := *c.docs[doc]
		d.deleted = d.deleted || score < 0
		shown.docs = append(shown.docs, &d)
	}
	return shown
}

func TestARestrictedReaderMatchesTheReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 11))
	whole := newCorpus(t, rng, 9001, 700, 3)
	for range 30 {
		c := whole.restricted(t, whole.randomQuery(rng, 1+rng.IntN(2)))
		term := search.Term{Field: "body", Term: []byte(randomTerm(rng, "body"))}
		c.checkPage(t, rng, search.All{}, c.allHits(t, search.All{}), c.randomSort(rng))
		c.checkPage(t, rng, term, c.allHits(t, term), nil)
		want := 0
		for _, d := range c.docs {
			if !d.deleted && slices.Contains(d.terms["body"], string(term.Term)) {
				want++
			}
		}
		if got := c.reader.DocFreq(term.Field, term.Term); got != want {
			t.Fatalf("%d documents have %s, want %d", got, term, want)
		}
	}
}

func TestRestrictedReadersAreSharedAndEnd(t *testing.T) {
	whole := search.NewReader(slices.Clone(newCorpus(t, rand.New(rand.NewPCG(12, 12)), 10).reader.Leaves))
	made, ended := 0, 0
	use := func(key int) {
		reader, err := whole.RestrictOnce(key, func() (*search.Reader, error) {
			made++
			reader, err := whole.Restrict(t.Context(), search.All{}, nil)
			must(t, err)
			reader.AfterRelease(func() { ended++ })
			return reader, nil
		})
		must(t, err)
		reader.Release()
	}
	const others = 40
	for key := range others {
		use(-1) // stays, as it is used often
		use(key)
	}
	if made != others+1 || made-ended != 16 {
		t.Errorf("%d readers were made and %d are kept", made, made-ended)
	}
	whole.Release()
	if ended != made {
		t.Errorf("%d of %d readers outlive the one that they came from", made-ended, made)
	}
}

func TestRestrictedReadersCountInTheBudget(t *testing.T) {
	whole := search.NewReader(slices.Clone(newCorpus(t, rand.New(rand.NewPCG(12, 12)), 400).reader.Leaves))
	pool := &memory.New(1 << 20).Fielddata
	open := func(key int) (*search.Reader, error) {
		return whole.RestrictOnce(key, func() (*search.Reader, error) { return whole.Restrict(t.Context(), search.None{}, pool) })
	}
	first, err := open(1)
	must(t, err)
	if pool.Used() == 0 {
		t.Fatal("nothing was reserved")
	}
	pool.SetLimit(pool.Used(), 1)
	if _, err := open(2); err == nil {
		t.Fatal("two readers got the room for one")
	}
	first.Release()
	for key := range 3 { // each takes the place of the one that is only kept
		next, err := open(key)
		must(t, err)
		next.Release()
	}
	whole.Release()
	if pool.Used() != 0 {
		t.Errorf("%d bytes outlive the readers", pool.Used())
	}
}
