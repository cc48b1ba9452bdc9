package segment

import "bytes"

// Version 1 has the same sections, in a directory of fixed entries:
//
//	directory = docs:u32 fields:u32 stored:extent storedIndex:extent (nameLength:u32 name field){fields}
//	field     = postings:u8 sparseNorms:u8 docs:u32 docsWithAny:u32 terms:u32 tokens:u64
//	            present:extent norms:extent termData:extent termBlocks:extent termIndex:extent termHash:extent
//	            numbers:column ordinals:column
//	column    = min:i64 max:i64 values:u64 multiValued:u8 data:extent blocks:extent
func (s *Segment) readVersion1(directory *bytes.Buffer) error {
	var fields uint32
	if err := readValues(directory, &s.header.Docs, &fields, &s.header.Stored, &s.header.StoredIndex); err != nil {
		return err
	}
	s.sections = []extent{s.header.Stored, s.header.StoredIndex}
	for range fields {
		var nameLength uint32
		if err := readValues(directory, &nameLength); err != nil {
			return err
		}
		f := &Field{segment: s, name: string(directory.Next(int(nameLength)))}
		e := &f.entry
		err := readValues(directory, (*uint8)(&e.Postings), &e.SparseNorms, &e.Docs, &e.DocsWithAny, &e.Terms, &e.Tokens,
			&e.Present, &e.Norms, &e.TermData, &e.TermBlocks, &e.TermIndex, &e.TermHash,
			&e.Numbers.Min, &e.Numbers.Max, &e.Numbers.Values, &e.Numbers.MultiValued, &e.Numbers.Data, &e.Numbers.Blocks,
			&e.Ordinals.Min, &e.Ordinals.Max, &e.Ordinals.Values, &e.Ordinals.MultiValued, &e.Ordinals.Data, &e.Ordinals.Blocks)
		if err != nil {
			return err
		}
		s.fields, s.sections = append(s.fields, f), append(s.sections, e.Present)
		for _, slot := range e.slots() {
			s.sections = append(s.sections, *slot.extent)
		}
	}
	return nil
}
