package painless

import (
	"slices"
	"strings"
	"time"
)

// parameterNumber is a variable of an expression, which is one of its parameters.
type parameterNumber struct{ field }

func (e *parameterNumber) compile(c *compiler) typed {
	params := c.expression(e.object).eval
	return typed{class: classes["double"], eval: func(m *Machine) Value {
		m.at = e.offset()
		v, given := params(m).Map().Get(e.name)
		switch {
		case !given:
			Throw("ParseException", "Unknown variable [%s]", e.name)
		case !v.IsNumber():
			Throw("ParseException", "Parameter [%s] must be a numeric type", e.name)
		}
		return Double(v.Double())
	}}
}

// fieldNumber is doc['name'].member in an expression. It is 0 for a document without a value.
type fieldNumber struct {
	*index
	member string
	of     func(m *Machine, items []Value) float64
}

func newFieldNumber(values *index, member string) *fieldNumber {
	if member == "" || member == "getValue()" {
		member = "value"
	}
	e := &fieldNumber{index: values, member: member, of: fieldStatistic(member)}
	if part := datePart(member); part != nil {
		e.of = func(_ *Machine, items []Value) float64 {
			if !items[0].IsTime() {
				Throw("IllegalArgumentException", "Member [%s] does not exist for a field that is no date", member)
			}
			return float64(part(items[0].Time()))
		}
	}
	if e.of == nil {
		fail(values.offset(), "Member [%s] does not exist for a field", member)
	}
	return e
}

func (e *fieldNumber) compile(c *compiler) typed {
	values, absent := c.expression(e.index).eval, truth(e.member == "empty" || e.member == "isEmpty()")
	return typed{class: classes["double"], eval: func(m *Machine) Value {
		items := m.visit(reader[Collection]()(values(m)))
		if len(items) == 0 {
			return Double(absent)
		}
		return Double(e.of(m, items))
	}}
}

// asNumber returns a date in milliseconds, and a boolean as 1 or 0.
func asNumber(v Value) float64 {
	switch {
	case v.IsTime():
		return float64(v.Time().UnixMilli())
	case !v.IsNumber() && !v.IsBool():
		Throw("IllegalArgumentException", "The field must be numeric, date, or geopoint, and a geopoint has only [lat] and [lon]")
	}
	return v.Double()
}

// fieldStatistic returns nil for an unknown member. Its result takes a document's values, which ascend.
func fieldStatistic(member string) func(m *Machine, items []Value) float64 {
	sum := func(_ *Machine, items []Value) (total float64) {
		for _, v := range items {
			total += asNumber(v)
		}
		return total
	}
	coordinate := func(getter string) func(*Machine, []Value) float64 {
		site := &callSite{keys: []memberKey{{name: getter}}}
		return func(m *Machine, items []Value) float64 { return site.dispatch(m, []Value{items[0]}).Double() }
	}
	switch member {
	case "value", "min()":
		return func(_ *Machine, items []Value) float64 { return asNumber(items[0]) }
	case "max()":
		return func(_ *Machine, items []Value) float64 { return asNumber(items[len(items)-1]) }
	case "median()":
		return func(_ *Machine, items []Value) float64 {
			return (asNumber(items[(len(items)-1)/2]) + asNumber(items[len(items)/2])) / 2
		}
	case "sum()":
		return sum
	case "avg()":
		return func(m *Machine, items []Value) float64 { return sum(m, items) / float64(len(items)) }
	case "length", "size()", "count()":
		return func(_ *Machine, items []Value) float64 { return float64(len(items)) }
	case "empty", "isEmpty()":
		return func(*Machine, []Value) float64 { return 0 }
	case "lat", "getLat()":
		return coordinate("getLat")
	case "lon", "getLon()":
		return coordinate("getLon")
	}
	return nil
}

// datePart returns nil unless a member is one like date.year, date.getYear() or getYear().
func datePart(member string) func(time.Time) int {
	name, ofDate := strings.CutPrefix(member, "date.")
	if !ofDate {
		return map[string]func(time.Time) int{
			"getYear()": time.Time.Year, "getMonth()": func(t time.Time) int { return int(t.Month()) - 1 },
			"getDayOfMonth()": time.Time.Day,
			"getHourOfDay()":  time.Time.Hour, "getMinutes()": time.Time.Minute, "getSeconds()": time.Time.Second,
		}[member]
	}
	if getter, isCall := strings.CutSuffix(name, "()"); isCall {
		name = strings.TrimPrefix(getter, "get")
	}
	name = strings.ToLower(name)
	switch name {
	case "centuryofera":
		return func(t time.Time) int { return t.Year() / 100 }
	case "yearofcentury":
		return func(t time.Time) int { return t.Year() % 100 }
	}
	name = strings.NewReplacer("millis", "milli", "weekyear", "weekbasedyear").Replace(name)
	i := slices.IndexFunc(timeFields, func(f timeField) bool { return strings.EqualFold(strings.ReplaceAll(f.constant, "_", ""), name) })
	if i < 0 {
		return nil
	}
	return timeFields[i].get
}

// expressionInput is formulaBuilder.number for the nodes in this file.
func (c *formulaBuilder) expressionInput(e expression) *vector {
	var v *vector
	switch e := e.(type) {
	case *parameterNumber:
		v = c.number(&e.field)
	case *fieldNumber:
		switch e.member {
		case "value":
			v = c.number(&field{object: e.index, name: "value"})
		case "length", "size()", "count()":
			v = c.size(e.index)
		}
	}
	return widenedTo(kindDouble, v)
}
