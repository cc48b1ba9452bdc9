package segment

import "github.com/taut-search/taut/engine/document"

// Usage is the bytes that one field takes on disk.
type Usage struct {
	Terms   int64 // its dictionary and postings
	Stored  int64 // its share of the stored documents
	Columns int64
	Norms   int64
	Vectors int64
}

// Add adds another Usage to u.
func (u *Usage) Add(other Usage) {
	u.Terms += other.Terms
	u.Stored += other.Stored
	u.Columns += other.Columns
	u.Norms += other.Norms
	u.Vectors += other.Vectors
}

// Total returns the sum of all parts.
func (u *Usage) Total() int64 { return u.Terms + u.Stored + u.Columns + u.Norms + u.Vectors }

// The names under which EachUsage reports what is not a field of the segment.
const (
	SourceField  = "_source"
	RoutingField = "_routing"
)

// EachUsage accounts for every section of the file. It may visit a field more than once.
func (s *Segment) EachUsage(visit func(field string, u Usage)) error {
	for _, f := range s.fields {
		visit(f.name, f.usage())
	}
	weights, err := s.storedWeights()
	if err != nil {
		return err
	}
	h := &s.header
	stored := int64(h.Stored.Length + h.StoredIndex.Length)
	rest, sum := stored, 0
	for _, weight := range weights {
		sum += weight
	}
	for field, weight := range weights {
		if weight > 0 {
			share := int64(float64(stored) * float64(weight) / float64(sum))
			visit(field, Usage{Stored: share})
			rest -= share
		}
	}
	rest += int64(h.Shared.Length + h.Codecs.Length)
	if weights[SourceField] > 0 {
		visit(SourceField, Usage{Stored: rest})
		rest = 0
	}
	visit(IDField, Usage{Stored: rest + int64(h.PlainIDs.Length)})
	return nil
}

func (f *Field) usage() Usage {
	e := &f.entry
	u := Usage{
		Terms: f.TermBytes(), Norms: int64(e.Norms.Length),
		Columns: f.OrdinalBytes() + int64(e.Numbers.Data.Length+e.Numbers.Blocks.Length),
	}
	for _, section := range e.Vectors.Sections {
		u.Vectors += int64(section.Length)
	}
	switch present := int64(e.Present.Length); {
	case u.Vectors > 0:
		u.Vectors += present
	case u.Columns > 0:
		u.Columns += present
	default:
		u.Terms += present
	}
	return u
}

// storedWeights returns how long each field is in some documents, spread evenly. They are compressed together,
// so their shares of the blocks can only be estimated.
func (s *Segment) storedWeights() (map[string]int, error) {
	const sampled, sampledBytes = 4096, 64 << 20
	weights := map[string]int{}
	var reader StoredReader
	step := max(s.DocCount()/sampled, int(s.header.Stored.Length/sampledBytes)) | 1
	for doc := 0; doc < s.DocCount(); doc += step {
		u, err := reader.Unpack(s, uint32(doc))
		if err != nil {
			return nil, err
		}
		weights[IDField] += len(u.ID)
		weights[RoutingField] += len(u.Routing)
		weights[SourceField] += len(u.Source)
		for _, cut := range u.vectors {
			weights[SourceField] += len(cut.vector)
		}
		document.EachStored(u.Fields, func(field, value []byte) { weights[string(field)] += len(value) })
	}
	return weights, nil
}
