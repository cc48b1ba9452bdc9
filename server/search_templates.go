package server

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/parse"
)

var searchTemplateParams = slices.Concat(scatterParams, durations("scroll"), flags("typed_keys rest_total_hits_as_int explain profile"))

func (s *Server) fillTemplate(x *exchange, template *mustache.Search) ([]byte, error) {
	current, err := coordinate.CurrentState(x.ctx, s.Cluster.Master)
	if err != nil {
		return nil, err
	}
	template.Profile = template.Profile || x.params.flag("profile", false)
	body, err := template.Body(current.Script)
	if err != nil {
		return nil, err
	}
	return body, x.parsed.Reserve(len(body) + parse.Footprint(body))
}

func (s *Server) templateBody(x *exchange) ([]byte, error) {
	template, err := mustache.ParseSearch(x.body, x.params["id"])
	if err != nil {
		return nil, err
	}
	return s.fillTemplate(x, template)
}

func (s *Server) renderTemplate(x *exchange) error {
	body, err := s.templateBody(x)
	x.out = fmt.Appendf(x.out, `{"template_output":%s}`, body)
	return err
}

func (s *Server) searchTemplate(x *exchange) error {
	body, unfilled := s.templateBody(x)
	request, err := x.params.searchRequest(body)
	if err = cmp.Or(unfilled, err); err == nil {
		request.Output = s.openOutput(x)
		x.out, err = s.Searches.Search(x.ctx, x.out, &request)
	}
	return err
}

func (s *Server) multiSearchTemplate(x *exchange) error {
	return s.searchMany(x, func(r *searcher.Request) error {
		template, err := mustache.ParseSearch(r.Input.Body, "")
		if err == nil {
			r.Input.Body, r.ParseErr = s.fillTemplate(x, template)
			r.FailsAlone = true
		}
		if compat.IsMemoryRefusal(r.ParseErr) {
			return r.ParseErr
		}
		return err
	})
}
