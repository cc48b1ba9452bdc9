package segment

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/engine/vfs"
)

// segmentOfSources returns the file of a segment of random documents, of very uneven sizes, and their sources.
func segmentOfSources(t *testing.T, rng *rand.Rand, compression Compression) (data []byte, sources [][]byte) {
	const docs = 1500
	fs := vfs.NewMem()
	w, err := Create(fs, "segment", docs)
	must(t, err)
	packer := Packer{Compression: compression, Emit: w.AddStored}
	for doc := range docs {
		var source []byte
		for range rng.IntN(1 << rng.IntN(10)) {
			source = fmt.Append(source, rng.IntN(1<<rng.IntN(30)), strings.Repeat(" word", rng.IntN(5)))
		}
		sources = append(sources, source)
		packer.Add(&Record{Stored: Stored{ID: fmt.Append(nil, doc), Source: source}})
	}
	packer.Flush()
	must(t, w.Finish())
	data, err = vfs.ReadFile(fs, "segment")
	must(t, err)
	return data, sources
}

func TestStoredDocumentsAreReadInAnyOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var reader StoredReader
	for _, compression := range []Compression{Fast, Best, Fast} {
		data, sources := segmentOfSources(t, rng, compression)
		s, err := openBytes(t, data)
		must(t, err)
		doc := 0
		for range 20_000 {
			steps := []int{1, 1, 1, 0, rng.IntN(10), len(sources) - rng.IntN(10), rng.IntN(len(sources))}
			doc = (doc + steps[rng.IntN(len(steps))]) % len(sources)
			got, err := reader.Read(s, uint32(doc))
			must(t, err)
			if string(got.ID) != fmt.Sprint(doc) || !bytes.Equal(got.Source, sources[doc]) {
				t.Fatalf("document %d is read as %s: %.80s", doc, got.ID, got.Source)
			}
		}
	}
}

func TestDamageBehindAStoredDocumentIsNoticed(t *testing.T) {
	data, _ := segmentOfSources(t, rand.New(rand.NewPCG(3, 3)), Fast)
	s, err := openBytes(t, data)
	must(t, err)
	block, _ := s.StoredBlock(0)
	data[bytes.Index(data, block.Data)+len(block.Data)-1]++
	s, err = openBytes(t, data)
	must(t, err)
	_, err = new(StoredReader).Read(s, 0)
	if _, ok := errors.AsType[*vfs.CorruptError](err); !ok {
		t.Fatalf("got %v", err)
	}
}
