package painless

import "strings"

// The classes that the language itself refers to. They are set by init, since
// their methods refer back to them.
var (
	defClass, voidClass, nullClass, booleanType, intType                  *Class
	objectClass, stringClass, exceptionClass, closureClass, anyArrayClass *Class
	arrayListClass, mapClass, hashMapClass, linkedMapClass, treeMapClass  *Class

	classes         = map[string]*Class{}
	classOfKind     [kindObject]*Class
	primitiveOfKind [kindString]*Class
)

// define adds a class to the library. Its parents come by name.
func define(fullName string, methods func() Methods, parents ...string) *Class {
	c := NewClass(fullName, methods)
	for _, parent := range parents {
		c.parents = append(c.parents, classes[parent])
	}
	classes[c.Name], classes[strings.ReplaceAll(fullName, "$", ".")] = c, c
	return c
}

func init() {
	objectClass = define("java.lang.Object", objectMethods)
	defClass, voidClass, nullClass = define("def", nil), define("void", nil), NewClass("null", nil)
	defClass.members = func() map[memberKey]*member { return nil }
	define("java.lang.Comparable", comparableMethods)
	defineNumbers()
	defineExceptions()
	defineText()
	defineFunctions()
	defineCollections()
	defineMaps()
	defineStreams()
	defineTime()
	defineUtilities()
	defineTextUtilities()
	defineNumberFormats()
	defineWriteFields()
	booleanType, intType = classes["boolean"], classes["int"]
}

func objectMethods() Methods {
	return Methods{
		"boolean equals(def)": Run2((*Machine).Equal),
		"int hashCode()":      Run1(func(m *Machine, v Value) int { return int(m.hashCode(v)) }),
		"String toString()":   Run1((*Machine).ToString),
	}
}

func comparableMethods() Methods { return Methods{"int compareTo(def)": Run2((*Machine).Compare)} }

func defineExceptions() {
	// Each line is a class and its subclasses.
	const hierarchy = `Object Exception
		Exception RuntimeException ParseException
		RuntimeException ArithmeticException ClassCastException ConcurrentModificationException DateTimeException IllegalArgumentException
		RuntimeException IllegalStateException IndexOutOfBoundsException NegativeArraySizeException NoSuchElementException
		RuntimeException NullPointerException UnsupportedOperationException
		IllegalArgumentException NumberFormatException IllegalFormatException
		IndexOutOfBoundsException ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException
		DateTimeException DateTimeParseException UnsupportedTemporalTypeException ZoneRulesException`
	for line := range strings.Lines(hierarchy) {
		names := strings.Fields(line)
		for _, name := range names[1:] {
			define("java.lang."+name, func() Methods { return exceptionMethods(classes[name]) }, names[0])
		}
	}
	exceptionClass = classes["Exception"]
}

func exceptionMethods(class *Class) Methods {
	return Methods{
		"new()":        func(*Machine, []Value) Value { return Ref(&exception{class: class}) },
		"new(String?)": Func1(func(message Value) *exception { return &exception{class: class, message: message} }),
		"String getMessage|getLocalizedMessage()": Func1(func(e *exception) Value { return e.message }),
	}
}

func (e *exception) String() string {
	if e.message.IsNull() {
		return e.class.FullName
	}
	return e.class.FullName + ": " + e.message.Text()
}
