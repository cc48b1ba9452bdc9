package phonetic

import "strings"

// sound is what some letters add to the two codes of a word, and how many letters those are.
type sound struct {
	primary, alternate string
	letters            int
}

func both(code string, letters int) sound { return sound{code, code, letters} }

// foreignWord is a word that may be read as in another language than English.
type foreignWord struct {
	word
	slavoGermanic bool
}

const vowelsWithY = "AEIOUY"

// DoubleMetaphone is Lawrence Philips's second code. It gives the likeliest reading of a word and another,
// which is often the same, each of at most length letters.
func DoubleMetaphone(text string, length int) (primary, alternate string) {
	w := foreignWord{word: word{letters: upper(strings.TrimSpace(text))}}
	spelled := string(w.letters)
	w.slavoGermanic = strings.ContainsAny(spelled, "WK") || strings.Contains(spelled, "CZ")
	if w.has(0, "GN", "KN", "PN", "WR", "PS") {
		w.at++
	}
	var first, second []byte
	for w.at < len(w.letters) && min(len(first), len(second)) < length {
		s := w.sound()
		first, second = append(first, s.primary...), append(second, s.alternate...)
		w.at += s.letters
	}
	return string(first[:min(len(first), length)]), string(second[:min(len(second), length)])
}

// over returns 2 if the next letter is one of some that add nothing to the current one, and otherwise 1.
func (w *foreignWord) over(letters string) int { return choose(w.is(1, letters), 2, 1) }

func (w *foreignWord) isGermanic() bool { return w.startsWith("VAN ", "VON ", "SCH") }

func (w *foreignWord) sound() sound {
	switch letter := w.letter(0); letter {
	case 'A', 'E', 'I', 'O', 'U', 'Y':
		return both(soundIf(w.at == 0, "A"), 1)
	case 'B':
		return both("P", w.over("B"))
	case 'Ç':
		return both("S", 1)
	case 'C':
		return w.soundOfC()
	case 'D':
		return w.soundOfD()
	case 'F', 'K', 'N':
		return both(string(letter), w.over(string(letter)))
	case 'G':
		return w.soundOfG()
	case 'H':
		return choose((w.at == 0 || w.is(-1, vowelsWithY)) && w.is(1, vowelsWithY), both("H", 2), both("", 1))
	case 'J':
		return w.soundOfJ()
	case 'L':
		return sound{"L", soundIf(!w.isSpanishLL(), "L"), w.over("L")}
	case 'M':
		return both("M", choose(w.has(-1, "UMB") && (w.endsAt(1) || w.has(2, "ER")), 2, w.over("M")))
	case 'Ñ':
		return both("N", 1)
	case 'P':
		return both(choose(w.is(1, "H"), "F", "P"), w.over("HPB"))
	case 'Q':
		return both("K", w.over("Q"))
	case 'R':
		isFrench := w.endsAt(0) && !w.slavoGermanic && w.has(-2, "IE") && !w.has(-4, "ME", "MA")
		return sound{soundIf(!isFrench, "R"), "R", w.over("R")}
	case 'S':
		return w.soundOfS()
	case 'T':
		return w.soundOfT()
	case 'V':
		return both("F", w.over("V"))
	case 'W':
		return w.soundOfW()
	case 'X':
		isFrench := w.endsAt(0) && w.has(-2, "AU", "OU")
		return choose(w.at == 0, both("S", 1), both(soundIf(!isFrench, "KS"), w.over("CX")))
	case 'Z':
		return w.soundOfZ()
	}
	return both("", 1)
}

