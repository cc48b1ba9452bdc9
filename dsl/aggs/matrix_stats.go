package aggs

import (
	"math"
	"slices"
	"unicode/utf16"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
)

type matrixStats struct {
	fields []*valueSpec
	mode   string
}

func parseMatrixStats(p *parser) (aggregation, error) {
	m, missing := &matrixStats{mode: "avg"}, map[string]parse.Scalar{}
	var names []string
	err := p.fields(parse.Options{
		parse.Var("fields", p.Strings, &names),
		p.oneOf("mode", &m.mode, "min", "max", "sum", "avg", "median"),
		parse.Func("script", func() error {
			return p.Errorf("Unexpected token %s [script] in [%s]. Scripts are not supported", p.Kind(), p.name)
		}),
		parse.Func("missing", func() error {
			return p.Object(func(name string) error {
				var value parse.Scalar
				err := p.Scalar(&value)
				missing[name] = value
				return err
			})
		}),
	})
	if err == nil && len(names) == 0 {
		return nil, required("fields")
	} else if len(names) > maxDimensions {
		return nil, tooManyDimensions(p.node)
	}
	for _, name := range inHashOrder(names) {
		v := p.newValues(name)
		m.fields, v.missing = append(m.fields, v), missing[name]
	}
	return m, err
}

// inHashOrder returns the distinct names as a HashMap of Java's lists them,
// which is the order that clients who index the answer's fields rely on.
func inHashOrder(names []string) (distinct []string) {
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	slots := uint32(16)
	for int(slots)*3/4 < len(distinct) {
		slots *= 2
	}
	slot := func(name string) int {
		var hash uint32
		for _, unit := range utf16.Encode([]rune(name)) {
			hash = 31*hash + uint32(unit)
		}
		return int((hash ^ hash>>16) % slots)
	}
	slices.SortStableFunc(distinct, func(a, b string) int { return slot(a) - slot(b) })
	return distinct
}

func (m *matrixStats) plan(_ *node, p *planner, _ []aggs.Plan) (aggs.Plan, error) {
	plan := &aggs.Matrix{Mode: hits.SortModes[m.mode]}
	for _, v := range m.fields {
		c, err := v.resolve(p, numbers)
		if err != nil {
			return nil, err
		}
		plan.Sources = append(plan.Sources, c.source)
	}
	return plan, nil
}

func (m *matrixStats) write(r *reducer, res *result) {
	var all aggs.Moments
	for _, p := range res.parts {
		if p.Moments != nil {
			all.Add(p.Moments)
		}
	}
	count := res.scaled(int64(all.Count))
	r.integer("doc_count", count)
	if count == 0 {
		return
	}
	n, product := all.Count, func(i, j int) float64 { return all.Products[i*len(m.fields)+j] }
	r.open("fields", '[')
	for i := 0; i < len(m.fields) && r.makeRoom(); i++ {
		squares, v := product(i, i), all.Variables[i]
		r.open("", '{')
		r.string("name", m.fields[i].field)
		r.integer("count", count)
		r.double("mean", v.Mean)
		r.double("variance", squares/(n-1))
		r.double("skewness", math.Sqrt(n)*v.Cubes/math.Pow(squares, 1.5))
		r.double("kurtosis", n*v.Fourths/(squares*squares))
		m.writeRow(r, "covariance", func(j int) float64 { return product(i, j) / (n - 1) })
		m.writeRow(r, "correlation", func(j int) float64 {
			if i == j {
				return 1
			}
			return product(i, j) / (math.Sqrt(squares) * math.Sqrt(product(j, j)))
		})
		r.close('}')
	}
	r.close(']')
}

func (m *matrixStats) writeRow(r *reducer, name string, cell func(j int) float64) {
	r.open(name, '{')
	for j, v := range m.fields {
		r.key(v.field)
		r.out = compat.AppendDouble(r.out, cell(j))
	}
	r.close('}')
}
