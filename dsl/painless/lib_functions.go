package painless

import "strings"

// Every functional interface is one class.
func defineFunctions() {
	closureClass = define("java.util.function.Function", functionMethods)
	closureClass.declare(comparatorMethods)
	for name := range strings.FieldsSeq(`BiConsumer BiFunction BiPredicate BinaryOperator Comparator Consumer Predicate
		Supplier UnaryOperator ToDoubleFunction ToIntFunction ToLongFunction
		DoubleBinaryOperator DoubleUnaryOperator IntBinaryOperator IntFunction IntPredicate IntUnaryOperator`) {
		classes[name] = closureClass
	}
}

func functionMethods() Methods {
	const names = "def apply|applyAsInt|applyAsLong|applyAsDouble|accept|compare|get|test"
	call := func(m *Machine, args []Value) Value { return args[0].ref.(*closure).call(m, args[1:]...) }
	combine := func(with func(m *Machine, f, g *closure, args []Value) Value) Method {
		return Run2(func(m *Machine, f, g *closure) *closure {
			return m.closure(func(m *Machine, args []Value) Value { return with(m, f, g, args) })
		})
	}
	return Methods{
		names + "()": call, names + "(def)": call, names + "(def,def)": call,
		"static Function identity()": constant(Ref(&closure{run: func(_ *Machine, args []Value) Value { return argument(args, 0) }})),
		"Function andThen(Function)": combine(func(m *Machine, f, g *closure, args []Value) Value { return g.call(m, f.call(m, args...)) }),
		"Function compose(Function)": combine(func(m *Machine, f, g *closure, args []Value) Value { return f.call(m, g.call(m, args...)) }),
		"Function and(Function)": combine(func(m *Machine, f, g *closure, args []Value) Value {
			return Bool(f.test(m, args...) && g.test(m, args...))
		}),
		"Function or(Function)": combine(func(m *Machine, f, g *closure, args []Value) Value {
			return Bool(f.test(m, args...) || g.test(m, args...))
		}),
		"Function negate()": Run1(func(m *Machine, f *closure) *closure {
			return m.closure(func(m *Machine, args []Value) Value { return Bool(!f.test(m, args...)) })
		}),
	}
}

func argument(args []Value, i int) Value {
	if i >= len(args) {
		Throw("IllegalArgumentException", "Incorrect number of parameters for a function")
	}
	return args[i]
}

// compare takes a nil comparator for the natural order.
func (f *closure) compare(m *Machine, a, b Value) int {
	if f == nil {
		m.Spend(1)
		return m.Compare(a, b)
	}
	return cast(f.call(m, a, b), intType, true).Int()
}

func (m *Machine) comparator(compare func(m *Machine, a, b Value) int) *closure {
	return m.closure(func(m *Machine, args []Value) Value { return Int(compare(m, argument(args, 0), argument(args, 1))) })
}

func reversed(m *Machine, f *closure) *closure {
	return m.comparator(func(m *Machine, a, b Value) int { return f.compare(m, b, a) })
}

func comparing(m *Machine, key, order *closure) *closure {
	return m.comparator(func(m *Machine, a, b Value) int { return order.compare(m, key.call(m, a), key.call(m, b)) })
}

func thenComparing(m *Machine, first, second *closure) *closure {
	return m.comparator(func(m *Machine, a, b Value) int {
		if order := first.compare(m, a, b); order != 0 {
			return order
		}
		return second.compare(m, a, b)
	})
}

// keyAs makes a function's result a number of one type, so that all compare.
func keyAs(m *Machine, key *closure, k kind) *closure {
	return m.closure(func(m *Machine, args []Value) Value { return cast(key.call(m, args...), primitiveOfKind[k], false) })
}

var numberFamilies = map[string]kind{"Int": kindInt, "Long": kindLong, "Double": kindDouble}

func comparatorMethods() Methods {
	nulls := func(side int) Method {
		return Run1(func(m *Machine, f *closure) *closure {
			return m.comparator(func(m *Machine, a, b Value) int {
				if a.IsNull() || b.IsNull() {
					return side * int(Bool(a.IsNull()).bits-Bool(b.IsNull()).bits)
				}
				return f.compare(m, a, b)
			})
		})
	}
	methods := Methods{
		"static Function naturalOrder()":               func(m *Machine, _ []Value) Value { return Ref(m.comparator((*Machine).Compare)) },
		"static Function reverseOrder()":               func(m *Machine, _ []Value) Value { return Ref(reversed(m, nil)) },
		"static Function comparing(Function)":          Run1(func(m *Machine, key *closure) *closure { return comparing(m, key, nil) }),
		"static Function comparing(Function,Function)": Run2(comparing),
		"static Function nullsFirst(Function)":         nulls(-1),
		"static Function nullsLast(Function)":          nulls(+1),
		"Function reversed()":                          Run1(reversed),
		"Function thenComparing(Function)":             Run2(thenComparing),
		"Function thenComparing(Function,Function)": Run3(func(m *Machine, first, key, order *closure) *closure {
			return thenComparing(m, first, comparing(m, key, order))
		}),
	}
	for name, k := range numberFamilies {
		methods["static Function comparing"+name+"(Function)"] = Run1(func(m *Machine, key *closure) *closure {
			return comparing(m, keyAs(m, key, k), nil)
		})
		methods["Function thenComparing"+name+"(Function)"] = Run2(func(m *Machine, first, key *closure) *closure {
			return thenComparing(m, first, comparing(m, keyAs(m, key, k), nil))
		})
	}
	return methods
}
