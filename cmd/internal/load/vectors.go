package load

import (
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// These are the lengths at which the server, too, takes an unmapped array for a vector.
const leastVectorDims, mostVectorDims = 128, 4096

// readVector returns a list of numbers as JSON on one line, and its length. That is 0 for anything else.
// Commas may be left out, as NumPy prints an array, and the brackets may be braces, as PostgreSQL does.
func readVector(value string) (list string, dims int) {
	if len(value) < 2 || !slices.Contains([]string{"[]", "{}"}, value[:1]+value[len(value)-1:]) {
		return "", 0
	}
	inner := value[1 : len(value)-1]
	numbers := strings.Fields(inner)
	if strings.Contains(inner, ",") {
		numbers = strings.Split(inner, ",")
	}
	for i, number := range numbers {
		numbers[i] = strings.TrimSuffix(strings.TrimSpace(number), ".") // NumPy writes 1.0 as "1."
		if d := jx.DecodeStr(numbers[i]); d.Next() != jx.Number || d.Validate() != nil {
			return "", 0
		}
	}
	return "[" + strings.Join(numbers, ",") + "]", len(numbers)
}

// holdsVectors reports whether all cells are long lists of one length, with fractions.
func holdsVectors(values []cell) bool {
	_, first := readVector(values[0].value)
	return leastVectorDims <= first && first <= mostVectorDims && all(values, func(value string) bool {
		_, dims := readVector(value)
		return dims == first && strings.Contains(value, ".")
	})
}

// encodeVector passes on what is no list as text, since it may be bytes in hexadecimal. The server judges that.
func encodeVector(e *jx.Encoder, value string) {
	if list, dims := readVector(value); dims > 0 {
		e.RawStr(list)
	} else {
		e.Str(value)
	}
}
