package painless

import (
	"net/netip"
	"strings"

	"golang.org/x/text/unicode/norm"
)

func defineTextUtilities() {
	define("java.util.StringJoiner", joinerMethods)
	define("java.text.Normalizer$Form", normalFormMethods)
	define("java.text.Normalizer", normalizerMethods)
	define("java.text.MessageFormat", messageFormatMethods)
	define("java.text.Collator", collatorMethods, "Comparator")
	define("org.elasticsearch.painless.api.CIDR", networkMethods)
}

// joiner is a StringJoiner.
type joiner struct {
	delimiter, prefix, suffix, whenEmpty string
	joined                               []byte
	started                              bool
}

func (*joiner) Class() *Class { return classes["StringJoiner"] }

func (j *joiner) String() string {
	if !j.started {
		return j.whenEmpty
	}
	return j.prefix + string(j.joined) + j.suffix
}

func (j *joiner) add(m *Machine, text string) *joiner {
	m.Allocate(2 * (len(j.delimiter) + len(text)))
	if j.started {
		j.joined = append(j.joined, j.delimiter...)
	}
	j.joined, j.started = append(j.joined, text...), true
	return j
}

func joinerMethods() Methods {
	return Methods{
		"new(CharSequence)": Run1(func(m *Machine, delimiter Value) *joiner { return &joiner{delimiter: m.ToString(delimiter)} }),
		"new(CharSequence,CharSequence,CharSequence)": Run3(func(m *Machine, delimiter, prefix, suffix Value) *joiner {
			j := &joiner{delimiter: m.ToString(delimiter), prefix: m.ToString(prefix), suffix: m.ToString(suffix)}
			m.Allocate(len(j.prefix) + len(j.suffix))
			j.whenEmpty = j.prefix + j.suffix
			return j
		}),
		"StringJoiner add(CharSequence?)": Run2(func(m *Machine, j *joiner, text Value) *joiner { return j.add(m, m.ToString(text)) }),
		"int length()":                    Run1(func(m *Machine, j Value) int { return length(m.ToString(j)) }),
		"StringJoiner merge(StringJoiner)": Run2(func(m *Machine, j, other *joiner) *joiner {
			if other.started {
				j.add(m, string(other.joined))
			}
			return j
		}),
		"StringJoiner setEmptyValue(CharSequence)": Run2(func(m *Machine, j *joiner, text Value) *joiner {
			j.whenEmpty = m.ToString(text)
			return j
		}),
	}
}

// normalForm is a Normalizer.Form.
type normalForm norm.Form

var normalFormNames = [...]string{norm.NFC: "NFC", norm.NFD: "NFD", norm.NFKC: "NFKC", norm.NFKD: "NFKD"}

func (normalForm) Class() *Class    { return classes["Normalizer.Form"] }
func (f normalForm) String() string { return normalFormNames[f] }

func normalFormMethods() Methods {
	methods := Methods{}
	for form, name := range normalFormNames {
		methods["static Normalizer.Form "+name] = constant(Ref(normalForm(form)))
	}
	return methods
}

func normalizerMethods() Methods {
	normalize := func(m *Machine, v Value, f normalForm) string {
		text := m.ToString(v)
		m.Spend(len(text))
		return norm.Form(f).String(text)
	}
	return Methods{
		"static String normalize(CharSequence,Normalizer.Form)": Run2(normalize),
		"static boolean isNormalized(CharSequence,Normalizer.Form)": Run2(func(m *Machine, v Value, f normalForm) bool {
			return normalize(m, v, f) == m.ToString(v)
		}),
	}
}

// network is a CIDR. It holds IPv4 addresses in their IPv6 form.
type network struct{ prefix netip.Prefix }

func (network) Class() *Class { return classes["CIDR"] }

func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil {
		Throw("IllegalArgumentException", "'%s' is not an IP string literal.", text)
	}
	return netip.AddrFrom16(address.As16())
}

func parseNetwork(text string) network {
	if !strings.Contains(text, "/") {
		return network{netip.PrefixFrom(parseAddress(text), 128)}
	}
	prefix, err := netip.ParsePrefix(text)
	Check(err)
	return network{netip.PrefixFrom(netip.AddrFrom16(prefix.Addr().As16()), prefix.Bits()+128-prefix.Addr().BitLen())}
}

func networkMethods() Methods {
	return Methods{
		"new(String)": Func1(parseNetwork),
		"boolean contains(String?)": Func2(func(n network, text string) bool {
			return text != "" && n.prefix.Contains(parseAddress(text))
		}),
	}
}
