package load

import (
	"context"
	"net/http"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cmd/internal/client"
)

// mappedTypes returns the kinds that the index's own fields ask for.
func (l *loader) mappedTypes(ctx context.Context) (map[string]kind, error) {
	var reply struct {
		Fields map[string]map[string]struct{}
	}
	err := l.server.Get(ctx, client.Path(l.Index, "_field_caps")+"?fields=*&ignore_unavailable=true", &reply)
	if err != nil && client.Status(err) != http.StatusForbidden {
		return nil, err
	}
	kinds := map[string]kind{}
	for name, types := range reply.Fields {
		for fieldType := range types {
			switch fieldType {
			case "long", "integer", "short", "byte":
				kinds[name] = integer
			case "double", "float", "half_float", "scaled_float":
				kinds[name] = decimal
			case "boolean":
				kinds[name] = boolean
			case "date", "date_nanos":
				kinds[name] = date
			case "dense_vector":
				kinds[name] = vector
			default:
				kinds[name] = text
			}
		}
	}
	return kinds, nil
}

var fieldOfKind = map[kind]string{
	text:    `{"type":"text","fields":{"keyword":{"type":"keyword","ignore_above":256}}}`,
	integer: `{"type":"long"}`,
	decimal: `{"type":"double"}`,
	boolean: `{"type":"boolean"}`,
	date:    `{"type":"date"}`,
	vector:  `{"type":"dense_vector"}`,
}

// mapColumns maps the columns that have no field yet. With dynamic mapping, a column of prices that
// starts with 3 would be searched as whole numbers. It does nothing if the index has its own rules
// for new fields.
func (l *loader) mapColumns(ctx context.Context, columns []column) error {
	// The error is ignored: either the index exists or is a data stream, or the first write reports
	// the cause.
	_ = l.server.Do(ctx, http.MethodPut, client.Path(l.Index), nil, nil)
	var ruled map[string]struct{}
	err := l.server.Get(ctx, client.Path(l.Index, "_mapping")+"?filter_path=*.mappings.dynamic,*.mappings.dynamic_templates", &ruled)
	if status := client.Status(err); len(ruled) > 0 || status == http.StatusNotFound || status == http.StatusForbidden {
		return nil
	}
	if err != nil {
		return err
	}
	mapped, err := l.mappedTypes(ctx)
	if err != nil {
		return err
	}
	var mapping struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	mapping.Properties = map[string]json.RawMessage{}
	for _, c := range columns {
		if _, ok := mapped[c.name]; !ok && c.kind != "" {
			mapping.Properties[c.name] = json.RawMessage(fieldOfKind[c.kind])
		}
	}
	if len(mapping.Properties) == 0 {
		return nil
	}
	return l.server.Do(ctx, http.MethodPut, client.Path(l.Index, "_mapping"), mapping, nil)
}
