package painless

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// collator is a java.text.Collator. Java's order is older than Unicode's algorithm, and differs from it on
// ordinary text: a space or a hyphen counts only as an accent does. So no library of that algorithm will do.
type collator struct {
	weights       map[rune][]weight
	lastAccent    bool // French lets the last accent that differs decide
	strength      int
	decomposition int
}

func (*collator) Class() *Class { return classes["Collator"] }

// The strengths and the decompositions have the values of Java's constants.
const (
	primaryStrength = iota
	secondaryStrength
	tertiaryStrength
	identicalStrength
)

const (
	noDecomposition = iota
	canonicalDecomposition
	fullDecomposition
)

// weight is a place in the order. Accents have no letter, and control characters have the zero weight.
type weight struct{ letter, accent, variant int32 }

// The default order. Characters that it lacks come last, by their codes.
const (
	collatedAccents = " \u00A0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u3000\uFEFF\r\t\n\f\v" +
		"\u0301\u0300\u0306\u0302\u030C\u030A\u030D\u0308\u030B\u0303\u0307\u0304\u0337\u0327\u0328\u0323\u0332\u0305\u0309"
	collatedDashes = "\u00AD‐‑‒–—―−"
	collatedSigns  = "_¯,;:!¡?¿/.´`^¨~·¸'\"«»()[]{}§¶©®@¤฿¢₡₢$₫€₣₤₥₦₧£₨₪₩¥*\\&#%+±÷×<=>¬|¦°µ0123456789¼½¾"
	latinAlphabet  = "abcdðefghijklmnopqrstuvwxyz"
)

// The other accents follow in the order of their codes.
var laterAccents = [][2]rune{{0x30E, 0x33F}, {0x342, 0x342}, {0x344, 0x345}, {0x360, 0x361}, {0x483, 0x486}, {0x20D0, 0x20E1}}

// ligatures sort as two letters, and after them.
var ligatures = [][2]string{{"ß", "SS"}, {"þÞ", "TH"}, {"æÆ", "AE"}, {"œŒ", "OE"}}

// languagesWithOwnOrder are the others for which Java changes the default order.
const languagesWithOwnOrder = "ar be bg cs da el et fi he hi hr hu is iw ja ko lt lv mk nb nn no pl ro ru sk sl sr sv th tr uk vi zh"

var (
	defaultWeights = sync.OnceValue(func() map[rune][]weight { return weightsOf(latinAlphabet) })
	spanishWeights = sync.OnceValue(func() map[rune][]weight { return weightsOf(strings.Replace(latinAlphabet, "n", "nñ", 1)) })
)

func weightsOf(alphabet string) map[rune][]weight {
	weights := map[rune][]weight{}
	for r := range rune(0x2010) {
		if r < ' ' || 0x7F <= r && r < 0xA0 || r >= 0x200B {
			weights[r] = []weight{{}}
		}
	}
	accents := []rune(collatedAccents)
	for _, span := range laterAccents {
		for r := span[0]; r <= span[1]; r++ {
			if weights[r] == nil && !slices.Contains(accents, r) {
				accents = append(accents, r)
			}
		}
	}
	weights['-'] = []weight{{accent: int32(len(accents)), variant: 1}}
	for i, r := range append(accents, []rune(collatedDashes)...) {
		weights[r] = []weight{{accent: int32(i + 1)}}
	}
	for i, r := range []rune(collatedSigns + alphabet) {
		weights[r] = []weight{{letter: int32(i + 1)}}
	}
	for i, capital := range []rune(strings.ToUpper(alphabet)) {
		weights[capital] = []weight{{letter: weights[[]rune(alphabet)[i]][0].letter, variant: 1}}
	}
	for _, ligature := range ligatures {
		first, second := weights[rune(ligature[1][0])][0], weights[rune(ligature[1][1])][0]
		for _, r := range ligature[0] {
			first.variant++
			weights[r] = []weight{first, second}
		}
	}
	for r := 'À'; r <= 'ſ'; r++ { // so that common accented letters need not be taken apart each time
		if parts := appendWeights(nil, weights, r); len(parts) > 1 {
			weights[r] = parts
		}
	}
	return weights
}

// appendWeights takes a character with accents for its parts, if the order has them all.
func appendWeights(dst []weight, weights map[rune][]weight, r rune) []weight {
	if known := weights[r]; known != nil {
		return append(dst, known...)
	}
	parts := []rune(norm.NFD.String(string(r)))
	if slices.ContainsFunc(parts, func(part rune) bool { return len(weights[part]) != 1 }) {
		const afterAllKnown = 1 << 10
		return append(dst, weight{letter: afterAllKnown + r})
	}
	for _, part := range parts {
		dst = append(dst, weights[part]...)
	}
	return dst
}

func (c *collator) decomposed(text string) string {
	if c.decomposition == fullDecomposition {
		return norm.NFKD.String(text)
	}
	if c.decomposition == canonicalDecomposition {
		return norm.NFD.String(text)
	}
	return text
}

