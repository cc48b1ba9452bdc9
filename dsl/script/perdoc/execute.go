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

// Trial is a request to try a script out.
type Trial struct {
	Script   *script.Script
	Context  string
	Index    string
	Document []byte
	Query    []byte // whose score the script sees
}

// ParseTrial reads the body of _scripts/painless/_execute.
func ParseTrial(body []byte) (*Trial, error) {
	t := &Trial{Context: script.Test.Name}
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("painless_execute_request", parse.Options{
			parse.Func("script", func() error { return script.Read(r, &t.Script) }),
			parse.Var("context", r.String, &t.Context),
			parse.Func("context_setup", func() error { return t.readSetup(r) }),
		})
	})
	switch {
	case err != nil:
	case t.Script == nil || t.Script.ID != "":
		err = compat.ValidationFailed("only inline scripts are supported")
	case t.Context == script.Test.Name:
	case t.documentContext() == nil:
		err = compat.IllegalArgument("unsupported script context name [%s]", t.Context)
	case t.Index == "" || t.Document == nil:
		err = compat.ValidationFailed("index and document are required for the current context")
	}
	return t, err
}

// documentContext returns the trial's context if it can be tried on a document, and else nil.
func (t *Trial) documentContext() *painless.Context {
	if kind, isField := strings.CutSuffix(t.Context, "_field"); isField {
		return script.RuntimeField[kind]
	}
	return script.Contexts{Filter.Name: Filter, Score.Name: Score}[t.Context]
}

func (t *Trial) readSetup(r *parse.Reader) error {
	return r.Options("execute_script_context", parse.Options{
		parse.Var("index", r.String, &t.Index),
		parse.Var("document", r.Raw, &t.Document),
		parse.Var("query", r.Raw, &t.Query),
	})
}

// RunAlone runs a script of the test context. The result is the JSON of its text.
func (t *Trial) RunAlone() (result []byte, err error) {
	compiled, err := t.Script.Compile(script.Test, nil)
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
func (t *Trial) RunOn(s *Session, score float32) ([]byte, error) {
	doc := uint32(s.Reader.DocCount() - 1)
	leaf := s.Reader.LeafWith(doc) // the only one
	compiled, err := s.Compile(t.Script, t.documentContext())
	if err != nil {
		return nil, err
	}
	runner, emitted, parts := compiled.Open(leaf), painless.NewList(nil), painless.NewMap()
	runner.SetScore(score)
	runner.emit = func(m *painless.Machine, args []painless.Value) {
		m.Allocate(64)
		emitted.Values = append(emitted.Values, t.shown(args))
		if t.Context == "composite_field" {
			addParts(parts, args)
		}
	}
	v, err := runner.Try(doc)
	switch {
	case err != nil:
		return nil, err
	case t.Context == "composite_field":
		v = painless.Ref(parts)
	case strings.HasSuffix(t.Context, "_field"):
		v = painless.Ref(emitted)
	}
	return painless.AppendJSON(nil, v)
}

// shown returns an emitted value as the fields of a hit would have it.
func (t *Trial) shown(args []painless.Value) painless.Value {
	switch t.Context {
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
