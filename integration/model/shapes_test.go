package model

import "fmt"

// square is a polygon of its own for each value.
func square(value int) any {
	return fmt.Sprintf("POLYGON ((%d 0, %d 0, %[2]d 2, %[1]d 2, %[1]d 0))", 3*value, 3*value+2)
}

var shapeType = &fieldType{mapping: object{"type": "geo_shape"}, spell: square}

// shapeQuery finds the square of one value, by a line that ends inside it.
func shapeQuery(name string, value int) object {
	line := fmt.Sprintf("LINESTRING (%d 1, %[1]d 5)", 3*value+1)
	return object{"geo_shape": object{name: object{"shape": line}, "ignore_unmapped": true}} // a template may not have mapped it yet
}