// oneLetter joins what is a letter of its own in Spanish.
var oneLetter = strings.NewReplacer("n\u0303", "ñ", "N\u0303", "Ñ")

func (c *collator) weigh(m *Machine, weights []weight, text string) []weight {
	const stepsPerByte = 8
	m.Spend(stepsPerByte * len(text))
	text = c.decomposed(text)
	if strings.ContainsRune(text, '\u0303') {
		text = oneLetter.Replace(text)
	}
	for _, r := range text {
		weights = appendWeights(weights, c.weights, r)
	}
	return slices.DeleteFunc(weights, func(w weight) bool { return w == weight{} })
}

// compare lets the letters decide, then the accents, and then the variants, such as capitals.
func (c *collator) compare(m *Machine, left, right string) int {
	var room [2][32]weight
	a, b := c.weigh(m, room[0][:0], left), c.weigh(m, room[1][:0], right)
	var byAccent, byVariant int
	open := true // whether another accent may decide
	for len(a) > 0 || len(b) > 0 {
		x, y := firstWeight(a), firstWeight(b)
		accent := cmp.Compare(x.accent, y.accent)
		switch {
		case x.letter == y.letter:
			byVariant = cmp.Or(byVariant, cmp.Compare(x.variant, y.variant))
			open = open || c.lastAccent && x == y && x.letter != 0
			a, b = a[1:], b[1:]
		case x.letter == 0:
			a, accent = a[1:], 1
		case y.letter == 0:
			b, accent = b[1:], -1
		default:
			return cmp.Compare(x.letter, y.letter)
		}
		if open && accent != 0 {
			byAccent, open = accent, false
		}
	}
	levels := [...]int{secondaryStrength: byAccent, tertiaryStrength: byVariant, identicalStrength: 0}
	if c.strength == identicalStrength {
		levels[identicalStrength] = m.compareStrings(c.decomposed(left), c.decomposed(right))
	}
	return cmp.Or(levels[:c.strength+1]...)
}

// firstWeight takes the end of a text for a letter before all others.
func firstWeight(weights []weight) weight {
	if len(weights) == 0 {
		return weight{letter: -1}
	}
	return weights[0]
}

func newCollator(m *Machine, l locale) *closure {
	language, _, _ := strings.Cut(strings.ToLower(l.String()), "_")
	c := &collator{weights: defaultWeights(), strength: tertiaryStrength}
	switch {
	case language == "es":
		c.weights = spanishWeights()
	case language == "fr" || language == "ca" || language == "sq":
		c.lastAccent = true
	case slices.Contains(strings.Fields(languagesWithOwnOrder), language):
		Throw("UnsupportedOperationException", "A Collator for the language [%s] is not supported by taut", language)
	}
	return c.asComparator(m)
}

// asComparator gives the form in which scripts hold a collator, so that whatever sorts takes it.
func (c *collator) asComparator(m *Machine) *closure {
	f := m.comparator(func(m *Machine, a, b Value) int {
		if a.IsNull() || b.IsNull() {
			throwNull()
		}
		return c.compare(m, cast(a, stringClass, true).Text(), cast(b, stringClass, true).Text())
	})
	f.object = c
	return f
}

func collatorMethods() Methods {
	of := func(f *closure) *collator { return f.object.(*collator) }
	within := func(n, most int, problem string) int {
		if n < 0 || n > most {
			Throw("IllegalArgumentException", "%s", problem)
		}
		return n
	}
	methods := Methods{
		"static Collator getInstance()":       func(m *Machine, _ []Value) Value { return Ref(newCollator(m, "")) },
		"static Collator getInstance(Locale)": Run1(newCollator),
		"def clone()": Run1(func(m *Machine, f *closure) *closure {
			clone := *of(f)
			return clone.asComparator(m)
		}),
		"int compare(def,def)":          Run3(func(m *Machine, f *closure, a, b Value) int { return f.compare(m, a, b) }),
		"boolean equals(String,String)": Run3(func(m *Machine, f *closure, a, b string) bool { return of(f).compare(m, a, b) == 0 }),
		"int getStrength()":             Func1(func(f *closure) int { return of(f).strength }),
		"int getDecomposition()":        Func1(func(f *closure) int { return of(f).decomposition }),
		"void setStrength(int)": Func2(func(f *closure, strength int) Value {
			of(f).strength = within(strength, identicalStrength, "Incorrect comparison level.")
			return Null
		}),
		"void setDecomposition(int)": Func2(func(f *closure, mode int) Value {
			of(f).decomposition = within(mode, fullDecomposition, "Wrong decomposition mode.")
			return Null
		}),
	}
	for _, names := range []string{"PRIMARY SECONDARY TERTIARY IDENTICAL", "NO_DECOMPOSITION CANONICAL_DECOMPOSITION FULL_DECOMPOSITION"} {
		for value, name := range strings.Fields(names) {
			methods["static int "+name] = constant(Int(value))
		}
	}
	return methods
}
