package painless

import (
	"cmp"
	"slices"
)

// A stream is a List that each step replaces at once. No script can tell, except
// by the order of its lambdas' side effects.

func defineStreams() {
	define("java.util.stream.BaseStream", streamMethods)
	define("java.util.stream.Stream", objectStreamMethods, "BaseStream")
	define("java.util.Optional", optionalMethods)
	for name, k := range numberFamilies {
		define("java.util."+name+"SummaryStatistics", func() Methods { return statisticsMethods(k) })
		define("java.util.stream."+name+"Stream", func() Methods { return numberStreamMethods(name, k) }, "BaseStream")
		define("java.util.Optional"+name, func() Methods {
			return forType(primitiveOfKind[k].Name, Methods{
				"T getAs" + name + "|orElseThrow()": Func1(optional.get), "T orElse(T)": Func2(optional.orElse),
			})
		}, "Optional")
	}
	define("java.util.stream.Collector", nil)
	define("java.util.stream.Collectors", collectorsMethods).declare(groupingMethods)
}

func streamOf(class string, items []Value) *List { return &List{class: classes[class], Values: items} }

// step makes a method that gives a stream of the same class.
func step[A any](next func(m *Machine, s *List, argument A) []Value) Method {
	return Run2(func(m *Machine, s *List, argument A) *List {
		return &List{class: s.class, Values: next(m, s, argument)}
	})
}

func flattened(m *Machine, s *List, f *closure) []Value {
	all := NewList(nil)
	for _, v := range m.visit(s) {
		if inner := f.call(m, v); !inner.IsNull() {
			addAll(m, all, reader[Collection]()(inner))
		}
	}
	return all.Values
}

func reduced(m *Machine, items []Value, result Value, f *closure) Value {
	for _, v := range items {
		result = f.call(m, result, v)
	}
	return result
}

func count(s *List, n int64) int64 {
	if n < 0 {
		Throw("IllegalArgumentException", "%d", n)
	}
	return min(n, int64(s.Len()))
}

func streamMethods() Methods {
	methods := Methods{
		"def filter(Function)":  step(func(m *Machine, s *List, f *closure) []Value { return filtered(m, s, f) }),
		"def flatMap(Function)": step(flattened),
		"def peek(Function)":    step(func(m *Machine, s *List, f *closure) []Value { forEachItem(m, s, f); return s.Values }),
		"def limit(long)":       step(func(_ *Machine, s *List, n int64) []Value { return s.Values[:count(s, n)] }),
		"def skip(long)":        step(func(_ *Machine, s *List, n int64) []Value { return s.Values[count(s, n):] }),
		"def sorted(Function)":  step(func(m *Machine, s *List, order *closure) []Value { return sorted(m, s.Values, order) }),
		"def sorted()":          Run1(func(m *Machine, s *List) *List { return &List{class: s.class, Values: sorted(m, s.Values, nil)} }),
		"def distinct()": Run1(func(m *Machine, s *List) *List {
			return &List{class: s.class, Values: m.newSet("LinkedHashSet", s.Values).Items(m)}
		}),
		"Stream boxed()": Func1(func(s *List) *List { return streamOf("Stream", s.Values) }),
		"Stream map|mapToObj(Function)": Run2(func(m *Machine, s *List, f *closure) *List {
			return streamOf("Stream", transformed(m, s, f))
		}),
		"long count()":                          Func1(func(s *List) int64 { return int64(s.Len()) }),
		"boolean anyMatch(Function)":            Run2(anyMatch),
		"boolean allMatch(Function)":            Run2(allMatch),
		"boolean noneMatch(Function)":           Run2(func(m *Machine, s Collection, f *closure) bool { return !anyMatch(m, s, f) }),
		"void forEach|forEachOrdered(Function)": Run2(forEachItem),
		"Iterator iterator()":                   Func1(func(s *List) *iterator { return &iterator{of: s, items: s.Values} }),
		"def toArray()":                         Run1(func(m *Machine, s *List) *List { return NewArray("def", m.clone(s.Values)) }),
		"def reduce(def,Function)": Run3(func(m *Machine, s *List, start Value, f *closure) Value {
			return reduced(m, s.Values, start, f)
		}),
		"Optional reduce(Function)": Run2(func(m *Machine, s *List, f *closure) optional {
			if s.Len() == 0 {
				return optional{}
			}
			return present(reduced(m, s.Values[1:], s.Values[0], f), true)
		}),
		"Optional findFirst|findAny()": Func1(func(s *List) optional {
			if s.Len() == 0 {
				return optional{}
			}
			return present(s.Values[0], true)
		}),
	}
	for name, k := range numberFamilies {
		methods[name+"Stream mapTo"+name+"(Function)"] = mapToNumbers(name+"Stream", k)
	}
	return methods
}

func mapToNumbers(class string, k kind) Method {
	return Run2(func(m *Machine, s *List, f *closure) *List { return streamOf(class, transformed(m, s, keyAs(m, f, k))) })
}

