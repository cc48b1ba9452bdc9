package javaregex

import (
	"cmp"
	"strings"
)

// posixClasses are what Ruby writes as [:alpha:] within a set. They reach beyond ASCII.
var posixClasses = map[string]string{
	"alpha": alphabetic, "alnum": alphabetic + `\p{Nd}`, "word": `\p{L}\p{M}\p{Nl}\p{Nd}\p{Pc}`, "digit": `\p{Nd}`,
	"lower": `\p{Ll}`, "upper": `\p{Lu}`, "xdigit": shorthands["XDigit"], "ascii": shorthands["ASCII"],
	"space": `\s`, "blank": `\t\p{Zs}`, "cntrl": `\p{Cc}`, "punct": `\p{P}$+<=>\x5E\x60|~`,
	"graph": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}`, "print": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\p{Z}`,
}

func (t *translator) atPOSIXClass() bool {
	const longest = len("[:^xdigit:]")
	inside, opens := strings.CutPrefix(t.rest[:min(longest, len(t.rest))], "[:")
	name, _, closes := strings.Cut(inside, ":]")
	return opens && closes && posixClasses[strings.TrimPrefix(name, "^")] != ""
}

func (t *translator) posixClass() string {
	t.skip("[:")
	negated := t.skip("^")
	return bracket(posixClasses[t.upTo(":]")], true, negated)
}

// rubyPlainLetters stand for themselves after a backslash.
const rubyPlainLetters = "ijlmoqyEFIJLNOQTUVY"

// rubyProperty translates \p{Name} or \p{^Name}. Ruby takes the names of POSIX classes there, in any case.
func (t *translator) rubyProperty(opposite bool) (text string, isSet, negated bool) {
	negated = t.skip("^") != opposite
	name := t.upTo("}")
	if class := posixClasses[strings.ToLower(name)]; class != "" {
		return class, true, negated
	}
	return cmp.Or(shorthands[name], shorthands["Is"+name], `\p{`+strings.TrimPrefix(name, "Is")+`}`), true, negated
}
