package painless

import "unicode/utf16"

// staticClass is the type of a literal: int, not Integer.
func staticClass(v Value) *Class {
	if v.kind <= kindDouble {
		return primitiveOfKind[v.kind]
	}
	return v.Class()
}

// widens reports whether Java converts one primitive to another without a cast.
func widens(from, to kind) bool {
	return from == to || from.numeric() && to.numeric() && from < to && to != kindChar
}

// convert makes an expression of one type into one of another. What cannot be
// decided here is checked when it runs.
func convert(e typed, to *Class, explicit bool, at int) typed {
	from := e.class
	switch {
	case from == to || to == defClass || to == objectClass:
		return typed{e.eval, to, e.constant}
	case from.primitive == kindNull && to.primitive == kindNull && (from == nullClass || from.extends(to)):
		return typed{e.eval, to, nil}
	case !castable(e, to, explicit):
		failCast(at, "Cannot cast from [%s] to [%s].", from, to)
	case e.constant != nil && from.primitive.numeric() && to.primitive.numeric():
		return constantOf(e.constant.as(to.primitive))
	}
	eval, wanted := e.eval, to.primitive
	return typed{class: to, eval: func(m *Machine) Value {
		v := eval(m)
		if v.kind == wanted {
			return v
		}
		m.at = at
		return cast(v, to, explicit)
	}}
}

func castable(e typed, to *Class, explicit bool) bool {
	from := e.class
	switch source, target := max(from.primitive, from.unboxed), max(to.primitive, to.unboxed); {
	case from == defClass:
		return true
	case source.numeric() && target.numeric():
		fits := e.constant != nil && source == kindInt && target < kindInt && e.constant.as(target).bits == e.constant.bits
		return explicit || widens(source, target) || fits
	case source == kindChar && to == stringClass, from == stringClass && target == kindChar:
		return explicit
	case from.primitive != kindNull:
		return from.box.extends(to)
	case to.primitive != kindNull:
		return source == target || explicit && from != nullClass && to.box.extends(from)
	}
	return explicit && (to.extends(from) || from.FullName != stringClass.FullName && to != stringClass)
}

// cast converts a value as a def is converted.
func cast(v Value, to *Class, explicit bool) Value {
	target := max(to.primitive, to.unboxed)
	switch {
	case to == defClass:
		return v
	case v.kind == kindNull && to.primitive != kindNull:
		throwNull()
	case v.kind == kindNull || v.kind == target:
		return v
	case v.kind.numeric() && target.numeric() && (explicit || widens(v.kind, target)):
		return v.as(target)
	case explicit && v.kind == kindString && target == kindChar:
		if units := utf16.Encode([]rune(v.Text()[:min(v.bits, 5)])); len(units) == 1 {
			return char(units[0])
		}
		Throw("ClassCastException", "cannot cast java.lang.String with length not equal to one to char")
	case explicit && v.kind == kindChar && to == stringClass:
		return String(string(rune(v.bits)))
	case v.Class().extends(to):
		return v
	}
	how := "implicitly "
	if explicit {
		how = ""
	}
	Throw("ClassCastException", "cannot %scast def [%s] to %s", how, v.TypeName(), to.FullName)
	return Null
}

// promoted is the static type of an arithmetic result.
func promoted(a, b *Class) *Class {
	if x, y := max(a.primitive, a.unboxed), max(b.primitive, b.unboxed); x.numeric() && y.numeric() {
		return primitiveOfKind[max(x, y, kindInt)]
	}
	return defClass
}
