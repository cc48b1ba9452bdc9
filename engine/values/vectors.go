package values

import (
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vector"
)

// Vectors returns the dense vectors that a field has in a leaf. The Set is nil, and so empty, if it has none.
func Vectors(leaf *segment.Leaf, field string) (*vector.Set, error) {
	return leaf.Segment.Field(field).Vectors()
}
