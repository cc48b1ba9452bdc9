package tables

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
)

// A cell holds int64, float64, string or bool values. A date is an int64.
type (
	cell []any
	row  map[string]cell
)

func (r row) with(name string, c cell) row {
	changed := maps.Clone(r)
	changed[name] = c
	return changed
}

// order is that of a sort, in which -0.0 comes before 0.0.
func order(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Or(cmp.Compare(a, b.(float64)), cmp.Compare(math.Copysign(1, a), math.Copysign(1, b.(float64))))
	case string:
		return strings.Compare(a, b.(string))
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

func asFloat(v any) float64 {
	if n, is := v.(int64); is {
		return float64(n)
	}
	return v.(float64)
}

// compare is that of an operator, which widens numbers.
func compare(a, b any) int {
	_, aFloat := a.(float64)
	_, bFloat := b.(float64)
	if aFloat || bFloat {
		return cmp.Compare(asFloat(a), asFloat(b))
	}
	return order(a, b)
}

// scalar applies a function to one value of each cell. The function returns nil for a failure.
func scalar(f func(values []any) any, cells ...cell) cell {
	values := make([]any, len(cells))
	for i, c := range cells {
		if len(c) != 1 {
			return nil
		}
		values[i] = c[0]
	}
	if result := f(values); result != nil {
		return cell{result}
	}
	return nil
}

func isTrue(c cell) bool { return len(c) == 1 && c[0] == true }

func arithmetic(operator, kind string, a, b any) any {
	if kind == "double" {
		x, y := asFloat(a), asFloat(b)
		return map[string]float64{"+": x + y, "-": x - y, "*": x * y}[operator]
	}
	x, y, z := big.NewInt(a.(int64)), big.NewInt(b.(int64)), new(big.Int)
	if y.Sign() == 0 && (operator == "/" || operator == "%") {
		return nil
	}
	map[string]func(x, y *big.Int) *big.Int{"+": z.Add, "-": z.Sub, "*": z.Mul, "/": z.Quo, "%": z.Rem}[operator](x, y)
	if !z.IsInt64() || kind == "integer" && int64(int32(z.Int64())) != z.Int64() {
		return nil
	}
	return z.Int64()
}

func like(text, pattern string) bool {
	if pattern == "" {
		return text == ""
	}
	if pattern[0] == '*' && like(text, pattern[1:]) {
		return true
	}
	if text == "" {
		return false
	}
	if pattern[0] == '*' {
		return like(text[1:], pattern)
	}
	return (pattern[0] == '?' || pattern[0] == text[0]) && like(text[1:], pattern[1:])
}

func sum(values []any) any {
	total := new(big.Float).SetPrec(2000)
	for _, v := range values {
		if n, is := v.(int64); is {
			total.Add(total, new(big.Float).SetInt64(n))
		} else {
			total.Add(total, big.NewFloat(v.(float64)))
		}
	}
	if _, is := values[0].(float64); is {
		x, _ := total.Float64()
		return x
	}
	if n, accuracy := total.Int64(); accuracy == big.Exact {
		return n
	}
	return nil
}

func distinct(values []any) []any {
	return slices.CompactFunc(slices.SortedFunc(slices.Values(values), order), func(a, b any) bool { return order(a, b) == 0 })
}

func expand(rows []row, name string, once bool) (expanded []row) {
	for _, r := range rows {
		values := r[name]
		if len(values) < 2 {
			expanded = append(expanded, r)
			continue
		}
		if once {
			values = distinct(values)
		}
		for _, v := range values {
			expanded = append(expanded, r.with(name, cell{v}))
		}
	}
	return expanded
}

type sortKey struct {
	name                   string
	descending, nullsFirst bool
}

func sorted(rows []row, keys []sortKey) []row {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int {
		for _, key := range keys {
			if c := key.compare(a[key.name], b[key.name]); c != 0 {
				return c
			}
		}
		return 0
	})
}

func (k sortKey) compare(a, b cell) int {
	switch {
	case len(a) > 0 && len(b) > 0 && k.descending:
		return order(slices.MaxFunc(b, order), slices.MaxFunc(a, order))
	case len(a) > 0 && len(b) > 0:
		return order(slices.MinFunc(a, order), slices.MinFunc(b, order))
	case k.nullsFirst:
		return cmp.Compare(len(a), len(b))
	}
	return cmp.Compare(len(b), len(a))
}

// grouped divides rows by their cells in some columns, each of which must have at most one value.
func grouped(rows []row, keys []string) [][]row {
	if len(keys) == 0 {
		return [][]row{rows}
	}
	groups := map[string][]row{}
	for _, r := range rows {
		var id strings.Builder
		for _, key := range keys {
			fmt.Fprintf(&id, "%d%v;", len(r[key]), r[key])
		}
		groups[id.String()] = append(groups[id.String()], r)
	}
	return slices.Collect(maps.Values(groups))
}
