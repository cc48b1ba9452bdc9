package mapping

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var (
	relations = &parameter{name: "relations", fallback: "{}", read: readRelations, mayChange: onlyAddsRelations}

	joinType = &fieldType{name: "join", build: buildJoin, parameters: []*parameter{
		flag("eager_global_ordinals", true).changing(freely).alwaysShown(), relations, meta,
	}}
)

// Join is the relations between an index's documents. The field itself holds
// each document's name in them.
type Join struct {
	Field   *Field
	parents map[string]string // by child
	ids     map[string]*Field // by parent
}

// Join returns the index's join field, or nil.
func (m *Mapping) Join() *Join { return m.join }

// Parent returns the name of a child's parent.
func (j *Join) Parent(child string) (parent string, ok bool) {
	parent, ok = j.parents[child]
	return parent, ok
}

// Children returns the names of a parent's children, in order.
func (j *Join) Children(parent string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(j.parents)), func(child string) bool { return j.parents[child] != parent })
}

// IDField names the field that holds a parent's id, in it and in its children.
func (j *Join) IDField(parent string) string { return j.Field.Name + "#" + parent }

func readRelations(r *parse.Reader) (string, error) {
	all := map[string]json.RawMessage{}
	err := r.Object(func(parent string) error {
		var children []string
		err := r.Strings(&children)
		all[parent], _ = json.Marshal(children)
		if len(children) == 1 {
			all[parent] = []byte(quote(children[0]))
		}
		return err
	})
	text, _ := json.Marshal(all)
	return string(text), err
}

// parentsOf reads what readRelations wrote.
func parentsOf(text string) (map[string]string, error) {
	parents := map[string]string{}
	return parents, parse.Read([]byte(text), func(r *parse.Reader) error {
		return r.Object(func(parent string) error {
			var children []string
			err := r.Strings(&children)
			for _, child := range children {
				if _, taken := parents[child]; taken {
					return compat.IllegalArgument("[%s] cannot have multiple parents", child)
				}
				parents[child] = parent
			}
			return err
		})
	})
}

// onlyAddsRelations allows new children, and new parents that were nothing before.
func onlyAddsRelations(from, to string) bool {
	before, _ := parentsOf(from)
	after, _ := parentsOf(to)
	oldParents := slices.Collect(maps.Values(before))
	for child, parent := range after {
		_, wasChild := before[parent]
		if before[child] == "" && (slices.Contains(oldParents, child) || wasChild && !slices.Contains(oldParents, parent)) {
			return false
		}
	}
	maps.DeleteFunc(before, func(child, parent string) bool { return after[child] == parent })
	return len(before) == 0
}

func buildJoin(d *definition, f *Field, m *Mapping) (Values, error) {
	if m.join != nil {
		return nil, compat.IllegalArgument("Only one [parent-join] field can be defined per index, got [%s, %s]", m.join.Field.Name, f.Name)
	}
	if lastPart(f.Name) != f.Name || len(d.children) > 0 {
		return nil, compat.IllegalArgument("join field [%s] cannot be added inside an object, or have multi-fields", f.Name)
	}
	parents, err := parentsOf(d.value(relations))
	if err != nil {
		return nil, err
	}
	m.join = &Join{f, parents, map[string]*Field{}}
	for _, parent := range slices.Compact(slices.Sorted(maps.Values(parents))) {
		ids := metadataTerms(m.join.IDField(parent), true)
		ids.Type, m.join.ids[parent] = "parent", ids
		if err := m.register(ids, nil); err != nil {
			return nil, err
		}
	}
	f.indexTerms(document.Docs)
	f.takesObjects, f.add = true, m.join.add
	return plainKeywords, nil
}

func (j *Join) add(w *writer, f *Field, value parse.Scalar) error {
	name, parentID, err := readJoinValue(value)
	parent, isChild := j.parents[name]
	switch {
	case err != nil:
		return err
	case !isChild && j.ids[name] == nil:
		return compat.IllegalArgument("unknown join name [%s] for field [%s]", name, f.Name)
	case isChild && parentID == "":
		return compat.IllegalArgument("[parent] is missing for join field [%s]", f.Name)
	case isChild && len(w.routing) == 0:
		return compat.IllegalArgument("[routing] is missing for join field [%s]", f.Name)
	case max(len(name), len(parentID)) > document.MaxTermLength:
		return immenseTerm(f)
	case isChild:
		w.addTerm(j.ids[parent], []byte(parentID))
	}
	if ids := j.ids[name]; ids != nil {
		w.addTerm(ids, w.id)
	}
	w.addTerm(f, []byte(name))
	return w.requireSingleValue(f)
}

func readJoinValue(value parse.Scalar) (name, parentID string, err error) {
	if value.Kind != parse.Object {
		return value.Text, "", nil
	}
	err = readJSON(value, func(r *parse.Reader) error {
		return r.Options("join", parse.Options{
			parse.Var("name", r.String, &name),
			parse.Var("parent", r.String, &parentID),
			parse.Others(func(key string) error {
				if r.Absent() {
					return nil
				}
				return compat.IllegalArgument("unknown field name [%s] in join field", key)
			}),
		})
	})
	return name, parentID, err
}