func (w *foreignWord) soundOfC() sound {
	isGermanACH := w.at > 1 && !w.is(-2, vowelsWithY) && w.has(-1, "ACH") && (!w.is(2, "IE") || w.has(-2, "BACHER", "MACHER"))
	switch {
	case w.has(0, "CHIA") || isGermanACH:
		return both("K", 2)
	case w.at == 0 && w.has(0, "CAESAR"):
		return both("S", 2)
	case w.is(1, "H"):
		return w.soundOfCH()
	case w.is(1, "Z") && !w.has(-2, "WICZ"):
		return sound{"S", "X", 2}
	case w.has(1, "CIA"):
		return both("X", 3)
	case w.is(1, "C") && (w.at != 1 || !w.is(-1, "M")):
		if !w.is(2, "IEH") || w.has(2, "HU") {
			return both("K", 2)
		}
		return both(choose(w.at == 1 && w.is(-1, "A") || w.has(-1, "UCCEE", "UCCES"), "KS", "X"), 3)
	case w.is(1, "KGQ"):
		return both("K", 2)
	case w.is(1, frontVowels):
		return sound{"S", choose(w.has(1, "IO", "IE", "IA"), "X", "S"), 2}
	case w.has(1, " C", " Q", " G"):
		return both("K", 3)
	}
	return both("K", choose(w.has(1, "CE", "CI"), 1, w.over("C")))
}

func (w *foreignWord) soundOfCH() sound {
	isGreek := w.at == 0 && w.has(1, "HARAC", "HARIS", "HOR", "HYM", "HIA", "HEM") && !w.has(0, "CHORE")
	isHard := w.isGermanic() || w.has(-2, "ORCHES", "ARCHIT", "ORCHID") || w.is(2, "TS") ||
		(w.at == 0 || w.is(-1, "AOUE")) && (w.is(2, "LRNMBHFVW ") || w.endsAt(1))
	switch {
	case w.at > 0 && w.has(0, "CHAE"):
		return sound{"K", "X", 2}
	case isGreek || isHard || w.at > 0 && w.startsWith("MC"):
		return both("K", 2)
	}
	return sound{"X", choose(w.at > 0, "K", "X"), 2}
}

func (w *foreignWord) soundOfD() sound {
	if w.is(1, "G") {
		return choose(w.is(2, frontVowels), both("J", 3), both("TK", 2))
	}
	return both("T", w.over("TD"))
}

func (w *foreignWord) soundOfG() sound {
	switch {
	case w.is(1, "H"):
		return both(w.codeOfGH(), 2)
	case w.is(1, "N") && !w.slavoGermanic && w.at == 1 && w.is(-1, vowelsWithY):
		return sound{"KN", "N", 2}
	case w.is(1, "N"):
		return sound{choose(w.slavoGermanic || w.has(2, "EY"), "KN", "N"), "KN", 2}
	case w.has(1, "LI") && !w.slavoGermanic:
		return sound{"KL", "L", 2}
	case w.at == 0 && w.has(1, "Y", "ES", "EP", "EB", "EL", "EY", "IB", "IL", "IN", "IE", "EI", "ER"),
		w.has(1, "ER", "Y") && !w.startsWith("DANGER", "RANGER", "MANGER") && !w.is(-1, "EI") && !w.has(-1, "RGY", "OGY"):
		return sound{"K", "J", 2}
	case !w.is(1, frontVowels) && !w.has(-1, "AGGI", "OGGI"):
		return both("K", w.over("G"))
	case w.isGermanic() || w.has(1, "ET"):
		return both("K", 2)
	}
	return sound{"J", choose(w.has(1, "IER"), "J", "K"), 2}
}

func (w *foreignWord) codeOfGH() string {
	switch {
	case w.at == 0:
		return choose(w.is(2, "I"), "J", "K")
	case !w.is(-1, vowelsWithY):
		return "K"
	case w.is(-2, "BHD") || w.is(-3, "BHD") || w.is(-4, "BH"): // as in Hugh, bough and Broughton
		return ""
	case w.is(-1, "U") && w.is(-3, "CGLRT"): // as in laugh
		return "F"
	}
	return soundIf(!w.is(-1, "I"), "K")
}

