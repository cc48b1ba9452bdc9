package sources

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine/buffer"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var parsedMapping = must(mapping.Parse([]byte(testMapping), mapping.DefaultSettings()))

// written is a segment, and what each of its documents must be read as.
type written struct {
	*segment.Segment
	docs []segment.Stored
}

// folder makes segments as a shard does.
type folder struct {
	*testing.T
	fs           *vfs.Mem
	files, seqNo int64
}

func newFolder(t *testing.T) *folder { return &folder{T: t, fs: vfs.NewMem()} }

func (f *folder) newPath() string {
	f.files++
	return fmt.Sprint("segment-", f.files)
}

// flush stores a source that its mapping refuses without any field, as a replica would.
func (f *folder) flush(sources []string) (w written) {
	b := buffer.New(segment.Fast)
	defer b.Free()
	for _, text := range sources {
		f.seqNo++
		id := fmt.Appendf(nil, "%s%d", strings.Repeat("id", len(text)%12), f.seqNo)
		c := buffer.Content{ID: id, Source: []byte(text), Doc: new(document.Doc)}
		if f.seqNo%50 == 0 {
			c.Routing = []byte("routing")
		}
		if _, err := parsedMapping.ParseDocument(c.ID, c.Routing, c.Source, c.Doc); err != nil {
			c.Doc.Reset()
		}
		b.Reserve(c.ID, buffer.Entry{Version: segment.Version{SeqNo: f.seqNo}}, c.Doc)
		b.Fill([]buffer.Content{c})
		c.Doc.EachDescendant(func(child *document.Doc) { w.docs = append(w.docs, segment.Stored{Fields: child.Stored()}) })
		w.docs = append(w.docs, segment.Stored{ID: c.ID, Routing: c.Routing, Source: c.Source, Fields: c.Doc.Stored()})
	}
	path := f.newPath()
	must(b.Write(f.fs, path))
	w.Segment = must(segment.Open(f.fs, path))
	return w
}

var compact = merge.Storage{Compact: true, FindValues: source.FindValues}

// merge drops the root documents for which drops reports true, with those nested in them. It keeps the very last.
func (f *folder) merge(storage merge.Storage, drops func() bool, segments ...written) (w written) {
	var sources []merge.Source
	for i, s := range segments {
		deletes := roaring.New()
		for first, end := uint32(0), uint32(0); int(first) < s.DocCount(); first = end {
			_, end = s.DocsOf(s.Version(first).SeqNo)
			if isLast := i == len(segments)-1 && int(end) == s.DocCount(); drops != nil && !isLast && drops() {
				deletes.AddRange(uint64(first), uint64(end))
			} else {
				w.docs = append(w.docs, s.docs[first:end]...)
			}
		}
		sources = append(sources, merge.Source{Segment: s.Segment, Deletes: segment.NewDocSet(deletes)})
	}
	path := f.newPath()
	if err := merge.New(sources, 0, storage).Write(f.Context(), f.fs, path); err != nil {
		f.Fatal(err)
	}
	w.Segment = must(segment.Open(f.fs, path))
	f.check(w)
	return w
}

func isSame(a, b segment.Stored) bool {
	return slices.Equal(a.ID, b.ID) && slices.Equal(a.Routing, b.Routing) &&
		slices.Equal(a.Source, b.Source) && slices.Equal(a.Fields, b.Fields)
}

// check reads every document in order, and then some in steps of all lengths.
func (f *folder) check(w written) {
	f.Helper()
	if err := w.Verify(); err != nil {
		f.Fatal(err)
	}
	var reader segment.StoredReader
	rng, doc := rand.New(rand.NewPCG(1, 1)), 0
	for i := range len(w.docs) + min(2*len(w.docs), 500) {
		if got, err := reader.Read(w.Segment, uint32(doc)); err != nil || !isSame(got, w.docs[doc]) {
			f.Fatalf("document %d is read as\n%.2000q, %v, and was\n%.2000q", doc, got, err, w.docs[doc])
		}
		step := 1
		if i >= len(w.docs) {
			step = rng.IntN(1 << rng.IntN(14))
		}
		doc = (doc + step) % len(w.docs)
	}
}

func (g generator) sources(n int) (sources []string) {
	for range n {
		sources = append(sources, g.source())
	}
	return sources
}

func TestSourcesSurviveAnyHistoryOfMerges(t *testing.T) {
	for seed := range uint64(12) {
		rng, f := rand.New(rand.NewPCG(seed, 1)), newFolder(t)
		var segments []written
		for range 8 {
			for range 1 + rng.IntN(2) {
				g := generator{Rand: rng, oddness: []int{0, 2, 15, 50, 90}[rng.IntN(5)], lineBreaks: true}
				segments = append(segments, f.flush(g.sources(1+rng.IntN(1<<rng.IntN(13)))))
			}
			storage := compact
			storage.Compact = rng.IntN(4) > 0
			if rng.IntN(5) == 0 {
				storage.Compression = segment.Best
			}
			from, dropped := rng.IntN(len(segments)), []int{0, 0, 1, 30, 95, 100}[rng.IntN(6)]
			segments = append(segments[:from], f.merge(storage, func() bool { return rng.IntN(100) < dropped }, segments[from:]...))
		}
	}
}

