package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/admin"
)

var fieldMappingParams = slices.Concat(getMappingParams, flags("include_defaults"))

func (s *Server) getFieldMapping(x *exchange) error {
	_, indices, err := s.indices(x, x.params.selector())
	x.out = admin.AppendFieldMappings(x.out, indices, x.params.list("fields"), x.params.flag("include_defaults", false))
	return err
}
