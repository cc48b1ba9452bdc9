package ingest

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/attachment"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
)

const attachmentProperties = `content title name author keywords date content_type content_length language modified format identifier
	contributor coverage modifier creator_tool publisher relation rights source type description print_date metadata_date latitude
	longitude altitude rating comments`

func extractAttachment(o *options) processor {
	in, target, properties := o.input(), o.textOr("target_field", "attachment"), o.attachmentProperties()
	limitField, nameField := o.textOr("indexed_chars_field", ""), o.textOr("resource_name", "")
	removes, limit := o.flag("remove_binary", false), o.integer("indexed_chars", 100_000)
	return func(d *Document) {
		v := d.get(in.field, in.mayBeMissing)
		if v.IsNull() {
			if !in.mayBeMissing {
				throw("field [%s] is null, cannot parse.", in.field)
			}
			return
		}
		how := attachment.Options{MaxCharacters: limit, Reserve: func(bytes int) error {
			return d.m.Try(func() { d.m.Allocate(bytes) })
		}}
		if own := d.optional(limitField); !own.IsNull() {
			how.MaxCharacters = must(parse.ToInt(d.m.ToString(own)))
		}
		if name := d.optional(nameField); !name.IsNull() {
			how.Name = input{field: nameField}.asText(d, name)
		}
		result, err := attachment.Extract(d.decodeBase64(in.field, v), how)
		if refusal, isRefusal := errors.AsType[*compat.Error](err); isRefusal {
			painless.Raise(refusal)
		} else if err != nil {
			painless.Raise(compat.ParseFailed("Error parsing document in field [%s]: %v", in.field, err))
		}
		if removes { // first, because the target may be the object that holds the field
			d.remove(in.field)
		}
		d.set(target, painless.Ref(describeAttachment(result, properties)))
	}
}

func (o *options) attachmentProperties() []string {
	all, wanted := strings.Fields(attachmentProperties), o.texts("properties")
	if wanted == nil {
		return all
	}
	for i, property := range wanted {
		wanted[i] = strings.ToLower(property)
		if !slices.Contains(all, wanted[i]) {
			o.fail("properties", "illegal field option [%s]. valid values are [%s]", property, strings.ToUpper(strings.Join(all, ", ")))
		}
	}
	return wanted
}

// optional returns null if no field is named, or if the document lacks it.
func (d *Document) optional(field string) painless.Value {
	if field == "" {
		return painless.Null
	}
	return d.get(field, true)
}

func (d *Document) decodeBase64(field string, v painless.Value) []byte {
	if !v.IsString() {
		throw("Content field [%s] of unknown type [%s], must be string or byte array", field, v.TypeName())
	}
	d.m.Allocate(base64.RawStdEncoding.DecodedLen(len(v.Text())))
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(v.Text(), "=\r\n"))
	if err != nil {
		throw("field [%s] is not in Base64: %v", field, err)
	}
	return data
}

func describeAttachment(result attachment.Result, properties []string) *painless.Map {
	described := painless.NewMap()
	for _, property := range properties {
		value, known := result.Metadata[property]
		switch property {
		case "content":
			value, known = compat.Trim(result.Text), result.Text != ""
		case "language":
			value = attachment.Language(result.Text)
			known = value != ""
		case "content_type":
			value, known = result.ContentType, true
		case "content_length":
			described.Put(property, painless.Long(int64(result.Length)))
		}
		if known {
			described.Put(property, painless.String(value))
		}
	}
	return described
}
