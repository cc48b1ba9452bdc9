package painless

// position is an offset in the source.
type position int

func (p position) offset() int { return int(p) }

type node interface{ offset() int }

type expression interface {
	node
	compile(c *compiler) typed
}

type statement interface {
	node
	compile(c *compiler) action
}

type (
	literal struct {
		position
		value Value
	}
	regexLiteral struct {
		position
		text string
	}
	listLiteral struct {
		position
		items []expression
	}
	mapLiteral struct {
		position
		keysAndValues []expression
	}
	variable struct {
		position
		name string
	}
	unary struct {
		position
		operator string
		operand  expression
	}
	binary struct {
		position
		operator    string
		left, right expression
	}
	conditional struct {
		position
		condition, then, otherwise expression
	}
	conversion struct {
		position
		class   *Class
		operand expression
	}
	instanceOf struct {
		position
		class   *Class
		operand expression
	}
	// assignment has no operator for a plain "=". It stands for ++ and -- too.
	assignment struct {
		position
		target    expression
		operator  string
		value     expression
		yieldsOld bool
	}
	field struct {
		position
		object   expression
		name     string
		nullSafe bool
	}
	index struct {
		position
		object, key expression
	}
	methodCall struct {
		field
		arguments []expression
	}
	// staticUse is a static field if arguments is nil, and else a static method or a constructor.
	staticUse struct {
		position
		class     *Class
		name      string
		arguments []expression
	}
	functionCall struct {
		position
		name      string
		arguments []expression
	}
	// newArray has sizes, or else items.
	newArray struct {
		position
		class        *Class
		sizes, items []expression
	}
	lambda struct{ *definition }
	// reference is Class::name, variable::name, or with neither, this::name.
	reference struct {
		position
		class    *Class
		variable expression
		name     string
	}
)

type (
	block struct {
		position
		statements []statement
	}
	evaluation struct{ expression }
	// declaration has a nil value where there is no initialiser.
	declaration struct {
		position
		class *Class
		name  string
		value expression
	}
	// declarations is "int a, b", which is no scope of its own.
	declarations struct{ block }
	branch       struct {
		position
		condition       expression
		then, otherwise statement
	}
	// loop is any of for, while and do. Every part may be nil.
	loop struct {
		position
		start, step, body statement
		condition         expression
		bodyFirst         bool
	}
	forEach struct {
		declaration
		body statement
	}
	jump struct {
		position
		flow flow
	}
	returning struct {
		position
		value expression
	}
	throwing struct {
		position
		value expression
	}
	attempt struct {
		position
		body     statement
		handlers []handler
	}
	handler struct {
		declaration
		body statement
	}
)

// definition is a function, a lambda or the script itself.
type definition struct {
	position
	name       string
	returns    *Class
	parameters []declaration
	body       *block
}
