package model

import "fmt"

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
	const zoom, row = 10, 509 // which holds the latitude 1
	wanted := h.random.IntN(valueCount)
	tile := fmt.Sprintf("%d/%d/%d", zoom, (3*wanted+1+180)<<zoom/360, row)
	cell := object{"geotile": tile, "ignore_unmapped": true}
	return object{"geo_grid": object{name: cell}}, func(value int) bool { return value == wanted }
}