// FuzzSourcesComeBack takes sources on separate lines. Each is written three times, as only terms that repeat are cut.
func FuzzSourcesComeBack(f *testing.F) {
	for _, oddness := range []int{0, 20, 60} {
		f.Add(strings.Join(generator{Rand: rand.New(rand.NewPCG(1, 2)), oddness: oddness}.sources(4), "\n"), uint8(oddness))
	}
	f.Add("{\"long\":1,\"long\":2}\n\x00\x00\x02{\"word\":\"\x00\x03\"}\n\n{\"vector\":[1,2,3]/**/,\"long\":12345678901234}", uint8(5))
	f.Fuzz(func(t *testing.T, lines string, dropped uint8) {
		sources, dir := slices.Repeat(strings.Split(lines, "\n"), 3), newFolder(t)
		drops := func() bool {
			dropped = dropped>>1 | dropped<<7
			return dropped&1 != 0
		}
		first := dir.merge(compact, nil, dir.flush(sources))
		dir.merge(compact, drops, first, dir.flush(sources))
	})
}

// storedBytes returns what the sources and ids take, with their dictionaries and tables.
func storedBytes(w written) (sum int64) {
	must(0, w.EachUsage(func(_ string, u segment.Usage) { sum += u.Stored }))
	return sum
}

func TestValuesThatColumnsHoldAreNotStoredAgain(t *testing.T) {
	f, g := newFolder(t), generator{Rand: rand.New(rand.NewPCG(3, 3))}
	var sources []string
	for range 10_000 {
		sources = append(sources, g.object("date", g.date(), "long", g.integer(), "float", g.fraction(), "scaled", g.fraction(),
			"word", g.word(), "ip", g.ip(), "object", g.object("long", g.integer()), "text", g.text()))
	}
	loose := f.flush(sources)
	for _, compression := range []segment.Compression{segment.Fast, segment.Best} {
		withColumns := f.merge(merge.Storage{Compression: compression, Compact: true, FindValues: source.FindValues}, nil, loose)
		without := f.merge(merge.Storage{Compression: compression}, nil, loose)
		if got, before := storedBytes(withColumns), storedBytes(without); 2*got > before {
			t.Errorf("%d bytes became %d", before, got)
		}
		// With no way to find values, a merge can only be as small if it has taken the templates over.
		if again := f.merge(merge.Storage{Compression: compression}, nil, withColumns); storedBytes(again) != storedBytes(withColumns) {
			t.Errorf("%d bytes became %d in a second merge", storedBytes(withColumns), storedBytes(again))
		}
	}
}

func TestEverNewShapesTakeLittleMoreThanBefore(t *testing.T) {
	f, g := newFolder(t), generator{Rand: rand.New(rand.NewPCG(4, 4)), oddness: 50}
	var sources []string
	for range 5000 {
		sources = append(sources, g.object(fmt.Sprint(g.Int()), g.word(), "long", g.integer(), fmt.Sprint(g.Int()), g.object("a", "1")))
	}
	loose := f.flush(sources)
	if got, before := storedBytes(f.merge(compact, nil, loose)), storedBytes(loose); got > before+before/8 {
		t.Errorf("%d bytes became %d", before, got)
	}
}

func TestSkimmingKeepsWhatIsWanted(t *testing.T) {
	f, g := newFolder(t), generator{Rand: rand.New(rand.NewPCG(5, 5))}
	var sources []string
	for i := range 500 {
		sources = append(sources, fmt.Sprintf(`{"long":%d,"text":"line %d","date":%s}`, i*977, i, g.date()))
	}
	w := f.merge(compact, nil, f.flush(sources))
	for path, want := range map[string]string{"text": `{"long":null,"text":"line 7","date":"nullZ"}`, "long": sources[7]} {
		reader := segment.StoredReader{Skims: true, Wants: func(other string) bool { return other == path }}
		if got := must(reader.Read(w.Segment, 7)); string(got.Source) != want {
			t.Errorf("for %s, got %s", path, got.Source)
		}
	}
}

func TestDamageNeverGivesAWrongSource(t *testing.T) {
	f, g := newFolder(t), generator{Rand: rand.New(rand.NewPCG(6, 6)), oddness: 10}
	w := f.merge(compact, nil, f.flush(g.sources(150)))
	data, noticed := must(vfs.ReadFile(f.fs, w.Path())), 0
	for range 2500 {
		damaged, fs, at := slices.Clone(data), vfs.NewMem(), g.IntN(len(data))
		damaged[at] ^= 1 << g.IntN(8)
		must(0, vfs.WriteAtomic(fs, "segment", damaged))
		s, err := segment.Open(fs, "segment")
		if err != nil {
			continue
		}
		var reader segment.StoredReader
		for doc := 0; doc < len(w.docs) && err == nil; doc++ {
			var got segment.Stored
			if got, err = reader.Read(s, uint32(doc)); err == nil && !isSame(got, w.docs[doc]) {
				t.Fatalf("with byte %d damaged, document %d is %q", at, doc, got)
			}
		}
		if _, isDamage := errors.AsType[*vfs.CorruptError](err); isDamage {
			noticed++
		} else if err != nil {
			t.Fatalf("with byte %d damaged: %v", at, err)
		}
		s.Release()
	}
	if noticed < 500 {
		t.Errorf("only %d flips reached a source", noticed)
	}
}