func objectStreamMethods() Methods {
	return Methods{
		"static Stream empty()":    func(*Machine, []Value) Value { return Ref(streamOf("Stream", nil)) },
		"static Stream of(Object)": Func1(func(array *List) *List { return streamOf("Stream", array.Values) }),
		"static Stream concat(Stream,Stream)": Run2(func(m *Machine, a, b *List) *List {
			return streamOf("Stream", append(m.clone(a.Values), m.clone(b.Values)...))
		}),
		"Optional min(Function)": Run2(func(m *Machine, s *List, order *closure) optional { return present(extreme(m, s, order, -1)) }),
		"Optional max(Function)": Run2(func(m *Machine, s *List, order *closure) optional { return present(extreme(m, s, order, +1)) }),
		"def collect(Collector)": Run2(func(m *Machine, s *List, c *collector) Value { return c.collect(m, s.Values) }),
		"List toList()":          Run1(func(m *Machine, s *List) *List { return NewList(m.clone(s.Values)) }),
	}
}

func mean(items []Value) float64 { return total(items, kindDouble).Double() / float64(len(items)) }

func numberStreamMethods(family string, k kind) Methods {
	class := family + "Stream"
	span := func(closed int64) Method {
		return Run2(func(m *Machine, from, to int64) *List {
			items := m.values(int(max(min(float64(to)-float64(from)+float64(closed), MaxMemory), 0)))
			for i := range items {
				items[i] = Long(from + int64(i)).as(k)
			}
			return streamOf(class, items)
		})
	}
	return forType(primitiveOfKind[k].Name, Methods{
		"static " + class + " range(T,T)":       span(0),
		"static " + class + " rangeClosed(T,T)": span(1),
		class + " map(Function)":                mapToNumbers(class, k),
		"T sum()":                               Run1(func(m *Machine, s *List) Value { return total(m.visit(s), k) }),
		"Optional" + family + " min()": Run1(func(m *Machine, s *List) optional {
			return present(extreme(m, s, nil, -1)).of(k)
		}),
		"Optional" + family + " max()": Run1(func(m *Machine, s *List) optional {
			return present(extreme(m, s, nil, +1)).of(k)
		}),
		family + "SummaryStatistics summaryStatistics()": Run1(func(m *Machine, s *List) *statistics { return summarize(m, family, s) }),
		"OptionalDouble average()": Run1(func(m *Machine, s *List) optional {
			return present(Double(mean(m.visit(s))), s.Len() > 0).of(kindDouble)
		}),
		"DoubleStream asDoubleStream()": Run1(func(m *Machine, s *List) *List {
			return streamOf("DoubleStream", m.mapped(s, func(v Value) Value { return v.as(kindDouble) }))
		}),
	})
}

// optional is empty if its value is null.
type optional struct {
	value Value
	holds kind // in an OptionalInt and the like
}

func (o optional) Class() *Class {
	for family, k := range numberFamilies {
		if k == o.holds {
			return classes["Optional"+family]
		}
	}
	return classes["Optional"]
}

func present(v Value, found bool) optional {
	if !found {
		return optional{}
	}
	return optional{value: v}
}

func (o optional) of(k kind) optional { return optional{o.value, k} }

func (o optional) orElse(other Value) Value {
	switch {
	case !o.value.IsNull():
		return o.value
	case o.holds != kindNull:
		return cast(other, primitiveOfKind[o.holds], false)
	}
	return other
}

func (o optional) get() Value {
	if o.value.IsNull() {
		Throw("NoSuchElementException", "No value present")
	}
	return o.value
}

func optionalMethods() Methods {
	ifPresent := func(then func(m *Machine, v Value, f *closure) Value) Method {
		return Run2(func(m *Machine, o optional, f *closure) Value {
			if o.value.IsNull() {
				return Ref(o)
			}
			return then(m, o.value, f)
		})
	}
	return Methods{
		"static Optional empty()":                              constant(Ref(optional{})),
		"static Optional of(Object)":                           Func1(func(v Value) optional { return optional{value: v} }),
		"static Optional ofNullable(def)":                      Func1(func(v Value) optional { return optional{value: v} }),
		"boolean isPresent()":                                  Func1(func(o optional) bool { return !o.value.IsNull() }),
		"boolean isEmpty()":                                    Func1(func(o optional) bool { return o.value.IsNull() }),
		"def get|getAsInt|getAsLong|getAsDouble|orElseThrow()": Func1(optional.get),
		"def orElse(def)":                                      Func2(optional.orElse),
		"def orElseGet(Function)": Run2(func(m *Machine, o optional, f *closure) Value {
			if o.value.IsNull() {
				return f.call(m)
			}
			return o.value
		}),
		"Optional map(Function)": ifPresent(func(m *Machine, v Value, f *closure) Value {
			return Ref(optional{value: f.call(m, v)})
		}),
		"Optional filter(Function)":       ifPresent(func(m *Machine, v Value, f *closure) Value { return Ref(present(v, f.test(m, v))) }),
		"def flatMap|ifPresent(Function)": ifPresent(func(m *Machine, v Value, f *closure) Value { return f.call(m, v) }),
	}
}

type collector struct {
	run func(m *Machine, items *List) Value
}

func (*collector) Class() *Class { return classes["Collector"] }

