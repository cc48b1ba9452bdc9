package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// MappingService changes the mappings of indices.
type MappingService struct {
	committer *Committer
}

// AppendFieldMappings appends an object with the definitions of some fields in each index.
func AppendFieldMappings(dst []byte, indices []*state.Index, patterns []string, withDefaults bool) []byte {
	dst = append(dst, '{')
	for _, index := range indices {
		dst = append(compat.AppendKey(dst, index.Name), `{"mappings":`...)
		dst = append(index.Mapping.Compiled().AppendFieldMappings(dst, patterns, withDefaults), '}')
	}
	return append(dst, '}')
}

// PutMapping merges an update into the mappings of the selected indices.
func (s *MappingService) PutMapping(ctx context.Context, selector *coordinate.Selector, update []byte, t Timeouts) (Acknowledged, error) {
	return s.committer.changeIndices(ctx, selector, coordinate.Alter, t,
		func(indices []*state.Index, ids []state.IndexID) (state.Command, error) {
			for _, index := range indices {
				merged, err := index.Mapping.Compiled().Merge(update)
				if err != nil {
					// The master reports this, after merging into the latest mapping.
					continue
				}
				if err := merged.CheckStorage(index.Mapping.Compiled()); err != nil {
					return nil, err
				}
			}
			return &state.PutMapping{Indices: ids, Mapping: update}, nil
		})
}
