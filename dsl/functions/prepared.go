package functions

import (
	"strings"

	"github.com/taut-search/taut/engine/table"
)

// prepared returns what turns an argument's string into something that is costly to make. For a
// constant that is done once, and fails at once. Otherwise the last one is kept as the Row's State.
func prepared[T any](c *Call, arg int, prepare func(string) (T, error)) (func(r *table.Row) (T, error), error) {
	if v, isConstant := table.SingleValue(c.arg(arg)); isConstant {
		made, err := prepare(v.Term)
		if err != nil {
			return nil, c.problemf("invalid %sargument of [%s]: %v", ordinal(arg), c.Origin.Text, reasonOf(err))
		}
		return func(*table.Row) (T, error) { return made, nil }, nil
	}
	type last struct {
		text string
		made T
		err  error
	}
	return func(r *table.Row) (T, error) {
		l, _ := r.State.(*last)
		if l == nil || l.text != r.Text(arg) {
			l = &last{text: strings.Clone(r.Text(arg))}
			l.made, l.err = prepare(l.text)
			r.State = l
		}
		return l.made, reasonOf(l.err)
	}, nil
}

// withPrepared applies a function whose row needs what prepared gives.
func withPrepared[T any](c *Call, name string, t table.Type, arg int, prepare func(string) (T, error),
	row func(r *table.Row, made T) error) (table.Expr, error) {
	get, err := prepared(c, arg, prepare)
	if err != nil {
		return nil, err
	}
	return c.apply(&table.Function{Name: name, Type: t, Row: func(r *table.Row) error {
		made, err := get(r)
		if err != nil {
			return err
		}
		return row(r, made)
	}})
}
