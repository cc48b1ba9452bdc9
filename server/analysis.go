package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/dsl/analyzer"
)

var fieldMappingParams = slices.Concat(getMappingParams, flags("include_defaults"))

func (s *Server) getFieldMapping(x *exchange) error {
	_, indices, err := s.described(x, forOpen)
	x.out = admin.AppendFieldMappings(x.out, indices, x.params.list("fields"), x.params.flag("include_defaults", false))
	return err
}

func (s *Server) analyze(x *exchange) error {
	request, err := analyzer.ParseRequest(x.body)
	if err != nil {
		return err
	}
	request.Memory = s.Memory.Requests.Open("analysed text")
	defer request.Memory.ReleaseAll()
	return x.encode(s.Admin.Analysis.Analyze(x.ctx, x.params["index"], request))
}

var reloadParams = slices.Concat(selectorParams, texts("resource"))

func (s *Server) reloadAnalyzers(x *exchange) error {
	return x.encode(s.Admin.Analysis.ReloadAnalyzers(x.ctx, x.params.selector(), x.params["resource"], x.params.timeouts()))
}
