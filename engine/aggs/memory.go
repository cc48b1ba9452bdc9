package aggs

import "github.com/taut-search/taut/engine/memory"

func (r *Run) reserve(bytes int) error {
	err := r.options.Memory.Reserve(bytes)
	if err == nil {
		r.bytes.Add(int64(bytes))
	}
	return err
}

func (r *Run) release(bytes int64) {
	r.bytes.Add(-bytes)
	r.options.Memory.Release(int(bytes))
}

// reserveAtBind is reserve for code that runs while plans are bound, and cannot return an
// error. A refusal fails the Run when it starts.
func (r *Run) reserveAtBind(bytes int) bool {
	if r.failure == nil {
		r.failure = r.reserve(bytes)
	}
	return r.failure == nil
}

func sizeOf[T any](n int) int { return memory.SizeOf[T](n) }

// grow extends a slice with zeros to at least n elements, within the Run's memory.
func grow[T any](r *Run, s *[]T, n int) error { return memory.Grow(r.reserve, s, n) }

// spare makes room to append n elements, within the Run's memory.
func spare[T any](r *Run, s *[]T, n int) error { return memory.Spare(r.reserve, s, n) }

// push is append within the Run's memory.
func push[T any](r *Run, s *[]T, more ...T) error {
	err := spare(r, s, len(more))
	if err == nil {
		*s = append(*s, more...)
	}
	return err
}
