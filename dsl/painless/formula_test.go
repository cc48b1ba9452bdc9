package painless

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/taut-search/taut/engine/bounds"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// among is a field of one number, whose block holds other numbers too.
func among(t values.Type, encoded int64, lo, hi float64) values.Source {
	source := values.Computed(t, values.Stateless(func(b *values.Batch) error {
		b.Add(0, encoded)
		return nil
	}))
	return source.WithBound(func(*search.Leaf) func(int, float32) bounds.Range {
		return func(int, float32) bounds.Range { return bounds.Between(lo, hi) }
	})
}

// testFields has the same numbers as the variable doc of its test.
type testFields struct{ Inputs }

func (testFields) Numbers(name string) (values.Source, bool) {
	if name == "n" {
		return among(values.Integers, 5e9, 2, 5e9+9), true
	}
	return among(values.Doubles, document.EncodeFloat64(1e-3), -3, 2), true
}

func (testFields) Strings(string) (values.Source, bool) { return values.Source{}, false }

// runOnOne runs a formula on one document, which scores 1.5.
func runOnOne(f *Formula, out []float64) (ok bool) {
	source := values.Computed(values.Doubles, values.Stateless(func(b *values.Batch) error {
		ok = f.Fill(b)
		return nil
	}))
	reader := source.NewReader(values.Options{Scores: func() []float32 { return []float32{1.5} }})
	var results values.List
	if reader.Read(new(search.Leaf), 0, []uint16{0}, &results) != nil || !ok {
		return false
	}
	out[0] = document.DecodeFloat64(results.Values[0])
	return true
}

func randomCondition(rng *rand.Rand, depth int) string {
	comparison := fmt.Sprintf("(%s %s %s)", randomFormula(rng, depth), []string{"<", "<=", ">", ">=", "==", "!="}[rng.IntN(6)],
		randomFormula(rng, 0))
	if depth == 0 {
		return comparison
	}
	other := randomCondition(rng, depth-1)
	return []string{
		comparison, "!" + comparison, "(" + comparison + " && " + other + ")", "(" + comparison + " || " + other + ")",
	}[rng.IntN(4)]
}

func randomFormula(rng *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	if depth == 0 {
		return pick("0", "3", "7L", "0.1f", "2.5", "2147483647", "16777217", "_score", "params.i", "params['d']",
			"params.big", "doc['n'].value", "doc.x.value")
	}
	a, b := randomFormula(rng, rng.IntN(depth)), randomFormula(rng, depth-1)
	return pick(fmt.Sprintf("(%s %s %s)", a, pick("+", "-", "*"), b), fmt.Sprintf("(%s %s %s)", a, pick("*", "/", "%"), b),
		pick("-(", "Math.log(", "Math.abs(", "Math.sqrt(", "Math.sin(", "Math.floor(")+b+")",
		fmt.Sprintf("Math.%s(%s, %s)", pick("pow", "max"), a, b),
		fmt.Sprintf("(%s ? %s : %s)", randomCondition(rng, depth-1), a, b))
}

func TestFormulaAgreesWithMachine(t *testing.T) {
	rng, computed, bounded := rand.New(rand.NewPCG(1, 2)), 0, 0
	where := &Context{Name: "test", Returns: "double", Variables: []string{"Map params", "def doc", "double _score"}}
	params, _ := ParseJSON([]byte(`{"i":-4,"d":-0.25,"big":9007199254740993}`))
	doc, _ := ParseJSON([]byte(`{"n":{"value":5000000000},"x":{"value":1e-3}}`))
	for range 5000 {
		source := randomFormula(rng, 1+rng.IntN(3))
		if rng.IntN(8) == 0 {
			source = fmt.Sprintf("if (%s) { return %s } %s", randomCondition(rng, 1), randomFormula(rng, 1), source)
		}
		p, err := Compile(source, where)
		if got := []float64{0}; err == nil && runOnOne(p.Formula(params.Map(), testFields{}), got) {
			m := p.NewMachine(nil)
			for i, v := range []Value{params, doc, Double(1.5)} {
				m.Set(i, v)
			}
			want, err := m.Run()
			computed++
			if err != nil || math.Float64bits(got[0]) != math.Float64bits(want.Double()) &&
				!(math.IsNaN(got[0]) && math.IsNaN(want.Double())) {
				t.Fatalf("%s = %v, want %v (%v)", source, got[0], want.Double(), err)
			}
			if r := p.Formula(params.Map(), testFields{}).Bounds(new(search.Leaf), 0, 4); r.Known() {
				bounded++
				if !(r.Lo <= got[0] && got[0] <= r.Hi) {
					t.Fatalf("%s = %v, outside %v", source, got[0], r)
				}
			}
		}
	}
	if computed < 2500 || bounded < 1500 {
		t.Errorf("only %d were formulas, and %d bounded", computed, bounded)
	}
}
