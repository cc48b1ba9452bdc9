package phonetic

// The digits of the letters from A to Z.
const (
	soundexDigits = "01230120022455012623010202"
	refinedDigits = "01360240043788015936020505"
)

func isBasic(r rune) bool { return r >= 'A' && r <= 'Z' }

// Soundex is the code of the American census: a letter and three digits.
func Soundex(text string) string {
	const length = 4
	var code []byte
	var last byte
	for _, r := range onlyLetters(text) {
		switch {
		case len(code) == length:
			return string(code)
		case !isBasic(r):
			return ""
		case code != nil && (r == 'H' || r == 'W'): // unlike a vowel, these do not part two equal digits
			continue
		}
		digit := soundexDigits[r-'A']
		if code == nil {
			code = append(code, byte(r))
		} else if digit != '0' && digit != last {
			code = append(code, digit)
		}
		last = digit
	}
	if code == nil {
		return ""
	}
	return (string(code) + "000")[:length]
}

// RefinedSoundex tells more consonants apart than Soundex, and has no fixed length.
func RefinedSoundex(text string) string {
	letters := onlyLetters(text)
	if len(letters) == 0 {
		return ""
	}
	code, last := []byte(string(letters[0])), byte(0)
	for _, r := range letters {
		if !isBasic(r) {
			last = 0
		} else if digit := refinedDigits[r-'A']; digit != last {
			code, last = append(code, digit), digit
		}
	}
	return string(code)
}
