package perdoc

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
)

// decays gives, for each shape, the score at some multiple of the scale: 1 at none and decay at one.
var decays = map[string]func(scales, decay float64) float64{
	"Linear": func(scales, decay float64) float64 { return max(0, 1-scales*(1-decay)) },
	"Exp":    func(scales, decay float64) float64 { return math.Exp(math.Log(decay) * scales) },
	"Gauss":  func(scales, decay float64) float64 { return math.Exp(math.Log(decay) * scales * scales) },
}

// decayScale measures how far values are from an origin, for a decay function.
type decayScale struct {
	distance      func(painless.Value) float64
	scale, offset float64
}

// decayScales build a decayScale from a decay function's origin, scale and offset, by
// signature.
var decayScales = map[string]func(args []painless.Value) decayScale{
	"Numeric(double,double,double,double,double)": func(args []painless.Value) decayScale {
		origin := args[0].Double()
		return decayScale{func(v painless.Value) float64 { return math.Abs(v.Double() - origin) }, args[1].Double(), args[2].Double()}
	},
	"Geo(String,String,String,double,Object)": func(args []painless.Value) decayScale {
		origin := parsePoint(args[0].Text())
		metres := func(v painless.Value) float64 { return must(mapping.ParseDistance(v.Text(), "m")) }
		return decayScale{func(v painless.Value) float64 { return origin.Distance(asPoint(v)) }, metres(args[1]), metres(args[2])}
	},
	"Date(String,String,String,double,ZonedDateTime)": func(args []painless.Value) decayScale {
		origin := must(javatime.Default.ParseMath(args[0].Text(), time.Now(), time.UTC, false))
		millis := func(v painless.Value) float64 {
			return float64(must(compat.ParseDuration("decay", v.Text())).Milliseconds())
		}
		return decayScale{func(v painless.Value) float64 {
			return math.Abs(float64(v.Time().UnixMilli() - origin))
		}, millis(args[1]), millis(args[2])}
	},
}

func must[T any](v T, err error) T {
	painless.Check(err)
	return v
}

// cachedScale keeps the decayScale of some arguments, which are nearly always the same for all
// documents.
type cachedScale struct {
	decayScale
	args [3]painless.Value
}

func (r *Runner) decayScale(m *painless.Machine, args []painless.Value, build func([]painless.Value) decayScale) decayScale {
	const kept = 4
	key := [3]painless.Value(args)
	if i := slices.IndexFunc(r.decayScales, func(known cachedScale) bool { return known.args == key }); i >= 0 {
		return r.decayScales[i].decayScale
	}
	m.Spend(100)
	r.decayScales = append(r.decayScales[max(len(r.decayScales)-kept, 0):], cachedScale{build(args), key})
	return r.decayScales[len(r.decayScales)-1].decayScale
}

var scoreFunctions = func() painless.Methods {
	functions := painless.Methods{
		"double saturation(double,double)": painless.Func2(func(value, k float64) float64 { return value / (k + value) }),
		"double sigmoid(double,double,double)": painless.Func3(func(value, k, a float64) float64 {
			return math.Pow(value, a) / (math.Pow(k, a) + math.Pow(value, a))
		}),
		"double randomScore(int)": painless.Run1(func(m *painless.Machine, seed int) float64 {
			r := m.Host.(*Runner)
			return r.random(seed, r.session.Reader.Version(r.leaf.Base+r.doc).SeqNo)
		}),
		"double randomScore(int,String)": painless.Run2(func(m *painless.Machine, seed int, name string) float64 {
			r := m.Host.(*Runner)
			if name == "_seq_no" {
				return r.random(seed, r.session.Reader.Version(r.leaf.Base+r.doc).SeqNo)
			}
			first := itemOr(r.Lookup(m, painless.String(name)).Object().(painless.Collection).Items(m), 0, painless.Null)
			return r.random(seed, int64(xxhash.Sum64String(m.ToString(first))))
		}),
	}
	for shape, curve := range decays {
		for signature, build := range decayScales {
			kind, parameters, _ := strings.Cut(signature, "(")
			functions["double decay"+kind+shape+"("+parameters] = func(m *painless.Machine, args []painless.Value) painless.Value {
				r := m.Host.(*Runner).decayScale(m, args, build)
				return painless.Double(curve(max(0, r.distance(args[4])-r.offset)/r.scale, args[3].Double()))
			}
		}
	}
	return functions
}()

// random is from 0 up to 1, and the same on every copy of the shard.
func (r *Runner) random(seed int, of int64) float64 {
	const floatBits = 24
	var buffer [24]byte
	key := strconv.AppendInt(binary.LittleEndian.AppendUint64(buffer[:0], uint64(of)), int64(seed)<<16+int64(r.session.Shard), 36)
	return float64((xxhash.Sum64(key)^xxhash.Sum64String(r.session.Index))>>(64-floatBits)) / (1 << floatBits)
}
