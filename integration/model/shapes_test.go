package model

import (
	"fmt"
	"net/url"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// square is a polygon of its own for each value.
func square(value int) any {
	return fmt.Sprintf("POLYGON ((%d 0, %d 0, %[2]d 2, %[1]d 2, %[1]d 0))", 3*value, 3*value+2)
}

var shapeType = &fieldType{mapping: object{"type": "geo_shape"}, spell: square}

// shapeQuery finds the square or the point of one value, by a box around its middle.
func shapeQuery(name string, value int) object {
	box := fmt.Sprintf("BBOX (%d.5, %d.5, 5, 0.5)", 3*value, 3*value+1)
	return object{"geo_shape": object{name: object{"shape": box}, "ignore_unmapped": true}} // a template may not have mapped it yet
}

var pointType = &fieldType{
	mapping: object{"type": "geo_point"}, spell: func(value int) any { return fmt.Sprintf("POINT (%d 1)", 3*value+1) },
}

// tileQuery finds the square or the point of one value, by a tile of a third of a degree around its middle.
func tileQuery(h *history, name string, t *fieldType) (object, func(int) bool) {
	if t != shapeType && t != pointType {
		return nil, nil
	}
	wanted := h.random.IntN(valueCount)
	cell := object{"geotile": tileOf(wanted), "ignore_unmapped": true}
	return object{"geo_grid": object{name: cell}}, func(value int) bool { return value == wanted }
}

func tileOf(value int) string {
	const zoom, row = 10, 509 // which holds the latitude 1
	return fmt.Sprintf("%d/%d/%d", zoom, (3*value+1+180)<<zoom/360, row)
}

// protoFields returns the values of one field of a message, if they are strings or messages.
func protoFields(message []byte, wanted protowire.Number) (values [][]byte) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if number == wanted && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			values = append(values, value)
		}
		message = message[size:]
	}
	return values
}

// checkVectorTiles compares the ids in the tile of one value, for each field of points or shapes.
func (h *history) checkVectorTiles(ix *index) {
	const layers, layerName, layerValues, text = 3, 1, 4, 1
	for _, name := range ix.schema.searchable() {
		if t := ix.schema.types[name]; t != shapeType && t != pointType || !ix.schema.mapped[name] {
			continue
		}
		h.refresh(ix)
		value := h.random.IntN(valueCount)
		want := ix.matching(query{matches: func(_ string, values map[string][]int) bool { return slices.Contains(values[name], value) }})
		reply := h.must("GET", "/"+ix.name+"/_mvt/"+url.PathEscape(name)+"/"+tileOf(value)+"?grid_precision=0", nil)
		var got []string
		for _, layer := range protoFields([]byte(reply.Body), layers) {
			for _, property := range protoFields(layer, layerValues) {
				if texts := protoFields(property, text); string(protoFields(layer, layerName)[0]) == "hits" && string(texts[0]) != ix.name {
					got = append(got, string(texts[0]))
				}
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			h.Fatalf("the tile of %d in [%s] has %q, and must have %q of %+v", value, name, got, want, ix.docs)
		}
	}
}
