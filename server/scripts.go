package server

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/catalog"
	"github.com/taut-search/taut/dsl/script/perdoc"
)

var putScriptParams = slices.Concat(changeParams, texts("context"))

func (s *Server) putScript(x *exchange) error {
	id := x.params["id"]
	if strings.Contains(id, "#") {
		return compat.ValidationFailed("id cannot contain '#' for stored script")
	}
	body, err := script.ParseStored(x.body, x.params["context"], catalog.Contexts)
	if err != nil {
		return err
	}
	if stored, _ := script.Parse(body); stored.Lang == script.Mustache {
		if _, err := mustache.Compile(stored, nil); err != nil {
			return err
		}
	}
	return x.encode(s.Admin.Definitions.Define(x.ctx, state.Define{Definition: state.Definition{Kind: state.Scripts, Name: id, Body: body}},
		x.params.timeouts()))
}

func (s *Server) getScript(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	x.out = compat.AppendString(append(x.out, `{"_id":`...), x.params["id"])
	if stored := current.Definition(state.Scripts, x.params["id"]); stored != nil {
		x.out = fmt.Appendf(x.out, `,"found":true,"script":%s}`, stored.Body)
	} else {
		x.status, x.out = http.StatusNotFound, append(x.out, `,"found":false}`...)
	}
	return nil
}

func (s *Server) deleteScript(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	id := x.params["id"]
	if current.Definition(state.Scripts, id) == nil {
		return compat.Errorf(http.StatusNotFound, "resource_not_found_exception",
			"stored script [%s] does not exist and cannot be deleted", id)
	}
	return x.encode(s.Admin.Definitions.Undefine(x.ctx, state.Scripts, []string{id}, x.params.timeouts()))
}

func (s *Server) executeScript(x *exchange) error {
	request, err := perdoc.ParseExecuteRequest(x.body)
	if err != nil {
		return err
	}
	result, err := s.runExecuteRequest(x, request)
	x.out = fmt.Appendf(x.out, `{"result":%s}`, result)
	return err
}

func (s *Server) runExecuteRequest(x *exchange, request *perdoc.ExecuteRequest) ([]byte, error) {
	if request.Context == script.Test.Name {
		return request.RunAlone()
	}
	_, indices, err := s.indices(x, params{"index": request.Index}.selector())
	if err != nil {
		return nil, err
	}
	if len(indices) != 1 {
		return nil, compat.IllegalArgument("[%s] does not resolve to a single index", request.Index)
	}
	return hits.ExecuteScript(x.ctx, request, indices[0].Mapping.Compiled(), indices[0].Settings)
}

func (s *Server) scriptLanguages(x *exchange) error {
	type language struct {
		Language string   `json:"language"`
		Contexts []string `json:"contexts"`
	}
	return x.encode(struct {
		Types     []string   `json:"types_allowed"`
		Languages []language `json:"language_contexts"`
	}{
		[]string{"inline", "stored"},
		[]language{
			{script.Expression, script.ExpressionContexts}, {script.Mustache, []string{"template"}},
			{script.Painless, slices.Sorted(maps.Keys(catalog.Contexts))},
		},
	}, nil)
}

func (s *Server) scriptContexts(x *exchange) error {
	return x.encode(map[string][]script.ContextInfo{"contexts": catalog.Contexts.Describe()}, nil)
}
