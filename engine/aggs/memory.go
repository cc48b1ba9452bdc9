package aggs

import "unsafe"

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

func sizeOf[T any](n int) int { return n * int(unsafe.Sizeof(*new(T))) }

// grow extends a slice with zeros to at least n elements, within the Run's memory.
func grow[T any](r *Run, s *[]T, n int) error {
	err := spare(r, s, n-len(*s))
	if err == nil {
		*s = (*s)[:max(n, len(*s))]
	}
	return err
}

// spare makes room to append n elements, within the Run's memory.
func spare[T any](r *Run, s *[]T, n int) error {
	if len(*s)+n <= cap(*s) {
		return nil
	}
	size := max(len(*s)+n, 2*cap(*s))
	if err := r.reserve(sizeOf[T](size - cap(*s))); err != nil {
		return err
	}
	*s = append(make([]T, 0, size), *s...)
	return nil
}

// push is append within the Run's memory.
func push[T any](r *Run, s *[]T, more ...T) error {
	err := spare(r, s, len(more))
	if err == nil {
		*s = append(*s, more...)
	}
	return err
}
