package aggs

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
)

func formOf(k mapping.Kind) aggs.Form { return aggs.Form{Terms: k.HasTerms(), Encoding: k.Encoding()} }

// runtimeSource returns the values of a runtime field.
func runtimeSource(scripts *perdoc.Session, f *mapping.Field, kind mapping.Kind) aggs.Source {
	return aggs.Source{Form: formOf(kind), Compute: func(leaf *search.Leaf) aggs.Fill {
		column := scripts.Column(f, leaf)
		var buffer []byte
		return func(rows *aggs.Rows) error {
			for i := range rows.Len() {
				if !kind.HasTerms() {
					for _, n := range column.Numbers(rows.Doc(i)) {
						rows.Add(i, n)
					}
					continue
				}
				for _, term := range column.Terms(rows.Doc(i)) {
					buffer = append(buffer[:0], term...)
					rows.Add(i, rows.Intern(buffer))
				}
			}
			return scripts.Err()
		}
	}}
}

// valueScript makes values for each document, or, if there is a field, from each of its values.
type valueScript struct {
	*perdoc.Script
	scripts  *perdoc.Session
	from, to mapping.Kind // from is Unmapped without a field
	encoding document.Encoding
}

// scripted returns the Source and the kind of what the script makes of a field's values, or of none.
func (v *values) scripted(p *planner, input aggs.Source, kind mapping.Kind) (aggs.Source, mapping.Kind, error) {
	compiled, err := p.Scripts().Compile(v.script, perdoc.Aggregated)
	s := valueScript{Script: compiled, scripts: p.Scripts(), to: kind, encoding: input.Encoding}
	if kind == mapping.GeoPoint {
		err = compat.IllegalArgument("value source of type [geopoint] is not supported by scripts")
	}
	if v.field != "" {
		s.from = kind
		if !kind.HasTerms() && kind != mapping.Date {
			s.to = mapping.Double // even of integers a script may make fractions
		}
	}
	return input.Map(formOf(s.to), s.open), s.to, err
}

// valueRunner is one worker's valueScript on a leaf.
type valueRunner struct {
	valueScript
	runner *perdoc.Runner
	scores bool
	rows   *aggs.Rows
	docs   []uint32
	buffer []byte
}

func (s valueScript) open(leaf *search.Leaf) aggs.Fill {
	r := &valueRunner{valueScript: s, runner: s.Open(leaf), scores: s.Uses("_score")}
	return func(rows *aggs.Rows) (err error) {
		r.rows = rows
		if s.from != mapping.Unmapped {
			return rows.Stored(r.transform)
		} else if s.to == mapping.Double && r.runFormula() {
			return nil
		}
		for i := 0; i < rows.Len() && err == nil; i++ {
			err = r.run(i)
		}
		return err
	}
}

// runFormula reports whether the script could be run on all rows at once.
func (r *valueRunner) runFormula() bool {
	r.docs = r.docs[:0]
	for i := range r.rows.Len() {
		r.docs = append(r.docs, r.rows.Doc(i))
	}
	results, ok := r.runner.Formula(r.docs, nil)
	for i := 0; i < len(results) && ok; i++ {
		r.rows.Add(i, document.EncodeFloat64(results[i]))
	}
	return ok
}

func (r *valueRunner) transform(i int, stored int64) error {
	switch {
	case r.from.HasTerms():
		r.runner.Set(script.OwnVariable, perdoc.TermValue(r.from, string(r.rows.Term(stored))))
	case r.from == mapping.Date:
		r.runner.Set(script.OwnVariable, painless.Long(stored))
	default:
		r.runner.Set(script.OwnVariable, painless.Double(r.encoding.Float(stored)))
	}
	return r.run(i)
}

func (r *valueRunner) run(i int) (err error) {
	if r.scores {
		r.runner.SetScore(r.rows.Score(i))
	}
	result := r.runner.On(r.rows.Doc(i))
	if many, ok := result.Object().(painless.Collection); ok {
		items := many.Items(r.runner.Machine)
		for j := 0; j < len(items) && err == nil; j++ {
			err = r.add(i, items[j])
		}
	} else {
		err = r.add(i, result)
	}
	if err == nil {
		err = r.scripts.Err()
	}
	return err
}

func (r *valueRunner) add(i int, v painless.Value) (err error) {
	switch {
	case v.IsNull():
		return nil
	case r.to.HasTerms():
		if err = r.setTerm(v); err == nil {
			r.rows.Add(i, r.rows.Intern(r.buffer))
		}
		return err
	case v.IsTime():
		v = painless.Long(v.Time().UnixMilli())
	case v.IsBool():
		v = painless.Long(v.Long())
	case !v.IsNumber():
		return compat.IllegalArgument("Unsupported script value [%s], expected a number, date, or boolean", r.runner.Text(v))
	}
	if r.to == mapping.Double {
		r.rows.Add(i, document.EncodeFloat64(v.Double()))
	} else {
		r.rows.Add(i, v.Long())
	}
	return nil
}

func (r *valueRunner) setTerm(v painless.Value) (err error) {
	if v.Object() != nil {
		if _, err := painless.AppendJSON(nil, v); err != nil && strings.Contains(err.Error(), "self-referencing") {
			return compat.IllegalArgument("Iterable object is self-referencing itself (ScriptBytesValues value)")
		}
	}
	if r.to == mapping.IP {
		r.buffer, err = r.to.ParseTerm(parse.Text(r.runner.Text(v)))
	} else {
		r.buffer = append(r.buffer[:0], r.runner.Text(v)...)
	}
	return err
}
