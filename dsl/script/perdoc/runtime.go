package perdoc

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/source"
	enginedoc "github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
	"github.com/taut-search/taut/engine/values"
)

// Elasticsearch's limits on what a runtime field has in one document.
const (
	maxEmitted      = 100
	maxEmittedBytes = 1 << 20
)

// runtimeField computes the values of a runtime field in one leaf, for one goroutine.
type runtimeField struct {
	*mapping.Field
	mapping.Column
	session *Session
	leaf    *search.Leaf
	runner  *Runner      // nil for a field of the source
	stored  storedReader // for a field of the source
	dates   *javatime.Format

	compileErr error

	// Of the current document:
	numbers []int64
	terms   []string
	bytes   int
}

func (s *Session) openRuntime(f *mapping.Field, leaf *search.Leaf, chain []string) *runtimeField {
	c := &runtimeField{Field: f, session: s, leaf: leaf}
	c.Column, _ = f.Column() // every type of runtime field has one
	if c.Kind.IsDate() {
		c.dates, _ = javatime.CompileIn(c.DateFormat, c.Locale) // the mapping has compiled it before
	}
	if f.Runtime.Script == nil {
		c.stored.wants = func(field string) bool { return strings.HasPrefix(field, f.Name) }
		return c
	}
	context, emit := script.RuntimeField[f.Type], c.emit
	if f.Runtime.Key != "" {
		context, emit = script.RuntimeField["composite"], c.emitPart
	}
	compiled, err := s.Compile(f.Runtime.Script, context)
	c.compileErr = err
	if err == nil {
		c.runner = compiled.open(leaf, slices.Concat(chain, []string{f.Name}))
		c.runner.emit, c.runner.dates = emit, c.dates
	}
	return c
}

// compute is the values.OfDoc. Terms are sorted too, as scripts and hits show stored ones in order.
func (c *runtimeField) compute(doc uint32) (numbers []int64, terms []string, err error) {
	err = c.run(doc)
	if len(c.numbers)+len(c.terms) > 1 {
		slices.Sort(c.numbers)
		slices.Sort(c.terms)
	}
	return c.numbers, c.terms, err
}

// emittedTypes are the kinds of runtime fields whose scripts can be formulas.
var emittedTypes = map[mapping.Kind]table.Type{
	mapping.Integer: table.Long, mapping.Date: table.Long, mapping.Double: table.Double,
	mapping.Boolean: table.Boolean, mapping.Keyword: table.Keyword,
}

// fillAll computes the values of a whole batch at once, if the script is a plain expression, and reports whether it has.
func (c *runtimeField) fillAll(b *values.Batch) bool {
	t, plain := emittedTypes[c.Kind]
	if !plain || c.runner == nil || c.Runtime.Key != "" || c.session.unindexed != nil {
		return false
	}
	return c.runner.runFormula(b, func(p *painless.Program, params *painless.Map, inputs painless.Inputs) *painless.Formula {
		return p.Emission(t, params, inputs)
	})
}

// run leaves a document's values in the order in which they were emitted.
func (c *runtimeField) run(doc uint32) error {
	c.numbers, c.terms, c.bytes = c.numbers[:0], c.terms[:0], 0
	if c.compileErr != nil {
		c.session.Fail(c.compileErr)
	} else if c.runner == nil {
		c.session.Fail(c.stored.withSource(c.session, c.leaf.Base+doc, c.readSource))
	} else if _, err := c.runner.Try(doc); err != nil && !c.ignores(err) {
		c.session.Fail(err)
	}
	return c.session.Err()
}

// ignores reports whether on_script_error covers a failure. A lack of memory is not the script's own.
func (c *runtimeField) ignores(err error) bool {
	return c.Runtime.IgnoresErrors && !compat.IsMemoryRefusal(err)
}

func (c *runtimeField) readSource(src []byte) error {
	if c.Kind != mapping.GeoPoint {
		return source.Values(src, c.Name, c.addLeniently)
	}
	root, err := painless.ParseJSON(src)
	found, _ := painless.ByPath(root, c.Name)
	c.addAll(found)
	return err
}

// addLeniently leaves out a value that does not suit the field.
func (c *runtimeField) addLeniently(value parse.Scalar) {
	if c.Kind.HasTerms() {
		if term, err := c.Kind.ParseTerm(value); err == nil {
			c.terms = append(c.terms, string(term))
		}
	} else if n, ok := c.number(value); ok {
		c.numbers = append(c.numbers, n)
	}
}

// number reads a document's value. Unlike a request's, that holds no date math, and no number for a boolean.
func (c *runtimeField) number(value parse.Scalar) (n int64, ok bool) {
	var err error
	switch {
	case c.Kind == mapping.Boolean && value.Text != "true" && value.Text != "false":
		return 0, false
	case c.Kind.IsDate():
		n, err = c.dates.Parse(value.Text)
	default:
		n, err = c.ParseNumber(value, mapping.DateOptions{})
	}
	return n, err == nil
}

// addAll adds a value of any type, or those of a list.
func (c *runtimeField) addAll(v painless.Value) {
	text, err := painless.AppendJSON(nil, v)
	if err != nil || v.IsNull() {
		return
	}
	if c.Kind != mapping.GeoPoint {
		_ = source.Values(text, "", c.addLeniently) // it is valid JSON
		return
	}
	_ = parse.Read(text, func(r *parse.Reader) error { // a malformed point is left out, with those after it
		add := func() error {
			p, err := mapping.ReadGeoPoint(r)
			if err == nil {
				c.numbers = append(c.numbers, p.Normalized().Encode())
			}
			return err
		}
		if r.StartsWithNumber() {
			return add()
		}
		return r.OneOrMany(add)
	})
}

func (c *runtimeField) emit(_ *painless.Machine, args []painless.Value) {
	switch v := args[0]; c.Kind {
	case mapping.Keyword:
		c.terms = append(c.terms, v.Text())
	case mapping.IP:
		c.terms = append(c.terms, string(must(c.Kind.ParseTerm(parse.Text(v.Text())))))
	case mapping.Double:
		c.numbers = append(c.numbers, enginedoc.EncodeFloat64(v.Double()))
	case mapping.GeoPoint:
		c.numbers = append(c.numbers, geo.Point{Lat: v.Double(), Lon: args[1].Double()}.Normalized().Encode())
	default:
		c.numbers = append(c.numbers, v.Long())
	}
	c.bytes += len(args[0].Text())
	c.checkLimits()
}

// emitPart implements emit(key, value) and emit(map) for a composite runtime field.
func (c *runtimeField) emitPart(m *painless.Machine, args []painless.Value) {
	m.Spend(100)
	if len(args) == 1 {
		v, _ := args[0].Map().Get(c.Runtime.Key)
		c.addAll(v)
	} else if args[0].Text() == c.Runtime.Key {
		c.addAll(args[1])
	}
	c.checkLimits()
}

func (c *runtimeField) checkLimits() {
	if count := len(c.numbers) + len(c.terms); count > maxEmitted {
		painless.Check(compat.IllegalArgument(
			"Runtime field [%s] is emitting [%d] values while the maximum number of values allowed is [%d]", c.Name, count, maxEmitted))
	}
	if c.bytes > maxEmittedBytes {
		painless.Check(compat.IllegalArgument(
			"Runtime field [%s] is emitting [%d] characters while the maximum number of values allowed is [%d]",
			c.Name, c.bytes, maxEmittedBytes))
	}
}
