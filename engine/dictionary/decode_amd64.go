package dictionary

// decodeCommon decodes for as long as dst has room for any phrase, and the codes and entries make sense.
func (d *Dictionary) decodeCommon(dst, codes []byte) (longer, rest []byte) {
	end, read := decodeCodes(dst, codes, d.entries, d.text)
	return dst[:end], codes[read:]
}

//go:noescape
func decodeCodes(dst, codes, entries, text []byte) (end, read int)
