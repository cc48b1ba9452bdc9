// Package painless compiles and runs Elasticsearch's scripting language.
//
// Source is lexed, parsed into a tree, and compiled to closures over unboxed
// Values. Every Value knows its Java type, so operators dispatch on that; static
// types only decide conversions, and which mistakes are caught before running.
//
// A script reaches nothing but its variables and the methods in the library's
// tables (lib_*.go). Its steps, depth and memory are bounded: see machine.go.
package painless

import (
	"slices"
	"strings"
)

// Context is a place where scripts run. It must not change once it has been used.
type Context struct {
	Name string
	// Variables are declared as in Java: "Map params". Scripts cannot assign to them.
	Variables []string
	// Returns is the type that results are converted to; "void" drops them.
	Returns string
	// Functions can be called without a receiver.
	Functions Methods
	// Classes can be named, beside those of the library.
	Classes []*Class
}

// Program is a compiled script. It is immutable; a Machine runs it.
type Program struct {
	language string
	source   string
	main     *function
	body     statement  // nil if the script has functions
	only     expression // the whole script as one expression, or nil
	used     map[string]bool
	varies   bool
}

// Compile returns a script_exception for source that is not a valid script.
func Compile(source string, context *Context) (p *Program, err error) {
	defer catchMistake(Language, source, &err)
	c := newCompiler(context)
	varies := slices.ContainsFunc(lex(source), func(t token) bool { return t.kind == tokenName && slices.Contains(varying, t.text) })
	definitions := parseScript(source, c.class)
	only := onlyExpression(definitions)
	program := &Program{language: Language, source: source, main: c.script(definitions), only: only, used: c.used, varies: varies}
	if len(definitions) == 1 {
		program.body = definitions[0].body
	}
	return program, nil
}

// CheckSyntax is Compile for a script whose context is not known yet, but may have some classes.
func CheckSyntax(source string, classes []*Class) (err error) {
	defer catchMistake(Language, source, &err)
	parseScript(source, func(name string) *Class { return lookUpClass(name, classes) })
	return nil
}

func catchMistake(language, source string, err *error) {
	if failure := recover(); failure != nil {
		compileError, ok := failure.(*compileError)
		if !ok {
			panic(failure)
		}
		*err = scriptError("compile error", language, source, compileError.at, compileError.cause)
	}
}

// Varies reports whether the script may use the current time or random numbers.
func (p *Program) Varies() bool { return p.varies }

// varying lists the names through which a script can do that.
var varying = strings.Fields(
	"random Random randomUUID randomScore shuffle currentTimeMillis nanoTime Date Calendar GregorianCalendar " +
		"decayDateLinear decayDateExp decayDateGauss")

// Uses reports whether the script names a variable or function of its context.
func (p *Program) Uses(name string) bool { return p.used[name] }
