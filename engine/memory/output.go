package memory

import (
	"cmp"
	"io"
)

// Output bounds the memory of a response that is built by appending to a buffer.
// Its builder calls Drain between items. With a Sink, the buffer is passed on whenever
// it holds a batch. Without one, the whole response is reserved as it grows.
//
// An Output is for one goroutine at a time. A nil Output holds any amount.
type Output struct {
	Account
	Sink io.Writer
	// BatchBytes replaces the Budget's, for a response that is one of several built at once.
	BatchBytes int

	started bool
}

// Started reports whether the Sink has been given the start of the response.
// From then on a failure can no longer be the response, so the Account is Committed.
func (o *Output) Started() bool { return o != nil && o.started }

// Batch returns how many bytes of the response should be fetched and held at a time.
func (o *Output) Batch() int { return cmp.Or(o.BatchBytes, o.Pool.budget.batchBytes) }

// Share returns the BatchBytes for each of so many responses that together should take one batch.
func (b *Budget) Share(responses int) int {
	return max(b.batchBytes/max(responses, 1), min(b.batchBytes, 256<<10))
}

// Due reports whether Drain would pass the buffer on.
func (o *Output) Due(buffer []byte) bool {
	return len(buffer) > Small && o != nil && o.Sink != nil && len(buffer) >= o.Batch()
}

// Drain returns the buffer to go on with. That always ends in the same byte, so the
// builder can still take back a comma.
func (o *Output) Drain(buffer []byte) ([]byte, error) {
	if len(buffer) <= Small || o == nil {
		return buffer, nil
	}
	const copies = 2 // a buffer is held twice while it grows
	if err := o.Ensure(copies * len(buffer)); err != nil {
		return buffer, err
	}
	if !o.Due(buffer) {
		return buffer, nil
	}
	o.started, o.Committed = true, true
	last := len(buffer) - 1
	if _, err := o.Sink.Write(buffer[:last]); err != nil {
		return buffer, err
	}
	return append(buffer[:0], buffer[last]), nil
}

// InBatches works through count items whose sizes show only once they are read. Each
// call of step is offered at most maxItems, and returns how many of the first it has
// finished, which must be at least one. The next offer is only a little larger than
// that, so a step that reads ahead of what it can finish wastes little.
func InBatches(count, maxItems int, step func(from, to int) (done int, err error)) error {
	for from, offer := 0, maxItems; from < count; {
		done, err := step(from, min(from+offer, count))
		if err != nil {
			return err
		}
		from += done
		offer = min(done+done/2+1, maxItems)
	}
	return nil
}
