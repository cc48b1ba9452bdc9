package document

import "github.com/taut-search/taut/engine/vector"

// Vectors describes a field of dense vectors. Its Space must not change once it has values.
type Vectors struct {
	vector.Space
	Lists bool // keep what an approximate search needs
}

// Vector is a document's one vector in a field.
type Vector struct {
	Field *Field
	// Start and End say where the operation's source has it. They are equal if it cannot be cut from there.
	Start, End int

	value, spelling, end uint32 // in the document's text
}

// AddVector gives a field, which must have Vectors, its vector. If the spelling is not empty, the text of the
// vector is source[start:end] of the operation, and the segment will not store that.
func (d *Doc) AddVector(f *Field, values []float32, spelling []byte, start, end int) {
	d.Begin(f)
	v := Vector{Field: f, value: uint32(len(d.text))}
	d.text = f.Vectors.Append(d.text, values)
	v.spelling = uint32(len(d.text))
	if len(spelling) > 0 {
		v.Start, v.End, d.text = start, end, append(d.text, spelling...)
	}
	v.end = uint32(len(d.text))
	d.vectors = append(d.vectors, v)
}

// Vectors returns the document's vectors.
func (d *Doc) Vectors() []Vector { return d.vectors }

// Vector returns the bytes of one of the document's Vectors, and its spelling.
func (d *Doc) Vector(v *Vector) (value, spelling []byte) {
	return d.text[v.value:v.spelling], d.text[v.spelling:v.end]
}
