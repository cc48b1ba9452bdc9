package phases

import (
	"slices"
	"strconv"
	"time"

	"github.com/taut-search/taut/engine/memory"
)

// Took is the member "took" of a response, which comes first but is known last.
type Took struct {
	start time.Time
	at    int // of the digit that stands in for the time; 0 once that is filled in
}

// Append appends the member, without its value as yet.
func (t *Took) Append(dst []byte, start time.Time) []byte {
	dst = append(dst, `"took":0`...)
	t.start, t.at = start, len(dst)-1
	return dst
}

// Fill puts the time so far into the response, unless that has been done.
func (t *Took) Fill(dst []byte) []byte {
	if t.at == 0 {
		return dst
	}
	var digits [20]byte
	millis := strconv.AppendInt(digits[:0], time.Since(t.start).Milliseconds(), 10)
	dst = slices.Replace(dst, t.at, t.at+1, millis...)
	t.at = 0
	return dst
}

// Drain is output.Drain. A response that is streamed has the time until its first part was sent.
func (t *Took) Drain(dst []byte, output *memory.Output) ([]byte, error) {
	if output.Due(dst) {
		dst = t.Fill(dst)
	}
	return output.Drain(dst)
}
