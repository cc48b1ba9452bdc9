package group

// runStep is the unit in which runs are found. Comparing so many values is one call of vector code.
const runStep = 64

func startsRun[T ID | int64](values []T) bool {
	return len(values) >= runStep && values[0] == values[runStep-1] && *(*[runStep - 1]T)(values) == *(*[runStep - 1]T)(values[1:])
}

// Stretch returns how many of the first values are to be taken together: either all are equal, or they
// hold no long run. Rows that are grouped by a time, which they were written in the order of, come in long runs.
func Stretch[T ID | int64](values []T) (length int, equal bool) {
	for startsRun(values[length:]) && values[length] == values[0] {
		length += runStep
	}
	if length > 0 {
		return length, true
	}
	for length < len(values) && !startsRun(values[length:]) {
		length = min(length+runStep, len(values))
	}
	return length, false
}

// fill sets each of some IDs, of which there must be one.
func fill(ids []ID, id ID) {
	ids[0] = id
	for done := 1; done < len(ids); done *= 2 {
		copy(ids[done:], ids[:done])
	}
}
