package mapping

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// IndexSort is the index.sort settings. A list that is not empty has an item for each field.
type IndexSort struct {
	Fields  []string `json:"Fields"`
	Orders  []string `json:"Orders"`
	Modes   []string `json:"Modes"`
	Missing []string `json:"Missing"`
}

// indexSortFrom reads an IndexSort from the settings of an index.
func indexSortFrom(index settings.Values) IndexSort {
	return IndexSort{
		Fields: settings.SortField.Get(index), Orders: settings.SortOrder.Get(index),
		Modes: settings.SortMode.Get(index), Missing: settings.SortMissing.Get(index),
	}
}

func (m *Mapping) checkIndexSort() error {
	s := m.settings.Sort
	for i, list := range [][]string{s.Orders, s.Modes, s.Missing} {
		if len(list) > 0 && len(list) != len(s.Fields) {
			return compat.IllegalArgument("index.sort.field:%v index.sort.%s:%v, size mismatch", s.Fields,
				[]string{"order", "mode", "missing"}[i], list)
		}
	}
	for _, name := range s.Fields {
		if err := m.checkSortField(name); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mapping) checkSortField(name string) error {
	switch f := m.fields[name]; {
	case f == nil:
		return compat.IllegalArgument("unknown index sort field:[%s]", name)
	case f.Name != name:
		return compat.IllegalArgument("Cannot use alias [%s] as an index sort field", name)
	case f.nested != nil:
		return compat.IllegalArgument("cannot apply index sort to field [%s] under nested object", name)
	case !f.DocValues:
		return compat.IllegalArgument("docvalues not found for index sort field:[%s]", name)
	case f.Values.column().Kind == Unmapped || f.Values.column().Kind.IsGeo():
		return compat.IllegalArgument("invalid index sort field:[%s]", name)
	}
	return nil
}

// IndexSortKeys returns the keys of the index's sort, if it has one.
func (m *Mapping) IndexSortKeys() (keys []search.SortKey) {
	s := m.settings.Sort
	if len(s.Fields) == 0 {
		s = m.modeSort()
	}
	for i, name := range s.Fields {
		says := func(list []string, word string) bool { return len(list) > 0 && list[i] == word }
		key := search.SortKey{By: search.ByValue, Descending: says(s.Orders, "desc"), NullsFirst: says(s.Missing, "_first")}
		key.Missing.Null = true
		if name == SeriesField && m.series != nil {
			key.Source = values.Column(name, values.Terms)
		} else if f := m.fields[name]; f != nil {
			key.Source = values.Column(name, f.Values.column().Kind.Type())
		}
		if says(s.Modes, "max") || key.Descending && !says(s.Modes, "min") {
			key.Mode = values.Max
		}
		keys = append(keys, key)
	}
	return keys
}