func (w *foreignWord) soundOfJ() sound {
	switch {
	case w.startsWith("SAN ") || w.has(0, "JOSE") && (w.at == 0 && w.is(4, " ") || len(w.letters) == 4):
		return both("H", 1)
	case w.has(0, "JOSE"):
		return sound{"J", "H", 1}
	case w.at == 0:
		return sound{"J", "A", w.over("J")}
	case w.is(-1, vowelsWithY) && !w.slavoGermanic && w.is(1, "AO"):
		return sound{"J", "H", 1}
	case w.endsAt(0):
		return sound{"J", " ", 1}
	}
	return both(soundIf(!w.is(1, "LTKSNMBZ") && !w.is(-1, "SKL"), "J"), w.over("J"))
}

// isSpanishLL reports whether the position is at an LL as in Cabrillo or Gallegos.
func (w *foreignWord) isSpanishLL() bool {
	last := len(w.letters) - 1 - w.at
	return w.endsAt(2) && w.has(-1, "ILLO", "ILLA", "ALLE") || w.has(-1, "ALLE") && (w.has(last-1, "AS", "OS") || w.is(last, "AO"))
}

func (w *foreignWord) soundOfS() sound {
	switch {
	case w.has(-1, "ISL", "YSL"):
		return both("", 1)
	case w.at == 0 && w.has(0, "SUGAR"):
		return sound{"X", "S", 1}
	case w.is(1, "H"):
		return both(choose(w.has(1, "HEIM", "HOEK", "HOLM", "HOLZ"), "S", "X"), 2)
	case w.has(0, "SIO", "SIA"):
		return sound{"S", choose(w.slavoGermanic, "S", "X"), 3}
	case w.at == 0 && w.is(1, "MNLW") || w.is(1, "Z"):
		return sound{"S", "X", w.over("Z")}
	case w.has(1, "CH"):
		return w.soundOfSCH()
	case w.is(1, "C"):
		return both(choose(w.is(2, frontVowels), "S", "SK"), 3)
	}
	isFrench := w.endsAt(0) && w.has(-2, "AI", "OI")
	return sound{soundIf(!isFrench, "S"), "S", w.over("S")}
}

func (w *foreignWord) soundOfSCH() sound {
	switch {
	case w.has(3, "ER", "EN"):
		return sound{"X", "SK", 3}
	case w.has(3, "OO", "UY", "ED", "EM"):
		return both("SK", 3)
	}
	return sound{"X", choose(w.at == 0 && !w.is(3, vowelsWithY+"W"), "S", "X"), 3}
}

func (w *foreignWord) soundOfT() sound {
	switch {
	case w.has(0, "TION", "TIA", "TCH"):
		return both("X", 3)
	case w.has(0, "TH", "TTH"):
		return sound{choose(w.has(2, "OM", "AM") || w.isGermanic(), "T", "0"), "T", 2}
	}
	return both("T", w.over("TD"))
}

func (w *foreignWord) soundOfW() sound {
	switch {
	case w.is(1, "R"):
		return both("R", 2)
	case w.at == 0 && w.is(1, vowelsWithY):
		return sound{"A", "F", 1}
	case w.at == 0 && w.is(1, "H"):
		return both("A", 1)
	case w.endsAt(0) && w.is(-1, vowelsWithY) || w.has(-1, "EWSKI", "EWSKY", "OWSKI", "OWSKY") || w.startsWith("SCH"):
		return sound{"", "F", 1}
	case w.has(0, "WICZ", "WITZ"):
		return sound{"TS", "FX", 4}
	}
	return both("", 1)
}

func (w *foreignWord) soundOfZ() sound {
	if w.is(1, "H") {
		return both("J", 2)
	}
	isSharp := w.has(1, "ZO", "ZI", "ZA") || w.slavoGermanic && w.at > 0 && !w.is(-1, "T")
	return sound{"S", choose(isSharp, "TS", "S"), w.over("Z")}
}
