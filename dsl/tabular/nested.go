package tabular

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/table"
)

// NestedObjects is the Binder of a cell that has a term for each object of a nested field. A language
// adds fields to it until the Plan is complete.
//
//	term  = ordinal:u32 value*
//	value = field:uvarint number:varint length:uvarint byte{length}
//
// The ordinal is big-endian, so the terms of one document sort in the order of its objects.
type NestedObjects struct {
	Path   string
	fields []Mapped
}

const ordinalBytes = 4

// Reader returns the function that reads a field from the term of an object, as a type of the field's Kind.
func (n *NestedObjects) Reader(field Mapped, t table.Type) *table.Function {
	if !slices.Contains(n.fields, field) {
		n.fields = append(n.fields, field)
	}
	wanted := uint64(slices.Index(n.fields, field))
	return &table.Function{Name: "nested " + field.Name, Type: t, Row: func(r *table.Row) (err error) {
		r.Buffer = append(r.Buffer[:0], r.Text(0)[ordinalBytes:]...)
		for rest := r.Buffer; len(rest) > 0 && err == nil; {
			position, a := binary.Uvarint(rest)
			number, b := binary.Varint(rest[a:])
			length, c := binary.Uvarint(rest[a+b:])
			rest = rest[a+b+c:]
			if position == wanted {
				err = r.Add(t.Kind, table.Value{Number: number, Term: string(rest[:length])})
			}
			rest = rest[length:]
		}
		return err
	}}
}

func (n *NestedObjects) Bind(s *Shard, c *table.Column) (table.Binding, error) {
	fields := make([]*mapping.Field, len(n.fields))
	for i, wanted := range n.fields {
		f := s.Mapping.Field(wanted.Name)
		if f == nil || TypeOf(s.Mapping, f) != wanted.Type {
			continue
		}
		if _, err := f.Fetcher(""); err != nil {
			return table.Binding{}, err
		}
		fields[i] = f
	}
	return s.BindCut(c, &Cut{Paths: []string{n.Path}, Open: func() func(*parse.Reader, *table.Builder) error {
		e := &objectEncoder{path: n.Path, at: map[string][]func(raw []byte){}}
		for i, f := range fields {
			if f != nil {
				path := s.Mapping.SourcePaths(f)[0]
				e.at[path] = append(e.at[path], e.encoderOf(i, f))
			}
		}
		return e.addObjects
	}}), nil
}

// objectEncoder makes the terms of NestedObjects, for one goroutine.
type objectEncoder struct {
	path string
	at   map[string][]func(raw []byte) // what encodes the JSON at each path
	term []byte
}

func (e *objectEncoder) encoderOf(position int, f *mapping.Field) func(raw []byte) {
	fetch, _ := f.Fetcher("") // Bind has tried it.
	return func(raw []byte) {
		eachFetched(f, fetch, raw, func(v table.Value) {
			e.term = binary.AppendVarint(binary.AppendUvarint(e.term, uint64(position)), v.Number)
			e.term = append(binary.AppendUvarint(e.term, uint64(len(v.Term))), v.Term...)
		})
	}
}

func (e *objectEncoder) addObjects(r *parse.Reader, out *table.Builder) error {
	ordinal := uint32(0)
	return r.OneOrMany(func() error {
		if r.Kind() != parse.Object {
			return r.Skip()
		}
		e.term = binary.BigEndian.AppendUint32(e.term[:0], ordinal)
		ordinal++
		err := e.descend(r, e.path)
		out.AddBytes(e.term)
		return err
	})
}

func (e *objectEncoder) descend(r *parse.Reader, path string) error {
	if encoders := e.at[path]; encoders != nil {
		var raw []byte
		err := r.Raw(&raw)
		for _, encode := range encoders {
			encode(raw)
		}
		return err
	}
	switch r.Kind() {
	case parse.Array:
		return r.Array(func() error { return e.descend(r, path) })
	case parse.Object:
		return r.Object(func(key string) error { return e.descend(r, strings.Join([]string{path, key}, ".")) })
	}
	return r.Skip()
}
