package merge

import (
	"fmt"
	"slices"
	"sort"

	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vector"
)

// writeVectors clusters the kept vectors anew. They stay in the sources' mapped files.
func (m *merger) writeVectors(out *segment.FieldWriter, parts []*part) error {
	if !slices.ContainsFunc(parts, func(p *part) bool { return p.field.VectorCount() > 0 }) {
		return nil
	}
	var (
		source vector.Source
		sets   []*vector.Set
		ends   []int    // of each set's vectors among the merged ones
		places []uint32 // of each merged vector in its set
	)
	for _, p := range parts {
		set, err := p.field.Vectors()
		if err != nil {
			return err
		}
		if set == nil || len(sets) > 0 && set.Space != source.Space {
			return fmt.Errorf("BUG: the vectors of field [%s] differ between segments", p.field.Name())
		}
		present, _ := p.field.Present() // writeField has read it
		var place uint32
		for doc := range present.All() {
			if merged, kept := p.renumber(doc); kept {
				source.Docs, places = append(source.Docs, merged), append(places, place)
			}
			place++
		}
		source.Space, source.Lists = set.Space, source.Lists || p.field.WantsLists()
		sets, ends = append(sets, set), append(ends, len(places))
	}
	source.At = func(i int) []byte { return sets[sort.SearchInts(ends, i+1)].At(int(places[i])) }
	return out.Vectors(m.ctx, source)
}

func (m *merger) writePlainIDs() {
	if !slices.ContainsFunc(m.sources, (*source).HasPlainIDs) {
		return
	}
	m.w.PlainIDs(func(yield func([]byte) bool) {
		for _, s := range m.sources {
			for doc := range uint32(s.DocCount()) {
				if _, kept := s.renumber(doc); kept && !yield(s.PlainID(doc)) {
					return
				}
			}
		}
	})
}
