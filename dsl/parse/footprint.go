package parse

import "bytes"

// Footprint estimates the memory of JSON once all of it has been read into typed values or a tree.
// That depends far more on the number of values than on their length. The JSON need not be valid.
func Footprint(data []byte) int {
	const (
		perValue  = 48 // in a slice that has grown by appending
		perMember = 80
		perObject = 96
		perArray  = 32
		// Shorter text is not worth a scan, as it cannot take more than a few hundred kB.
		short = 4 << 10
	)
	size := len(data)
	if size <= short {
		return size
	}
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			opening := i
			i = closingQuote(data, i)
			size += shapeFootprint(data[opening:min(i, len(data))])
		case ',':
			size += perValue
		case ':':
			size += perMember
		case '{':
			size += perObject
		case '[':
			size += perArray
		}
	}
	return size
}

// shapeFootprint is what a string adds if it looks like well-known text, whose positions become values of their own.
func shapeFootprint(text []byte) int {
	const perPosition, long, longestName = 160, 1 << 10, 32
	if len(text) < long || bytes.IndexByte(text[:longestName], '(') < 0 || !bytes.Contains(text[len(text)-longestName:], []byte(")")) {
		return 0
	}
	return perPosition * bytes.Count(text, []byte(","))
}

// closingQuote returns the end of the string that opens at an offset, or at least len(data) if it has none.
func closingQuote(data []byte, opening int) int {
	i := opening + 1
	for ; i < len(data) && data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i
}
