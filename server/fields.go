package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/fields"
)

var (
	fieldCapsParams   = slices.Concat(selectorParams, texts("fields filters types"), flags("include_unmapped include_empty_fields"))
	termVectorsParams = slices.Concat(versionParams, texts("fields preference routing"),
		flags("field_statistics offsets payloads positions realtime term_statistics"))
	multiTermVectorsParams = slices.Concat(termVectorsParams, texts("ids"))
)

func (s *Server) fieldCaps(x *exchange) error {
	request := &fields.CapsRequest{
		Patterns: x.params.list("fields"), Types: x.params.list("types"), Filters: x.params.list("filters"),
		Unmapped: x.params.flag("include_unmapped", false), OnlyFilled: !x.params.flag("include_empty_fields", true),
	}
	if err := request.Parse(x.body); err != nil {
		return err
	}
	return x.encode(s.Fields.Caps(x.ctx, x.params.selector(), request))
}

func (s *Server) termsEnum(x *exchange) error {
	request, err := fields.ParseTermsRequest(x.body)
	if err != nil {
		return err
	}
	return x.encode(s.Fields.Terms(x.ctx, x.params.selector(), request))
}

// vectors returns a request with all that the URL says about it.
func (ps params) termVectorsRequest() fields.TermVectorsRequest {
	request := fields.TermVectorsRequest{
		Index: ps["index"], ID: ps["id"], Routing: ps["routing"], Fields: ps.list("fields"), Realtime: ps.flag("realtime", true),
		Positions: ps.flag("positions", true), Offsets: ps.flag("offsets", true), Payloads: ps.flag("payloads", true),
		FieldStatistics: ps.flag("field_statistics", true), TermStatistics: ps.flag("term_statistics", false),
	}
	if version, given := ps.integer("version"); given {
		request.Version = &version
	}
	return request
}

func (s *Server) termVectors(x *exchange) error {
	request := x.params.termVectorsRequest()
	if err := request.Parse(x.body); err != nil {
		return err
	}
	preference, err := coordinate.ParsePreference(x.params["preference"])
	if err != nil {
		return err
	}
	all, err := s.Fields.TermVectors(x.ctx, []fields.TermVectorsRequest{request}, preference)
	if err != nil {
		return err
	}
	return x.encode(all[0], coordinate.GoError(all[0].Err))
}

func (s *Server) multiTermVectors(x *exchange) error {
	if err := x.holdWithBody(bytesPerItem * bulk.EstimateEntries(x.body)); err != nil {
		return err
	}
	requests, err := fields.ParseMultiTermVectors(x.body, x.params.termVectorsRequest(), x.params.list("ids"))
	if err != nil {
		return err
	}
	preference, err := coordinate.ParsePreference(x.params["preference"])
	if err != nil {
		return err
	}
	x.out, err = s.Fields.AppendMulti(x.ctx, x.out, s.openOutput(x), requests, preference)
	return err
}
