package painless

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Method is the body of a method. The receiver, if any, is the first argument.
// Arguments have been converted to the declared types, and are only valid during the call.
type Method func(m *Machine, args []Value) Value

// Methods maps declarations to bodies. As in Painless, overloads differ only in
// their number of parameters. The forms are:
//
//	int indexOf(String,int)    static double abs(double)    new(Collection)    static double PI
//
// Names that share a body are joined by "|". A parameter may be null if it is
// def, or if its type ends in "?".
type Methods map[string]Method

// Class is a type that scripts know.
type Class struct {
	Name, FullName string

	primitive kind   // of int and the like
	box       *Class // of a primitive
	unboxed   kind   // of Integer and the like
	element   *Class // of an array
	parents   []*Class
	declared  []func() Methods
	members   func() map[memberKey]*member
	array     func() *Class
}

// NewClass defines a class. Its methods are only asked for once a script needs them.
func NewClass(fullName string, methods func() Methods, parents ...*Class) *Class {
	c := &Class{Name: strings.ReplaceAll(fullName[strings.LastIndexByte(fullName, '.')+1:], "$", "."), FullName: fullName, parents: parents}
	if methods != nil {
		c.declare(methods)
	}
	c.members = sync.OnceValue(c.collectMembers)
	c.array = sync.OnceValue(func() *Class {
		array := NewClass(fullName+"[]", nil, anyArrayClass)
		array.element = c
		return array
	})
	return c
}

// Type returns a class of the library.
func Type(name string) *Class { return lookUpClass(name, nil) }

func (c *Class) declare(methods func() Methods) { c.declared = append(c.declared, methods) }

func (c *Class) String() string { return c.Name }

func (c *Class) extends(other *Class) bool {
	return c == other || other == objectClass || other == defClass ||
		slices.ContainsFunc(c.parents, func(parent *Class) bool { return parent.extends(other) })
}

// zero is what a variable holds before it is assigned.
func (c *Class) zero() Value { return Value{kind: c.primitive} }

// lookUpClass returns nil for a name that is no type.
func lookUpClass(name string, extra []*Class) *Class {
	if element, ok := strings.CutSuffix(name, "[]"); ok {
		if c := lookUpClass(element, extra); c != nil {
			return c.array()
		}
		return nil
	}
	if i := slices.IndexFunc(extra, func(c *Class) bool { return c.Name == name }); i >= 0 {
		return extra[i]
	}
	return classes[name]
}

type memberKey struct {
	name   string
	arity  int // without the receiver
	static bool
}

const (
	constructorName = "new"
	fieldArity      = -1
)

// member is a method or static field, as one class has it.
type member struct {
	owner      *Class
	returns    *Class
	parameters []parameter
	body       Method
	indexes    bool // looks at one place of a string, and so is not charged for its length
}

type parameter struct {
	class    *Class
	nullable bool
}

func (c *Class) collectMembers() map[memberKey]*member {
	members, parents := map[memberKey]*member{}, c.parents
	if len(parents) == 0 && c != objectClass {
		parents = []*Class{objectClass}
	}
	for _, parent := range slices.Backward(parents) {
		for key, inherited := range parent.members() {
			if !key.static {
				members[key] = &member{
					owner: c, returns: inherited.returns, parameters: inherited.parameters, body: inherited.body,
					indexes: inherited.indexes,
				}
			}
		}
	}
	for _, methods := range c.declared {
		maps.Copy(members, readMethods(c, methods(), nil))
	}
	return members
}

func readMethods(owner *Class, methods Methods, extra []*Class) map[memberKey]*member {
	members := map[memberKey]*member{}
	// A class outside the library is def to the compiler, which then resolves its methods as they run.
	named := func(name string) *Class {
		if c := lookUpClass(name, extra); c != nil {
			return c
		}
		return defClass
	}
	for declaration, body := range methods {
		declaration, static := strings.CutPrefix(declaration, "static ")
		head, list, isMethod := strings.Cut(strings.TrimSuffix(declaration, ")"), "(")
		m, key := &member{owner: owner, returns: owner, body: body}, memberKey{arity: fieldArity, static: static || head == constructorName}
		if returns, names, ok := strings.Cut(head, " "); ok {
			m.returns, head = named(returns), names
		}
		for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
			name, nullable := strings.CutSuffix(name, "?")
			m.parameters = append(m.parameters, parameter{named(name), nullable || name == "def"})
		}
		if isMethod {
			key.arity = len(m.parameters)
		}
		m.indexes = head == "length" || head == "charAt"
		for key.name = range strings.SplitSeq(head, "|") {
			members[key] = m
		}
	}
	return members
}

// invoke converts the arguments after the first skip in place, and runs the body.
func (mem *member) invoke(m *Machine, args []Value, skip int) Value {
	for i, p := range mem.parameters {
		arg := &args[skip+i]
		if arg.kind == kindNull && !p.nullable {
			throwNull()
		}
		if p.class != defClass && arg.kind != p.class.primitive {
			*arg = cast(*arg, p.class, false)
		}
	}
	for i := range args {
		if args[i].kind == kindString && !mem.indexes {
			m.Spend(int(args[i].bits) / bytesPerStep)
		}
	}
	result := mem.body(m, args)
	if mem.returns == stringClass {
		m.Allocate(int(result.bits))
	}
	return result
}
