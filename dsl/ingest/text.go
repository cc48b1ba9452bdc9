package ingest

import (
	"math"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javaregex"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/analysis"
)

// The processors here change one value into another.

func urlDecode(text string) string {
	decoded, err := url.QueryUnescape(text)
	if err != nil {
		throw("URLDecoder: %v", err)
	}
	return strings.ToValidUTF8(decoded, "\uFFFD")
}

func parseBytes(text string) int64 { return must(compat.ParseBytes("Ingest Field", text)) }

func byteSize(o *options) processor {
	return o.converting(func(d *Document, in input, v painless.Value) painless.Value {
		return painless.Long(parseBytes(in.asText(d, v)))
	})
}

func htmlStrip(o *options) processor {
	strip := analysis.StripHTML(analysis.NewWords(nil, false))
	return o.converting(func(d *Document, in input, v painless.Value) painless.Value {
		const perByte = 16 // for where each change has moved the text, which the filter keeps
		text := in.asText(d, v)
		if !strings.Contains(text, "<") || !strings.Contains(text, ">") {
			return v
		}
		d.scratch(perByte * len(text))
		d.m.Allocate(len(text))
		return painless.String(strip.Apply(text).Text())
	})
}

func (o *options) pattern(key string) *javaregex.Regexp {
	return checked[*javaregex.Regexp](o, key)(javaregex.Compile(o.text(key), ""))
}

func gsub(o *options) processor {
	pattern, replacement := o.pattern("pattern"), o.text("replacement")
	return o.converting(func(d *Document, in input, v painless.Value) (result painless.Value) {
		d.scratch(pattern.ScratchBytes(v.Text()))
		d.m.Timed(func() error {
			text, err := pattern.ReplaceAll(in.asText(d, v), replacement, func(_, size int) error {
				d.m.Allocate(size)
				d.m.Hold(2 * size) // as the result grows
				return nil
			})
			result = painless.String(text)
			return err
		})
		return result
	})
}

func split(o *options) processor {
	in, separator, limit := o.input(), o.pattern("separator"), 0
	target := o.textOr("target_field", in.field)
	if o.flag("preserve_trailing", false) {
		limit = -1
	}
	return in.eachText(func(d *Document, text string) {
		parts := d.m.Split(separator, text, limit)
		d.m.Allocate(32 * len(parts))
		d.set(target, painless.StringList(parts))
	})
}

func join(o *options) processor {
	in, separator := input{field: o.text("field")}, o.text("separator")
	target := o.textOr("target_field", in.field)
	return in.each(func(d *Document, v painless.Value) {
		d.m.Hold(16 * in.asList(d, v).Len())
		texts := make([]string, v.List().Len())
		for i, item := range v.List().Values {
			texts[i] = d.m.ToString(item)
			d.m.Allocate(len(texts[i]) + len(separator))
		}
		d.set(target, painless.String(strings.Join(texts, separator)))
	})
}

func parseWhole(text string, bits int) (int64, bool) {
	base := 10
	if strings.HasPrefix(strings.TrimPrefix(text, "-"), "0x") && !strings.Contains(text, "_") {
		base = 0
	}
	n, err := strconv.ParseInt(text, base, bits)
	return n, err == nil
}

var converters = map[string]func(text string) (painless.Value, bool){
	"string": func(text string) (painless.Value, bool) { return painless.String(text), true },
	"integer": func(text string) (painless.Value, bool) {
		n, ok := parseWhole(text, 32)
		return painless.Int(int(n)), ok
	},
	"long": func(text string) (painless.Value, bool) {
		n, ok := parseWhole(text, 64)
		return painless.Long(n), ok
	},
	"float": func(text string) (painless.Value, bool) {
		f, err := compat.ParseFloat(text, 32)
		return painless.Float(float32(f)), err == nil
	},
	"double": func(text string) (painless.Value, bool) {
		f, err := compat.ParseFloat(text, 64)
		return painless.Double(f), err == nil
	},
	"boolean": func(text string) (painless.Value, bool) {
		return painless.Bool(strings.EqualFold(text, "true")), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	},
	"ip": func(text string) (painless.Value, bool) {
		_, err := netip.ParseAddr(text)
		return painless.String(text), err == nil
	},
}

func convert(o *options) processor {
	o.require("type")
	kind := o.choice("type", "auto", "integer", "long", "float", "double", "boolean", "ip", "string")
	return o.converting(func(d *Document, _ input, v painless.Value) painless.Value {
		if kind == "auto" {
			return guess(v)
		}
		converted, ok := converters[kind](d.m.ToString(v))
		if !ok || v.IsNull() {
			throw("unable to convert [%s] to %s", d.m.ToString(v), kind)
		}
		return converted
	})
}

func guess(v painless.Value) painless.Value {
	for _, kind := range []string{"boolean", "integer", "long", "float", "double"} {
		if converted, ok := converters[kind](v.Text()); ok && !math.IsInf(converted.Double(), 0) {
			return converted
		}
	}
	return v
}
