package template

import (
	"encoding/json"
)

type contentView struct {
	Settings  json.RawMessage `json:"settings,omitempty"`
	Mappings  json.RawMessage `json:"mappings,omitempty"`
	Aliases   json.RawMessage `json:"aliases,omitempty"`
	Lifecycle json.RawMessage `json:"lifecycle,omitempty"`
}

// view prepares the content for output. A missing part is written as absent, or left out if absent is nil.
func (c *Content) view(flat bool, absent []byte) *contentView {
	or := func(part []byte) []byte {
		if part == nil {
			return absent
		}
		return part
	}
	v := &contentView{Settings: absent, Mappings: or(c.Mappings), Aliases: or(c.Aliases), Lifecycle: c.Lifecycle}
	if c.Settings != nil {
		v.Settings = c.Settings.AppendJSON(nil, flat)
	}
	return v
}

// JSON returns the template as it is shown, which Parse also reads.
func (t *Template) JSON(flatSettings bool) (json.RawMessage, error) {
	if t.Kind == Legacy {
		return json.Marshal(struct {
			Order    int64    `json:"order"`
			Version  *int64   `json:"version,omitempty"`
			Patterns []string `json:"index_patterns"`
			*contentView
		}{t.Rank(), t.Version, t.Patterns, t.view(flatSettings, []byte("{}"))})
	}
	content, composedOf := t.view(flatSettings, nil), []string(nil)
	if t.Kind == Index {
		composedOf = append([]string{}, t.ComposedOf...)
		if t.Settings == nil && len(t.Mappings)+len(t.Aliases)+len(t.Lifecycle) == 0 {
			content = nil
		}
	}
	return json.Marshal(struct {
		Patterns        []string        `json:"index_patterns,omitempty"`
		Content         *contentView    `json:"template,omitempty"`
		ComposedOf      []string        `json:"composed_of,omitzero"`
		Priority        *int64          `json:"priority,omitempty"`
		Version         *int64          `json:"version,omitempty"`
		Meta            json.RawMessage `json:"_meta,omitempty"`
		Stream          *Stream         `json:"data_stream,omitempty"`
		AllowAutoCreate *bool           `json:"allow_auto_create,omitempty"`
		MayLack         []string        `json:"ignore_missing_component_templates,omitempty"`
		Deprecated      *bool           `json:"deprecated,omitempty"`
	}{t.Patterns, content, composedOf, t.Priority, t.Version, t.Meta, t.Stream, t.AllowAutoCreate, t.MayLack, t.Deprecated})
}
