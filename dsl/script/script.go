// Package script reads the scripts of requests, and says what each may use where
// it runs. Package painless is the language; package perdoc runs scripts on the
// documents of a shard.
package script

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/memory"
)

// The languages.
const (
	Painless   = painless.Language
	Expression = painless.ExpressionLanguage
	Mustache   = "mustache"
)

// ExpressionContexts names the contexts that take the expression language.
var ExpressionContexts = strings.Fields("aggregation_selector aggs bucket_aggregation field filter number_sort score terms_set")

// anyExpression has every variable, for checking an expression whose context is not known yet.
var anyExpression = NewDocumentContext("expression", "def", "def _value")

// MaxSize is the longest source, in bytes.
const MaxSize = 65535

// Script is a source or the id of a stored one, with parameters. It is plain data.
type Script struct {
	ID      string            `json:",omitempty"`
	Lang    string            `json:",omitempty"`
	Source  string            `json:",omitempty"`
	Options map[string]string `json:",omitempty"`
	Params  []byte            `json:",omitempty"` // a JSON object
}

// Store finds stored scripts. It returns nil for an unknown id.
type Store func(id string) *Script

// Read reads a script, or a string that is its source.
func Read(r *parse.Reader, into **Script) error {
	s := new(Script)
	*into = s
	if r.Kind() == parse.String {
		return r.String(&s.Source)
	}
	hasSource, err := s.ReadOptions(r, nil)
	switch {
	case err != nil:
		return err
	case !hasSource && s.ID == "":
		return compat.IllegalArgument("must specify either [source] for an inline script or [id] for a stored script")
	case hasSource && s.ID != "":
		return compat.IllegalArgument("must only use one of [source, id] when specifying a script")
	}
	return nil
}

// ReadOptions reads an object that holds the options of a script, and those in more. It reports
// whether there was a source, which may be empty.
func (s *Script) ReadOptions(r *parse.Reader, more parse.Options) (hasSource bool, err error) {
	readSource := func() error {
		hasSource = true
		if r.Kind() != parse.Object {
			return r.String(&s.Source)
		}
		var template []byte
		err := r.Raw(&template)
		s.Source, s.Options = string(Compact(template)), map[string]string{"content_type": "application/json;charset=utf-8"}
		return err
	}
	err = r.Options("script", parse.Options{
		parse.Func("source", readSource),
		parse.Func("inline", readSource),
		parse.Var("id", r.String, &s.ID),
		parse.Var("lang", r.String, &s.Lang),
		parse.Var("options", r.StringMap, &s.Options),
		parse.Func("params", func() error { return s.ReadParams(r) }),
	}, more)
	return hasSource, err
}

// ReadParams reads the script's parameters.
func (s *Script) ReadParams(r *parse.Reader) error {
	if r.Null() { // the script of a runtime field has always accepted this, and mappings are read strictly
		return nil
	}
	if kind := r.Kind(); kind != parse.Object {
		return r.Errorf("[script] params doesn't support values of type: %s", kind)
	}
	err := r.Raw(&s.Params)
	s.Params = bytes.Clone(s.Params)
	return err
}

// Compact returns JSON that is known to be valid without its spaces.
func Compact(valid []byte) []byte {
	var out bytes.Buffer
	_ = json.Compact(&out, valid)
	return out.Bytes()
}

// Parse is Read for JSON that holds nothing else.
func Parse(data []byte) (s *Script, err error) {
	err = parse.Read(data, func(r *parse.Reader) error { return Read(r, &s) })
	return s, err
}

// Resolve returns the script with a stored source in place of its id.
func (s *Script) Resolve(store Store) (*Script, error) {
	if s.ID == "" {
		return s, nil
	}
	var stored *Script
	if store != nil {
		stored = store(s.ID)
	}
	if stored == nil {
		return nil, compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "unable to find script [%s] in cluster state", s.ID)
	}
	return &Script{Lang: stored.Lang, Source: stored.Source, Options: stored.Options, Params: s.Params}, nil
}

// Compiled is a script for one context. It is safe for concurrent use.
type Compiled struct {
	*painless.Program
	// Memory, if not nil, pays for large runs. It must be set before the script is shared.
	Memory *memory.Pool
	params []byte
}

// Compile compiles a script in Painless or the expression language, or takes it from the cache.
func (s *Script) Compile(context *painless.Context, store Store) (*Compiled, error) {
	s, err := s.Resolve(store)
	if err != nil {
		return nil, err
	}
	lang := cmp.Or(s.Lang, Painless)
	switch {
	case lang == Expression && context != anyExpression && !slices.Contains(ExpressionContexts, context.Name):
		return nil, compat.IllegalArgument("expression engine does not know how to handle script context [%s]", context.Name)
	case lang != Painless && lang != Expression:
		return nil, compat.IllegalArgument("script_lang not supported [%s]", lang)
	case len(s.Source) > MaxSize:
		return nil, compat.IllegalArgument("exceeded max allowed inline script size in bytes [%d] with size [%d]", MaxSize, len(s.Source))
	case strings.TrimSpace(s.Source) == "":
		return nil, compat.IllegalArgument("Cannot generate an empty script.")
	}
	program, err := programs.compile(cacheKey{context: context, language: lang, source: s.Source})
	return &Compiled{Program: program, params: s.Params}, err
}

// Params returns a copy of the parameters, as a script may change them.
func (c *Compiled) Params() *painless.Map {
	if v, err := painless.ParseJSON(c.params); err == nil && c.params != nil {
		return v.Map()
	}
	return painless.NewMap()
}

// NewMachine returns a machine whose first variable holds the parameters.
func (c *Compiled) NewMachine(host any) *painless.Machine {
	m := c.Program.NewMachine(host)
	m.UsePool(c.Memory)
	if c.Uses("params") {
		m.Set(0, painless.Ref(c.Params()))
	}
	return m
}

// Run runs the script once, with values for the variables after params.
func (c *Compiled) Run(variables ...painless.Value) (painless.Value, error) {
	m := c.NewMachine(nil)
	for i, v := range variables {
		m.Set(i+1, v)
	}
	return m.Run()
}
