package painless

// Func1 makes a Method of a plain Go function, whose first
// argument is the receiver if there is one.
func Func1[A, R any](f func(A) R) Method {
	a, r := reader[A](), writer[R]()
	return func(_ *Machine, args []Value) Value { return r(f(a(args[0]))) }
}

// Func2 is Func1 for two arguments.
func Func2[A, B, R any](f func(A, B) R) Method {
	a, b, r := reader[A](), reader[B](), writer[R]()
	return func(_ *Machine, args []Value) Value { return r(f(a(args[0]), b(args[1]))) }
}

// Func3 is Func1 for three arguments.
func Func3[A, B, C, R any](f func(A, B, C) R) Method {
	a, b, c, r := reader[A](), reader[B](), reader[C](), writer[R]()
	return func(_ *Machine, args []Value) Value { return r(f(a(args[0]), b(args[1]), c(args[2]))) }
}

// Run1 is Func1 for a function that needs the Machine, to count its work or call a lambda.
func Run1[A, R any](f func(*Machine, A) R) Method {
	a, r := reader[A](), writer[R]()
	return func(m *Machine, args []Value) Value { return r(f(m, a(args[0]))) }
}

// Run2 is Run1 for two arguments.
func Run2[A, B, R any](f func(*Machine, A, B) R) Method {
	a, b, r := reader[A](), reader[B](), writer[R]()
	return func(m *Machine, args []Value) Value { return r(f(m, a(args[0]), b(args[1]))) }
}

// Run3 is Run1 for three arguments.
func Run3[A, B, C, R any](f func(*Machine, A, B, C) R) Method {
	a, b, c, r := reader[A](), reader[B](), reader[C](), writer[R]()
	return func(m *Machine, args []Value) Value { return r(f(m, a(args[0]), b(args[1]), c(args[2]))) }
}

func constant(v Value) Method { return func(*Machine, []Value) Value { return v } }

// receiver is the body of a method that returns the object that it was called on.
func receiver(_ *Machine, args []Value) Value { return args[0] }

// reader returns the function that unwraps a T.
func reader[T any]() func(Value) T {
	for _, candidate := range []any{
		Value.Bool, Value.Int, Value.Long, Value.Double, Value.float, Value.Text, Value.Time,
		func(v Value) rune { return rune(v.bits) }, func(v Value) Value { return v },
	} {
		if f, ok := candidate.(func(Value) T); ok {
			return f
		}
	}
	return func(v Value) T {
		object, ok := v.ref.(T)
		if !ok && v.kind != kindNull {
			Throw("ClassCastException", "class %s cannot be used here", v.TypeName())
		}
		return object
	}
}

// writer returns the function that wraps a T. A nil pointer must not be returned as a T.
func writer[T any]() func(T) Value {
	for _, candidate := range []any{
		Bool, Int, Long, Double, Float, String, Time,
		func(r rune) Value { return char(uint16(r)) }, func(v Value) Value { return v },
	} {
		if f, ok := candidate.(func(T) Value); ok {
			return f
		}
	}
	return func(object T) Value { return Ref(any(object).(Object)) }
}
