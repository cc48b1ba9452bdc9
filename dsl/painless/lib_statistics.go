package painless

import (
	"fmt"
	"math"
)

// statistics is an IntSummaryStatistics, or one for longs or doubles.
type statistics struct {
	class         *Class
	count         int64
	sum, min, max Value
}

func (s *statistics) Class() *Class    { return s.class }
func (s *statistics) average() float64 { return s.sum.Double() / float64(max(s.count, 1)) }

func (s *statistics) String() string {
	number := func(v Value) string {
		if v.kind == kindDouble {
			return fmt.Sprintf("%f", v.Double())
		}
		return fmt.Sprint(v.Long())
	}
	return fmt.Sprintf("%s{count=%d, sum=%s, min=%s, average=%f, max=%s}", s.class, s.count, number(s.sum), number(s.min), s.average(),
		number(s.max))
}

func summarize(m *Machine, family string, items *List) *statistics {
	k := numberFamilies[family]
	s := &statistics{class: classes[family+"SummaryStatistics"], count: int64(items.Len()), sum: total(m.visit(items), max(k, kindLong))}
	s.min, s.max = Double(math.Inf(1)).as(k), Double(math.Inf(-1)).as(k)
	if items.Len() > 0 {
		s.min, _ = extreme(m, items, nil, -1)
		s.max, _ = extreme(m, items, nil, +1)
	}
	return s
}

func statisticsMethods(k kind) Methods {
	return forType(primitiveOfKind[k].Name, Methods{
		primitiveOfKind[max(k, kindLong)].Name + " getSum()": Func1(func(s *statistics) Value { return s.sum }),

		"long getCount()":     Func1(func(s *statistics) int64 { return s.count }),
		"double getAverage()": Func1((*statistics).average),
		"T getMin()":          Func1(func(s *statistics) Value { return s.min }),
		"T getMax()":          Func1(func(s *statistics) Value { return s.max }),
	})
}
