package mapping

import "maps"

// unsettledError says that a value cannot be indexed until it has set its field's fieldType.settled parameter.
type unsettledError struct {
	value string // of the parameter, as JSON
}

func (*unsettledError) Error() string { return "the first value completes the field's mapping" }

func (d *definition) isUnsettled() bool {
	return d.kind.settled != nil && d.value(d.kind.settled) == d.kind.settled.fallback
}

// settle adds the field with its parameter set, unless an earlier value of the document has.
func (p *documentParser) settle(f *Field, value string) error {
	if p.addition != nil {
		if d := p.addition.children[f.Name]; d != nil && !d.isUnsettled() {
			return nil
		}
	}
	d := newDefinition(f.Name, f.definition.kind)
	d.values = maps.Clone(f.definition.values)
	d.values[d.kind.settled] = value
	return p.add(d)
}
