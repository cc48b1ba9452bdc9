package mapping

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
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
		switch f := m.fields[name]; {
		case f == nil:
			return compat.IllegalArgument("unknown index sort field:[%s]", name)
		case f.Name != name:
			return compat.IllegalArgument("Cannot use alias [%s] as an index sort field", name)
		case f.nested != nil:
			return compat.IllegalArgument("cannot apply index sort to field [%s] under nested object", name)
		case !f.DocValues:
			return compat.IllegalArgument("docvalues not found for index sort field:[%s]", name)
		case f.Values.column().Kind == Unmapped || f.Values.column().Kind == GeoPoint:
			return compat.IllegalArgument("invalid index sort field:[%s]", name)
		}
	}
	return nil
}
