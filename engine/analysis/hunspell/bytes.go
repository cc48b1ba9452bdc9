package hunspell

import "unicode/utf8"

// Unless a dictionary says "FLAG UTF-8", its flags are bytes, even if its text is in UTF-8. Those
// of Hungarian are not valid there, or are so by chance: the two flags C3 and A9 read as é.

// strayBytes is where the characters that stand for such bytes start, in a plane for private use.
const strayBytes = 0x10FE00

// EscapeStrayBytes makes valid UTF-8 of a file that claims to be so. Parse still finds its flags.
func EscapeStrayBytes(file []byte) (text []byte) {
	for len(file) > 0 {
		r, size := utf8.DecodeRune(file)
		if r == utf8.RuneError && size == 1 {
			r = strayBytes + rune(file[0])
		}
		text = utf8.AppendRune(text, r)
		file = file[size:]
	}
	return text
}

// flagUnits cuts a list of flags into its characters, or into the bytes that the file had for them.
func (p *parser) flagUnits(names string) []rune {
	if !p.isUTF8 || p.flagType == "UTF-8" {
		return []rune(names)
	}
	var units []rune
	for _, r := range names {
		if r >= strayBytes {
			units = append(units, r-strayBytes)
			continue
		}
		for _, b := range []byte(string(r)) {
			units = append(units, rune(b))
		}
	}
	return units
}