func (c *collector) collect(m *Machine, items []Value) Value {
	m.nested(len(items))
	defer m.unnest()
	return c.run(m, NewList(items))
}

// collecting makes a factory of collectors. They see the factory's arguments.
func collecting(run func(m *Machine, items *List, args []Value) Value) Method {
	return func(m *Machine, args []Value) Value {
		args = m.clone(args)
		return Ref(&collector{func(m *Machine, items *List) Value { return run(m, items, args) }})
	}
}

func asFunction(v Value) *closure    { return v.ref.(*closure) }
func asCollector(v Value) *collector { return v.ref.(*collector) }

func collectorsMethods() Methods {
	joining := collecting(func(m *Machine, items *List, args []Value) Value {
		args = slices.Concat(args, make([]Value, 3))
		return String(args[1].Text() + m.joined(items, args[0].Text()) + args[2].Text())
	})
	methods := Methods{
		"static Collector toList()": collecting(func(m *Machine, items *List, _ []Value) Value {
			return Ref(NewList(m.clone(items.Values)))
		}),
		"static Collector toSet()": collecting(func(m *Machine, items *List, _ []Value) Value {
			return Ref(m.newSet("HashSet", items.Values))
		}),
		"static Collector counting()": collecting(func(_ *Machine, items *List, _ []Value) Value { return Long(int64(items.Len())) }),
		"static Collector joining()":  joining, "static Collector joining(String)": joining,
		"static Collector joining(String,String,String)": joining,
		"static Collector toCollection(Function)": collecting(func(m *Machine, items *List, args []Value) Value {
			result := nonNull(asFunction(args[0]).call(m))
			addAll(m, reader[mutableCollection]()(result), items)
			return result
		}),
		"static Collector mapping(Function,Collector)": collecting(func(m *Machine, items *List, args []Value) Value {
			return asCollector(args[1]).collect(m, transformed(m, items, asFunction(args[0])))
		}),
		"static Collector collectingAndThen(Collector,Function)": collecting(func(m *Machine, items *List, args []Value) Value {
			return asFunction(args[1]).call(m, asCollector(args[0]).collect(m, items.Values))
		}),
	}
	for name, sign := range map[string]int{"minBy": -1, "maxBy": +1} {
		methods["static Collector "+name+"(Function)"] = collecting(func(m *Machine, items *List, args []Value) Value {
			return Ref(present(extreme(m, items, asFunction(args[0]), sign)))
		})
	}
	for name, k := range numberFamilies {
		methods["static Collector summing"+name+"(Function)"] = collecting(func(m *Machine, items *List, args []Value) Value {
			return total(transformed(m, items, asFunction(args[0])), k)
		})
		methods["static Collector summarizing"+name+"(Function)"] = collecting(func(m *Machine, items *List, args []Value) Value {
			return Ref(summarize(m, name, NewList(transformed(m, items, keyAs(m, asFunction(args[0]), k)))))
		})
		methods["static Collector averaging"+name+"(Function)"] = collecting(func(m *Machine, items *List, args []Value) Value {
			return Double(total(transformed(m, items, asFunction(args[0])), kindDouble).Double() / float64(max(items.Len(), 1)))
		})
	}
	return methods
}

func groupingMethods() Methods {
	grouping := func(always ...Value) Method {
		return collecting(func(m *Machine, items *List, args []Value) Value {
			groups := grouped(m, items, asFunction(args[0]), hashMapClass)
			for _, key := range always {
				update(m, groups, key, cmp.Or(groups.Lookup(m, key), Ref(NewList(nil))))
			}
			for i := 0; i < len(groups.entries) && len(args) > 1; i++ {
				e := &groups.entries[i]
				e.value = asCollector(args[1]).collect(m, e.value.List().Values)
			}
			return Ref(groups)
		})
	}
	duplicate := &closure{run: func(m *Machine, args []Value) Value {
		Throw("IllegalStateException", "Duplicate key (attempted merging values %s and %s)", m.ToString(args[0]), m.ToString(args[1]))
		return Null
	}}
	toMap := collecting(func(m *Machine, items *List, args []Value) Value {
		result, combine := m.newMap(hashMapClass), asFunction(slices.Concat(args, []Value{Ref(duplicate)})[2])
		if len(args) > 3 {
			result = reader[*Map]()(nonNull(asFunction(args[3]).call(m)))
		}
		for _, v := range items.Values {
			merge(m, result, asFunction(args[0]).call(m, v), nonNull(asFunction(args[1]).call(m, v)), combine)
		}
		return Ref(result)
	})
	return Methods{
		"static Collector groupingBy(Function)":                       grouping(),
		"static Collector groupingBy(Function,Collector)":             grouping(),
		"static Collector partitioningBy(Function)":                   grouping(Bool(false), Bool(true)),
		"static Collector partitioningBy(Function,Collector)":         grouping(Bool(false), Bool(true)),
		"static Collector toMap(Function,Function)":                   toMap,
		"static Collector toMap(Function,Function,Function)":          toMap,
		"static Collector toMap(Function,Function,Function,Function)": toMap,
	}
}
