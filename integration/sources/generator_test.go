package sources

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const testMapping = `{"dynamic":false,"properties":{
	"long":{"type":"long","ignore_malformed":true,"null_value":7,"copy_to":"double"},
	"double":{"type":"double","ignore_malformed":true},
	"float":{"type":"float","ignore_malformed":true,"store":true},
	"half":{"type":"half_float","ignore_malformed":true},
	"scaled":{"type":"scaled_float","scaling_factor":100,"ignore_malformed":true},
	"unsigned":{"type":"unsigned_long","ignore_malformed":true},
	"date":{"type":"date","ignore_malformed":true,"format":"date_optional_time||yyyy-MM-dd HH:mm:ss||dd/MM/yyyy||epoch_millis"},
	"nanos":{"type":"date_nanos","ignore_malformed":true},
	"word":{"type":"keyword","ignore_above":60,"null_value":"none","copy_to":"lower"},
	"lower":{"type":"keyword","normalizer":"lowercase"},
	"text":{"type":"text","fields":{"keyword":{"type":"keyword","ignore_above":100}}},
	"ip":{"type":"ip","ignore_malformed":true},
	"vector":{"type":"dense_vector","dims":3,"similarity":"l2_norm"},
	"object":{"properties":{"long":{"type":"long","ignore_malformed":true},"word":{"type":"keyword"}}},
	"nested":{"type":"nested","properties":{
		"long":{"type":"long","ignore_malformed":true},"vector":{"type":"dense_vector","dims":3,"similarity":"l2_norm"}}},
	"flat":{"type":"flattened"},
	"off":{"type":"object","enabled":false}}}`

// generator writes sources in the manner of one client. Oddness is how often, in a hundred, it departs from that.
type generator struct {
	*rand.Rand
	oddness int
	// lineBreaks must be off for a bulk.
	lineBreaks bool
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) isOdd() bool { return g.IntN(100) < g.oddness }

func (g generator) space() string {
	switch {
	case !g.isOdd():
		return ""
	case g.lineBreaks:
		return g.pick(" ", "\n", "\r\n\t")
	}
	return g.pick(" ", "\t", "   ")
}

func (g generator) integer() string {
	if g.isOdd() {
		return g.pick("1e3", "1.50", "-0", `"12"`, `"007"`, `"x"`, "9223372036854775807", "-9223372036854775808", "1E+2", `""`, "0.0")
	}
	return fmt.Sprint(g.Int64N(1<<g.IntN(62)) - 3)
}

func (g generator) fraction() string {
	x := g.NormFloat64() * 100
	if g.isOdd() {
		return g.pick(fmt.Sprint(x), fmt.Sprint(float32(x)), fmt.Sprintf("%e", x), fmt.Sprintf("%.30f", x), fmt.Sprintf(`"%.1f"`, x),
			"-0.0", "1.50", "1e3", "0.125", "1e-320", "123456789012345678901234567890.5", g.integer())
	}
	return fmt.Sprintf("%.2f", x)
}

func (g generator) date() string {
	at := time.Unix(1.7e9+g.Int64N(1<<g.IntN(31)), g.Int64N(1e9)).UTC()
	if !g.isOdd() {
		return at.Format(`"2006-01-02T15:04:05.000Z"`)
	}
	at = at.In(time.FixedZone("", 1800*(g.IntN(5)-2)))
	return g.pick(fmt.Sprint(at.UnixMilli()), `"0001-01-01T00:00:00Z"`, `"1969-12-31T23:59:59.999Z"`, `"never"`,
		`"`+at.Format(g.pick(time.RFC3339, time.RFC3339Nano, time.DateTime, time.DateOnly, "02/01/2006", "2006-01-02T15:04:05.000000-0700"))+`"`)
}

func (g generator) word() string {
	if g.isOdd() {
		return g.pick(`""`, `"\u0061"`, `"a"`, `"A"`, `"q\"\\"`, `"\u0000"`, `"é😀"`, `"\/"`, "12", "true", `"null"`, `"{\"a\":1}"`,
			`"`+strings.Repeat("w", 28+g.IntN(6))+`"`, `"`+strings.Repeat("long", 14+g.IntN(3))+`"`)
	}
	return fmt.Sprintf(`"word-%d"`, g.IntN(1<<g.IntN(5)))
}

func (g generator) text() string {
	if g.isOdd() && g.IntN(200) == 0 {
		return `"` + strings.Repeat(fmt.Sprint(g.Int(), " "), g.IntN(8000)) + `"`
	}
	return `"` + g.pick("cache hit", "cache miss", `said \"no\"`, fmt.Sprint("took ", g.IntN(99))) + `"`
}

func (g generator) ip() string {
	if g.isOdd() {
		return g.pick(`"::1"`, `"0:0:0:0:0:0:0:1"`, `"::ffff:10.0.0.1"`, `"2001:DB8::1"`, `"2001:db8::1"`, `"10.0.0"`)
	}
	return fmt.Sprintf(`"10.0.0.%d"`, g.IntN(9))
}

func (g generator) vector() string {
	return "[" + g.space() + g.pick("1", "0.25", "-3.5e-1") + "," + g.space() + fmt.Sprint(g.Float32()) + ",0.10" + g.space() + "]"
}

// several gives a value, or else a null or an array, which may repeat its values.
func (g generator) several(value func() string) string {
	if !g.isOdd() {
		return value()
	}
	first := value()
	return g.pick("null", "[]", "["+first+"]", "["+first+","+g.space()+value()+","+first+"]", "[["+first+"],null,"+value()+"]",
		"["+strings.Repeat(first+",", 5)+value()+"]")
}

func (g generator) object(members ...string) string {
	var kept []string
	for i := 0; i < len(members); i += 2 {
		if !g.isOdd() {
			kept = append(kept, g.space()+`"`+members[i]+`"`+g.space()+":"+g.space()+members[i+1]+g.space())
		}
	}
	if g.isOdd() {
		g.Shuffle(len(kept), func(i, j int) { kept[i], kept[j] = kept[j], kept[i] })
	}
	return "{" + strings.Join(kept, ",") + "}"
}

func (g generator) source() string {
	members := []string{
		"date", g.several(g.date), "long", g.several(g.integer), "double", g.several(g.fraction), "float", g.several(g.fraction),
		"half", g.fraction(), "scaled", g.fraction(), "unsigned", g.integer(), "nanos", g.date(), "word", g.several(g.word),
		"lower", g.word(), "text", g.several(g.text), "ip", g.several(g.ip),
		"object", g.several(func() string { return g.object("long", g.integer(), "word", g.word()) }),
	}
	for _, rare := range [][]string{
		{"vector", g.vector()},
		{"nested", "[" + g.object("long", g.integer(), "vector", g.vector()) + "," + g.object("vector", g.vector()) + "]"},
		{"flat", g.object(fmt.Sprint("k", g.IntN(3)), g.word())},
		{"off", g.object("long", g.integer(), "other", g.fraction())},
		{"object.long", g.integer()},
		{fmt.Sprint("new", g.Int()), g.object(fmt.Sprint("key", g.Int()), g.word())},
		{g.pick("long", `\u006cong`, "word"), g.integer()}, // A repeated key is refused, unless the first has been left out.
	} {
		if g.isOdd() && g.IntN(2) == 0 {
			members = append(members, rare...)
		}
	}
	return g.object(members...)
}
