package buffer

import (
	"context"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vector"
)

// vectorStore holds the buffer's dense vectors, and what else only a segment with vectors needs.
type vectorStore struct {
	fields map[string]*vectorField
	bytes  int
	ids    []byte
	idEnds []uint32 // by document; see segment.Writer.PlainIDs
	cuts   []segment.VectorCut
	cutter segment.Cutter
}

type vectorField struct {
	*document.Vectors
	docs  []uint32
	pages [][]byte
}

// vectorsPerPage keeps a field from being copied as it grows.
const vectorsPerPage = 32

// size includes what a refresh will need to build the lists, as the buffer is counted until that has ended.
// The build holds a byte for each dimension, which is a quarter of a float's.
func (v *vectorStore) size() int {
	return v.bytes + min(v.bytes/4, vector.BuildBytes) + cap(v.ids) + 4*cap(v.idEnds)
}

// add takes a document's vectors. Its nested documents must come before it.
func (v *vectorStore) add(number uint32, doc *document.Doc) {
	vectors := doc.Vectors()
	for i := range vectors {
		described := vectors[i].Field
		value, spelling := doc.Vector(&vectors[i])
		f := v.field(described)
		if len(f.docs)%vectorsPerPage == 0 {
			f.pages = append(f.pages, make([]byte, 0, vectorsPerPage*len(value)))
			v.bytes += vectorsPerPage * (len(value) + 4)
		}
		f.docs = append(f.docs, number)
		f.pages[len(f.pages)-1] = append(f.pages[len(f.pages)-1], value...)
		if len(spelling) > 0 { // Back holds the document's number until cutFrom knows its root's
			v.cuts = append(v.cuts, segment.VectorCut{
				Start: vectors[i].Start, End: vectors[i].End, Back: int(number), Field: described.Name, Value: value, Spelling: spelling,
			})
		}
	}
}

func (v *vectorStore) field(described *document.Field) *vectorField {
	f := v.fields[described.Name]
	if f == nil {
		if v.fields == nil {
			v.fields = map[string]*vectorField{}
		}
		f = new(vectorField)
		v.fields[described.Name] = f
	}
	f.Vectors = described.Vectors
	return f
}

// endRoot lists a root document's id, and cuts its vectors and its nested documents' out of its source.
func (v *vectorStore) endRoot(number uint32, doc *document.Doc, stored *segment.Record) {
	if len(stored.Routing)+len(stored.Fields) == 0 {
		v.padIDs(int(number))
		v.ids = append(v.ids, stored.ID...)
		v.idEnds = append(v.idEnds, uint32(len(v.ids)))
	}
	if len(v.cuts) > 0 && !doc.DropSource && doc.Source == nil {
		for i := range v.cuts {
			v.cuts[i].Back = int(number) - v.cuts[i].Back
		}
		*stored = v.cutter.CutVectors(&stored.Stored, v.cuts)
	}
	clear(v.cuts)
	v.cuts = v.cuts[:0]
}

func (v *vectorStore) padIDs(docs int) {
	for len(v.idEnds) < docs {
		v.idEnds = append(v.idEnds, uint32(len(v.ids)))
	}
}

func (v *vectorStore) writeIDs(w *segment.Writer, docs int) {
	if len(v.fields) == 0 {
		return
	}
	v.padIDs(docs)
	w.PlainIDs(func(yield func([]byte) bool) {
		var start uint32
		for _, end := range v.idEnds {
			if !yield(v.ids[start:end]) {
				return
			}
			start = end
		}
	})
}

func (f *vectorField) write(out *segment.FieldWriter) {
	size := f.Size()
	at := func(i int) []byte { return f.pages[i/vectorsPerPage][i%vectorsPerPage*size:][:size] }
	_ = out.Vectors(context.Background(), vector.Source{Space: f.Space, Docs: f.docs, At: at, Lists: f.Lists}) // it cannot be cancelled
}
