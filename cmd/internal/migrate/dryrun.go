package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// explainRefusal lists all that is wrong with an index that could not be created.
func (m *migration) explainRefusal(ctx context.Context, i *index, refusal error) error {
	refused := m.refusedParts(ctx, i)
	if len(refused) == 0 {
		return refusal
	}
	for _, part := range refused {
		m.meter.Printf("%s: %s", i.name, part)
	}
	return problem("taut would refuse the parts above")
}

// refusedParts tries each setting and top-level field separately on the scratch node, because the
// refusal of a whole index names only the first problem.
func (m *migration) refusedParts(ctx context.Context, i *index) (refused []string) {
	known := m.workingSettings(i)
	for _, name := range slices.Sorted(maps.Keys(known)) {
		value := settings.Values{name: settings.Text(i.setting(name))}
		err := cmp.Or(settings.Index.Validate(value), settings.Index.CheckUnused(value))
		if err != nil && (i.setting(name) != "" || settings.Index.Lookup(name) == nil) {
			refused = append(refused, fmt.Sprintf("setting [%s]: %v (see --skip-setting)", name, err))
			delete(known, name)
		}
	}
	var fields object
	_ = json.Unmarshal(i.Mappings["properties"], &fields) // there may be none
	rest := maps.Clone(i.Mappings)
	delete(rest, "properties")
	// The index sort is left out, because it needs its fields when the index is created.
	maps.DeleteFunc(known, func(name string, _ json.RawMessage) bool { return compat.Match("index.sort.*", name) })
	body := indexBody{Settings: known, Mappings: rest}
	if err := m.target.Do(ctx, http.MethodPut, client.Path(i.name)+"?verbatim", body, nil); err != nil {
		return append(refused, err.Error())
	}
	// There are two passes, because a field may depend on one that sorts after it.
	for _, last := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			mapping := map[string]object{"properties": {name: fields[name]}}
			err := m.target.Do(ctx, http.MethodPut, client.Path(i.name, "_mapping"), mapping, nil)
			if err == nil {
				delete(fields, name)
			} else if last {
				refused = append(refused, fmt.Sprintf("field [%s]: %v", name, err))
			}
		}
	}
	return refused
}
