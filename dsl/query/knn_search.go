package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// KNNSearch is a search for the nearest documents of all shards.
type KNNSearch struct {
	Name  string
	Boost float32
}

// ParseKNNSearch reads the options of a knn query, and those in more.
func ParseKNNSearch(*parse.Reader, parse.Options) (*KNNSearch, error) {
	return nil, compat.Unsupported("[knn] in a search request")
}

// Nearest returns the query for the k nearest documents of one shard.
func (s *KNNSearch) Nearest(defaultK int, _ []Query) (q Query, k int, err error) {
	return MatchNone, defaultK, nil
}
