package engine

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var wordsField = &document.Field{Name: "words", Postings: document.Positions, Norms: true}

// parseWords indexes a source as words, behind a mark of the schema that did so.
func parseWords(schema Schema) (Parser, error) {
	return func(op *Op, doc *document.Doc) error {
		doc.Begin(wordsField)
		for i, word := range strings.Fields(string(schema.Data) + " " + string(op.Source)) {
			doc.AddTerm([]byte(word), uint32(i))
		}
		return nil
	}, nil
}

func schemaOf(version int) Schema {
	return Schema{Version: int64(version), Data: fmt.Appendf(nil, "schema%d", version)}
}

// configOn has no timers, so that a test decides when things happen.
func configOn(fs vfs.FS) Config {
	return Config{
		FS: fs, Dir: "shard", NewParser: parseWords, Settings: Settings{
			SyncInterval: time.Hour, GCDeletes: time.Hour, FlushThreshold: 1 << 30,
		},
	}
}

func create(t testing.TB, config Config) *Engine {
	t.Helper()
	e, err := Create(config)
	must(t, err)
	t.Cleanup(func() { _ = e.Abandon() })
	return e
}

// put returns a write of a source, or a delete if that is empty.
func put(schema Schema, id, source string) Write {
	w := Write{Op: Op{ID: []byte(id), Source: []byte(source), Delete: source == ""}}
	if !w.Delete {
		parse, _ := parseWords(schema)
		w.Doc = new(document.Doc)
		_ = parse(&w.Op, w.Doc)
	}
	return w
}

// change is one operation of the model, whose index is its sequence number.
type change struct {
	id, source string
	schema     int
}

type model []change

func (m *model) randomBatch(rng *rand.Rand, size, ids int) *Batch {
	version := len(*m) / 25
	b := &Batch{Term: 1, Schema: schemaOf(version)}
	for range size {
		c := change{id: fmt.Sprint("id", rng.IntN(ids)), schema: version}
		if rng.IntN(4) > 0 {
			c.source = fmt.Sprint("op", len(*m), strings.Repeat(" filler", rng.IntN(40)))
		}
		*m, b.Writes = append(*m, c), append(b.Writes, put(b.Schema, c.id, c.source))
	}
	return b
}

// check holds an engine to exactly as much of the model as it says that it has.
func (m model) check(t *testing.T, e *Engine) {
	t.Helper()
	last, versions := map[string]int{}, map[string]int64{}
	for seqNo, c := range m[:e.MaxSeqNo()+1] {
		last[c.id] = seqNo
		versions[c.id]++
	}
	live := map[int64]bool{}
	for id, seqNo := range last {
		doc, found, err := e.Get([]byte(id), true, nil)
		must(t, err)
		if want := m[seqNo].source; found != (want != "") ||
			found && (string(doc.Source) != want || doc.SeqNo != int64(seqNo) || doc.Version.Version != versions[id]) {
			t.Fatalf("%s is %+v, want %q at %d in version %d", id, doc, want, seqNo, versions[id])
		}
		if found {
			live[doc.SeqNo] = true
		}
	}
	must(t, e.Refresh())
	r, err := e.Acquire()
	must(t, err)
	defer r.Release()
	if got := m.searchEachSchema(t, r); !maps.Equal(got, live) || r.LiveDocs() != len(live) {
		t.Fatalf("searches find %d documents and the reader has %d, want %d", len(got), r.LiveDocs(), len(live))
	}
}

func (m model) searchEachSchema(t *testing.T, r *search.Reader) map[int64]bool {
	t.Helper()
	found, fetcher := map[int64]bool{}, r.Fetcher()
	defer fetcher.Close()
	for version := range len(m)/25 + 1 {
		result, err := search.Search(context.Background(), r,
			&search.Request{Query: search.Term{Field: "words", Term: schemaOf(version).Data}, Size: len(m) + 1})
		must(t, err)
		for _, hit := range result.Hits {
			stored, err := fetcher.Stored(hit.Doc)
			must(t, err)
			seqNo := r.Version(hit.Doc).SeqNo
			if got := (change{string(stored.ID), string(stored.Source), version}); got != m[seqNo] {
				t.Fatalf("operation %d is %+v, want %+v", seqNo, got, m[seqNo])
			}
			found[seqNo] = true
		}
	}
	return found
}

// randomStep does one thing to an engine, and returns the last acknowledged operation, if it wrote.
func (m *model) randomStep(rng *rand.Rand, e *Engine) (acknowledged int64, err error) {
	switch rng.IntN(12) {
	case 0, 1, 2:
		return -1, e.Refresh()
	case 3:
		return -1, e.Flush()
	case 4:
		return -1, e.ForceMerge(context.Background(), MergeOptions{MaxSegments: 1 + rng.IntN(2)})
	}
	if err := e.Write(m.randomBatch(rng, 1+rng.IntN(8), 30)); err != nil || rng.IntN(4) == 0 {
		return -1, err
	}
	if err := e.WaitDurable(e.MaxSeqNo()); err != nil {
		return -1, err
	}
	return e.MaxSeqNo(), nil
}
