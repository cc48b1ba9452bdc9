package sql

import (
	"errors"
	"math"
	"time"

	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/table"
)

// unary returns the Function that maps one encoded number to another.
func unary(name string, t table.Type, f func(n int64) (int64, error)) *table.Function {
	return binary(name, t, func(n, _ int64) (int64, error) { return f(n) })
}

// binary is unary for two numbers. Given one argument, it passes that twice.
func binary(name string, t table.Type, f func(a, b int64) (int64, error)) *table.Function {
	return &table.Function{
		Name: name, Type: t,
		Row: func(r *table.Row) error {
			n, err := f(r.Int(0), r.Int(r.Len()-1))
			if err != nil {
				return err
			}
			return r.AddInt(n)
		},
		Block: func(out []int64, in [][]int64) bool {
			a, b := in[0][:len(out)], in[len(in)-1][:len(out)]
			var err error
			for i := 0; i < len(out) && err == nil; i++ {
				out[i], err = f(a[i], b[i])
			}
			return err == nil
		},
	}
}

// onFloats applies a function to one or two numbers. Unlike ES|QL, SQL keeps infinities and NaN.
func onFloats(at table.Origin, name string, t table.Type, f func(a, b float64) float64, args ...table.Expr) table.Expr {
	left, right := args[0].Type().Kind.Encoding(), args[len(args)-1].Type().Kind.Encoding()
	narrow := t == floatType || t == halfFloat
	return table.Call(at, binary(name+" as "+t.Name, t, func(a, b int64) (int64, error) {
		x := f(left.Float(a), right.Float(b))
		if narrow {
			x = float64(float32(x))
		}
		if math.IsNaN(x) { // All must be one value.
			x = math.NaN()
		}
		return document.EncodeFloat64(x), nil
	}), args...)
}

var floatOperators = map[table.Operator]func(a, b float64) float64{
	table.Add:       func(a, b float64) float64 { return a + b },
	table.Subtract:  func(a, b float64) float64 { return a - b },
	table.Multiply:  func(a, b float64) float64 { return a * b },
	table.Divide:    func(a, b float64) float64 { return a / b },
	table.Remainder: math.Mod,
}

func (c *compiler) arithmetic(at table.Origin, op table.Operator, a, b value) table.Expr {
	left, right := a.Type(), b.Type()
	t, related := commonType(left, right)
	additive := op == table.Add || op == table.Subtract
	switch {
	case isNull(left) || isNull(right):
		return table.Const(t)
	case related && isNumber(t) && t.Kind == table.Float64:
		return onFloats(at, string(op), t, floatOperators[op], a.Expr, b.Expr)
	case related && isNumber(t):
		t, _ = commonType(t, table.Integer)
		fallthrough
	case related && isInterval(t) && additive:
		return table.Arithmetic(at, op, table.Convert(at, a.Expr, t), table.Convert(at, b.Expr, t))
	case op == table.Multiply && isInterval(left) && isInteger(right):
		return table.Arithmetic(at, op, a.Expr, table.Convert(at, b.Expr, table.Long))
	case op == table.Multiply && isInteger(left) && isInterval(right), op == table.Add && isInterval(left) && isTemporal(right):
		return c.arithmetic(at, op, b, a)
	case additive && isTemporal(left) && isInterval(right):
		return c.shift(at, op, a.Expr, b.Expr)
	}
	problem(at, "[%s] has arguments with incompatible types [%s] and [%s]", at.Text, typeName(left), typeName(right))
	return nil
}

var errDateOverflow = errors.New("the date is out of range")

// maxMonths keeps a date within what milliseconds can hold.
const maxMonths = 12 * 200_000_000

// shift moves a date or a time by an interval. Months are those of the calendar, and a day has 24 hours.
func (c *compiler) shift(at table.Origin, op table.Operator, moment, interval table.Expr) table.Expr {
	from, to, months := moment.Type(), moment.Type(), countsMonths(interval.Type())
	if from == dateType && !months {
		to = datetimeType
	}
	f := binary(from.Name+string(op)+interval.Type().Name, to, func(n, amount int64) (int64, error) {
		if op == table.Subtract {
			amount = -amount
		}
		t := c.timeOf(from, n)
		switch {
		case !months:
			return c.encode(to, time.Unix(t.Unix()+amount/secondMillis, int64(t.Nanosecond())+amount%secondMillis*1e6))
		case amount < -maxMonths || amount > maxMonths:
			return 0, errDateOverflow
		}
		return c.encode(to, functions.AddMonths(t, int(amount)))
	})
	return table.Call(at, f, moment, interval)
}
