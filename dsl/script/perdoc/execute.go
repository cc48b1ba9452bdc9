package perdoc

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/geo"
)

// ExecuteRequest is a request to try a script out.
type ExecuteRequest struct {
	Script   *script.Script
	Context  string
	Index    string
	Document []byte
	Query    []byte // whose score the script sees
}

// ParseExecuteRequest reads the body of _scripts/painless/_execute.
func ParseExecuteRequest(body []byte) (*ExecuteRequest, error) {
	e := &ExecuteRequest{Context: script.Test.Name}
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("painless_execute_request", parse.Options{
			parse.Func("script", func() error { return script.Read(r, &e.Script) }),
			parse.Var("context", r.String, &e.Context),
			parse.Func("context_setup", func() error { return e.readSetup(r) }),
		})
	})
	switch {
	case err != nil:
	case e.Script == nil || e.Script.ID != "":
		err = compat.ValidationFailed("only inline scripts are supported")
	case e.Context == script.Test.Name:
	case e.documentContext() == nil:
		err = compat.IllegalArgument("unsupported script context name [%s]", e.Context)
	case e.Index == "" || e.Document == nil:
		err = compat.ValidationFailed("index and document are required for the current context")
	}
	return e, err
}

// documentContext returns the request's context if it can be tried on a document, and else nil.
func (e *ExecuteRequest) documentContext() *painless.Context {
	if kind, isField := strings.CutSuffix(e.Context, "_field"); isField {
		return script.RuntimeField[kind]
	}
	return script.Contexts{Filter.Name: Filter, Score.Name: Score}[e.Context]
}

func (e *ExecuteRequest) readSetup(r *parse.Reader) error {
	return r.Options("execute_script_context", parse.Options{
		parse.Var("index", r.String, &e.Index),
		parse.Var("document", r.Raw, &e.Document),
		parse.Var("query", r.Raw, &e.Query),
	})
}

// RunAlone runs a script of the test context. The result is the JSON of its text.
func (e *ExecuteRequest) RunAlone() (result []byte, err error) {
	compiled, err := e.Script.Compile(script.Test, nil)
	if err != nil {
		return nil, err
	}
	v, err := compiled.Run()
	if err != nil {
		return nil, err
	}
	err = painless.Guard(func(m *painless.Machine) { result = compat.AppendString(nil, m.ToString(v)) })
	return result, err
}

// RunOn runs the script on the last document of a session's reader, which has a score.
func (e *ExecuteRequest) RunOn(s *Session, score float32) ([]byte, error) {
	doc := uint32(s.Reader.DocCount() - 1)
	leaf := s.Reader.LeafWith(doc) // the only one
	compiled, err := s.Compile(e.Script, e.documentContext())
	if err != nil {
		return nil, err
	}
	runner, emitted, parts := compiled.Open(leaf), painless.NewList(nil), painless.NewMap()
	runner.SetScore(score)
	runner.emit = func(m *painless.Machine, args []painless.Value) {
		m.Allocate(64)
		emitted.Values = append(emitted.Values, e.shown(args))
		if e.Context == "composite_field" {
			addParts(parts, args)
		}
	}
	v, err := runner.Try(doc)
	switch {
	case err != nil:
		return nil, err
	case e.Context == "composite_field":
		v = painless.Ref(parts)
	case strings.HasSuffix(e.Context, "_field"):
		v = painless.Ref(emitted)
	}
	return painless.AppendJSON(nil, v)
}

// shown returns an emitted value as the fields of a hit would have it.
func (e *ExecuteRequest) shown(args []painless.Value) painless.Value {
	switch e.Context {
	case "date_field":
		return NumberValue(mapping.Date, args[0].Long())
	case "geo_point_field":
		show := must(mapping.PointPrinter(""))
		return must(painless.ParseJSON(show(nil, geo.Point{Lat: args[0].Double(), Lon: args[1].Double()}.Encode())))
	}
	return args[0]
}

func addParts(parts *painless.Map, args []painless.Value) {
	add := func(key string, v painless.Value) {
		key = "composite_field." + key
		if _, begun := parts.Get(key); !begun {
			parts.Put(key, painless.Ref(painless.NewList(nil)))
		}
		values, _ := parts.Get(key)
		values.List().Values = append(values.List().Values, v)
	}
	if len(args) == 2 {
		add(args[0].Text(), args[1])
		return
	}
	for key, v := range args[0].Map().All() {
		add(key, v)
	}
}
