package mapping

import "testing"

// The first release stored this after an update had given the nested object subobjects:false.
func TestNestedObjectWithoutSubobjectsLoads(t *testing.T) {
	const stored = `{"properties":{"n":{"type":"nested","properties":{"a":{"type":"long"},"a.b":{"type":"long"}}}}}`
	m, err := Load([]byte(stored), DefaultSettings())
	if err != nil {
		t.Fatal(err)
	}
	if string(m.JSON()) != stored || !m.defines("n.a") || !m.defines("n.a.b") {
		t.Errorf("loaded %s", m.JSON())
	}
	extended, err := m.Merge([]byte(`{"properties":{"later":{"type":"long"}}}`))
	if err == nil {
		err = extended.CheckStorage(m)
	}
	if err != nil {
		t.Errorf("a later field gave %v", err)
	}
}
