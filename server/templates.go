package server

import (
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/template"
)

var (
	putTemplateParams = slices.Concat(changeParams, flags("create"), texts("cause"))
	putLegacyParams   = slices.Concat(putTemplateParams, integers("order", math.MinInt32))
	getTemplateParams = slices.Concat(stateParams, flags("flat_settings"), missingFlags("include_defaults"),
		missingParams("settings_filter"))
	simulateTemplateParams = slices.Concat(putTemplateParams, missingFlags("include_defaults"))
)

func putTemplate(kind template.Kind) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		t, err := template.Parse(kind, x.params["name"], x.body)
		if err != nil {
			return err
		}
		if order, given := x.params.integer("order"); given && t.Priority == nil {
			t.Priority = &order
		}
		return x.encode(s.Admin.Templates.PutTemplate(x.ctx, t, x.params.flag("create", false), x.params.timeouts()))
	}
}

func deleteTemplates(kind template.Kind) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		return x.encode(s.Admin.Templates.DeleteTemplates(x.ctx, kind, strings.Split(x.params["name"], ","), x.params.timeouts()))
	}
}

func getTemplates(kind template.Kind) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		current, err := s.state(x)
		if err != nil {
			return err
		}
		name, key := x.params["name"], strings.ReplaceAll(string(kind), " ", "_")
		byName, listed := map[string]json.RawMessage{}, []map[string]json.RawMessage{}
		for _, t := range admin.TemplatesNamed(current, kind, x.params.list("name")) {
			if byName[t.Name], err = t.JSON(x.params.flag("flat_settings", false)); err != nil {
				return err
			}
			listed = append(listed, map[string]json.RawMessage{"name": compat.AppendString(nil, t.Name), key: byName[t.Name]})
		}
		if len(listed) == 0 && name != "" {
			x.status = http.StatusNotFound
			if kind != template.Legacy && !compat.IsPattern(name) {
				return compat.Errorf(x.status, "resource_not_found_exception", "%s matching [%s] not found", kind, name)
			}
		}
		if kind == template.Legacy {
			return x.encode(byName, nil)
		}
		return x.encode(map[string][]map[string]json.RawMessage{key + "s": listed}, nil)
	}
}

func (s *Server) simulateTemplate(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	request := admin.SimulateRequest{Index: x.params["index"], Template: x.params["name"], Create: x.params.flag("create", false)}
	if !parse.IsBlank(x.body) {
		request.Body = x.body
	}
	return x.encode(s.Admin.Templates.Simulate(current, request))
}
