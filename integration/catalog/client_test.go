package catalog

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	_ "github.com/elastic/go-elasticsearch/v8/typedapi/some" // so that the module is there to be read
)

// client reads the source of the typed client. Reflection would not do: the members of a union
// are only in its comment, and paths are only in the code that builds them.
type client struct {
	t      *testing.T
	root   string
	shapes map[string]shape
}

func openClient(t *testing.T) *client {
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/elastic/go-elasticsearch/v8").Output()
	if err != nil {
		t.Fatal(err)
	}
	return &client{t: t, root: filepath.Join(strings.TrimSpace(string(folder)), "typedapi"), shapes: map[string]shape{}}
}

// parse returns the files that match a pattern below the client's root.
func (c *client) parse(pattern string) (files []*ast.File) {
	paths, _ := filepath.Glob(filepath.Join(c.root, pattern)) // the pattern is valid
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			c.t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

// shape is a type of the client. At most one of its parts is set; with none, it is a scalar.
type shape struct {
	name    string
	options []option // of a struct
	members []string // of a union
	values  []string // of an enumeration
	element string   // of a list
	entry   string   // of a map
	tag     string   // what a struct gives as its "type"
	keyed   string   // of a struct that also has a field's name as a key: the type of that key's value
}

type option struct {
	key, typeName string
	required      bool
}

// shapeOf describes a type, which is written as in Go. "core/search.Request" names a request's body.
func (c *client) shapeOf(name string) shape {
	if _, known := c.shapes[name]; !known {
		c.shapes[name] = c.readShape(name)
	}
	return c.shapes[name]
}

func (c *client) readShape(name string) shape {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "*"), "types.")
	if element, isList := strings.CutPrefix(name, "[]"); isList {
		return shape{name: name, element: element}
	}
	if strings.HasPrefix(name, "map[") {
		_, entry, _ := strings.Cut(name, "]")
		return shape{name: name, entry: entry}
	}
	folder, local, qualified := strings.Cut(name, ".")
	switch {
	case local == "Request":
		s := declared(c.parse(folder+"/request.go"), local)
		s.name = name
		return s
	case qualified:
		return shape{name: name, values: enumerated(c.parse("types/enums/" + folder + "/*.go"))}
	}
	s := declared(c.parse("types/"+strings.ToLower(name)+".go"), name)
	if len(s.members) == 1 {
		return c.shapeOf(s.members[0])
	}
	return s
}

func enumerated(files []*ast.File) (values []string) {
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.CompositeLit); ok && len(literal.Elts) == 1 && stringIn(literal.Elts[0]) != "" {
				values = append(values, stringIn(literal.Elts[0]))
			}
		}
	}
	return values
}

// declared describes the type that some files declare under a name. An alias is a union of one.
func declared(files []*ast.File, name string) shape {
	s := shape{name: name}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.GenDecl:
				if spec, ok := node.Specs[0].(*ast.TypeSpec); ok && spec.Name.Name == name {
					s.read(spec.Type, node.Doc.Text())
				}
			case *ast.AssignStmt:
				if spell(node.Lhs[0]) == "tmp.Type" {
					s.tag = stringIn(node.Rhs[0])
				}
			}
		}
	}
	return s
}

func (s *shape) read(definition ast.Expr, comment string) {
	structure, isStruct := definition.(*ast.StructType)
	switch {
	case isStruct:
		s.options = []option{}
		for _, field := range structure.Fields.List {
			s.addOption(field)
		}
	case spell(definition) == "any":
		for line := range strings.Lines(comment) {
			if strings.HasPrefix(line, "\t") {
				s.members = append(s.members, strings.TrimSpace(line))
			}
		}
	default:
		s.members = []string{spell(definition)}
	}
}

func (s *shape) addOption(field *ast.Field) {
	key, optional := strings.CutSuffix(reflect.StructTag(stringIn(field.Tag)).Get("json"), ",omitempty")
	if key != "-" {
		s.options = append(s.options, option{key: key, typeName: spell(field.Type), required: !optional})
	} else if !strings.HasPrefix(field.Names[0].Name, "Additional") { // those are for plugins
		_, s.keyed, _ = strings.Cut(spell(field.Type), "]")
	}
}

// stringIn returns the value of a string literal, and "" for any other expression.
func stringIn(e ast.Expr) string {
	text, _ := strconv.Unquote(spell(e))
	return text
}

// endpoint is one method of the client, such as indices.get_alias.
type endpoint struct {
	name       string
	routes     []route
	parameters []option
}

// route has a path such as /{index}/_alias.
type route struct{ method, path string }

func (c *client) endpoints() (all []endpoint) {
	for _, file := range c.parse("*/*/*.go") {
		var e endpoint
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				e.read(function)
			}
		}
		if e.routes != nil {
			all = append(all, e)
		}
	}
	return all
}

// read takes what one function of an endpoint's package says about it.
func (e *endpoint) read(function *ast.FuncDecl) {
	var path string
	for node := range ast.Preorder(function) {
		switch node := node.(type) {
		case *ast.CallExpr:
			switch spell(node.Fun) {
			case "instrument.BeforeRequest":
				e.name = stringIn(node.Args[1])
			case "path.WriteString":
				variable, isVariable := strings.CutPrefix(spell(node.Args[0]), "r.")
				if isVariable {
					path += "{" + variable + "}"
				} else {
					path += stringIn(node.Args[0])
				}
			case "r.values.Set":
				e.addParameter(stringIn(node.Args[0]), function)
			}
		case *ast.AssignStmt:
			if method, ok := strings.CutPrefix(spell(node.Rhs[0]), "http.Method"); ok {
				e.routes = append(e.routes, route{strings.ToUpper(method), path})
				path = ""
			}
		}
	}
}

func spell(e ast.Expr) string { return types.ExprString(e) }

func (e *endpoint) addParameter(key string, setter *ast.FuncDecl) {
	// By a fault of the client, some setters of lists write "expand_wildcards" in place of their own key.
	if key == "expand_wildcards" && setter.Name.Name != "ExpandWildcards" {
		key = strings.ToLower(setter.Name.Name)
	}
	e.parameters = append(e.parameters, option{key: key, typeName: strings.TrimPrefix(spell(setter.Type.Params.List[0].Type), "...")})
}
