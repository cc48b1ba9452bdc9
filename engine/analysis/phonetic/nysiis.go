package phonetic

import "strings"

var (
	nysiisStarts = [][2]string{{"MAC", "MCC"}, {"KN", "NN"}, {"K", "C"}, {"PH", "FF"}, {"PF", "FF"}, {"SCH", "SSS"}}
	nysiisEnds   = [][2]string{{"EE", "Y"}, {"IE", "Y"}, {"DT", "D"}, {"RT", "D"}, {"RD", "D"}, {"NT", "D"}, {"ND", "D"}}
)

// NYSIIS is the code of the New York State Identification and Intelligence System, of at most six letters.
func NYSIIS(text string) string {
	const length = 6
	w := word{letters: []rune(respellEnds(string(onlyLetters(text))))}
	if len(w.letters) == 0 {
		return ""
	}
	code := []rune{w.letters[0]}
	for w.at = 1; w.at < len(w.letters); w.at++ {
		copy(w.letters[w.at:], []rune(w.nysiisSpelling()))
		if w.letter(0) != w.letter(-1) {
			code = append(code, w.letter(0))
		}
	}
	if last := len(code) - 1; last > 0 {
		if code[last] == 'S' {
			code = code[:last]
		}
		switch end := string(code); {
		case len(code) > 2 && strings.HasSuffix(end, "AY"):
			code = append(code[:len(code)-2], 'Y')
		case strings.HasSuffix(end, "A"):
			code = code[:len(code)-1]
		}
	}
	return string(code[:min(len(code), length)])
}

func respellEnds(text string) string {
	for _, rule := range nysiisStarts {
		if rest, found := strings.CutPrefix(text, rule[0]); found {
			text = rule[1] + rest
			break
		}
	}
	for _, rule := range nysiisEnds {
		if rest, found := strings.CutSuffix(text, rule[0]); found {
			return rest + rule[1]
		}
	}
	return text
}

// nysiisSpelling returns what replaces as many letters from the position on.
func (w *word) nysiisSpelling() string {
	switch {
	case w.has(0, "EV"):
		return "AF"
	case w.is(0, vowels):
		return "A"
	case w.is(0, "Q"):
		return "G"
	case w.is(0, "Z"):
		return "S"
	case w.is(0, "M") || w.has(0, "KN"):
		return "N"
	case w.is(0, "K"):
		return "C"
	case w.has(0, "SCH"):
		return "SSS"
	case w.has(0, "PH"):
		return "FF"
	case w.is(0, "H") && (!w.is(-1, vowels) || !w.is(1, vowels)), w.is(0, "W") && w.is(-1, vowels):
		return string(w.letter(-1))
	}
	return ""
}
