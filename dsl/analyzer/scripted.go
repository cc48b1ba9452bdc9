package analyzer

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/analysis"
)

// TokenContext is the context of the scripts that test tokens in filters.
var TokenContext = script.NewContext("analysis", "boolean", "def token")

// scriptedToken is the value of the variable "token" in such a script.
type scriptedToken struct {
	analysis.Token
	of        *analysis.Tokens
	offsets   analysis.Offsets
	increment int
}

var tokenClass = painless.NewClass("org.elasticsearch.analysis.common.AnalysisPredicateScript$Token", func() painless.Methods {
	return painless.Methods{
		"String getTerm()":           painless.Func1(func(t *scriptedToken) string { return string(t.of.Term(t.Token)) }),
		"String getType()":           painless.Func1(func(t *scriptedToken) string { return t.Type.String() }),
		"boolean isKeyword()":        painless.Func1(func(t *scriptedToken) bool { return t.Keyword }),
		"int getPosition()":          painless.Func1(func(t *scriptedToken) int { return int(t.Position) }),
		"int getPositionIncrement()": painless.Func1(func(t *scriptedToken) int { return t.increment }),
		"int getPositionLength()":    painless.Func1(func(t *scriptedToken) int { return int(t.PositionLength) }),
		"int getStartOffset()":       painless.Func1(func(t *scriptedToken) int { return t.offsets.Of(t.Start) }),
		"int getEndOffset()":         painless.Func1(func(t *scriptedToken) int { return t.offsets.Of(t.End) }),
	}
})

func (*scriptedToken) Class() *painless.Class { return tokenClass }

// A token's script has a low limit of its own, and reserves nothing: a replica must analyse a text as its
// primary did, whatever the load. The limit grows with the token, whose document has been reserved.
const (
	tokenScriptMemory = 1 << 20
	tokenScriptCopies = 16
)

// predicate compiles the option script.
func (o *options) predicate() analysis.Predicate {
	source := &script.Script{
		Source: o.text("script.source", o.text("script", "")), Lang: o.text("script.lang", ""), ID: o.text("script.id", ""),
	}
	if source.ID != "" {
		o.fail("Cannot use stored scripts in tokenfilter [%s]", o.name)
	}
	for name := range o.registry.config.Settings {
		if strings.HasPrefix(name, o.prefix+"script.params.") {
			o.refuse(compat.Unsupported("[params] in the script of the token filter [%s]", o.name))
		}
	}
	compiled, err := source.Compile(TokenContext, nil)
	o.refuse(err)
	return func(t *analysis.Tokens) func(analysis.Token) (bool, error) {
		m, current, last := compiled.NewMachine(nil), &scriptedToken{of: t, offsets: t.Offsets()}, -1
		m.Set(1, painless.Ref(current))
		return func(token analysis.Token) (bool, error) {
			current.Token, current.increment, last = token, int(token.Position)-last, int(token.Position)
			m.LimitMemory(tokenScriptMemory + tokenScriptCopies*len(t.Term(token)))
			result, err := m.Run()
			return result.Bool(), err
		}
	}
}

func predicateFilter(o *options) filter { return plain(analysis.KeepIf(o.predicate())) }

func conditionFilter(o *options) filter {
	predicate, names := o.predicate(), o.list("filter")
	if len(names) == 0 {
		o.fail("Empty list of filters provided to tokenfilter [%s]", o.name)
	}
	for _, name := range names {
		o.refuseNested(name)
	}
	return filter{after: func(before *chain) (analysis.Filter, error) {
		longer, err := o.registry.extend(before, names)
		if err != nil {
			return nil, err
		}
		return analysis.ApplyIf(predicate, longer.analyzer().Filters[len(before.filters):]), nil
	}}
}

// refuseNested stops a filter that contains other filters from containing itself.
func (o *options) refuseNested(name string) {
	if kind := o.registry.options("filter", name).text("type", ""); kind == "multiplexer" || kind == "condition" {
		o.refuse(compat.Unsupported("The %s [%s] inside the filter [%s]", kind, name, o.name))
	}
}
