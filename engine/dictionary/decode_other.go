//go:build !amd64

package dictionary

// decodeCommon decodes for as long as phrases are short, and dst has room. Copying too many bytes is faster than a call.
func (d *Dictionary) decodeCommon(dst, codes []byte) (longer, rest []byte) {
	const short = 16
	for end := len(dst); len(codes) >= 2 && end+short <= cap(dst); end = len(dst) {
		phrase := d.phrase(le.Uint16(codes))
		if len(phrase) > short {
			break
		}
		*(*[short]byte)(dst[end : end+short]) = [short]byte(phrase[:short])
		dst, codes = dst[:end+len(phrase)], codes[2:]
	}
	return dst, codes
}
