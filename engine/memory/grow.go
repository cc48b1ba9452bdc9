package memory

import "unsafe"

// SizeOf returns the bytes that n elements of a slice take.
func SizeOf[T any](n int) int { return n * int(unsafe.Sizeof(*new(T))) }

// Spare makes room to append n elements to a slice. It calls reserve before it takes more memory.
func Spare[T any](reserve func(bytes int) error, s *[]T, n int) error {
	if len(*s)+n <= cap(*s) {
		return nil
	}
	size := max(len(*s)+n, 2*cap(*s))
	if err := reserve(SizeOf[T](size - cap(*s))); err != nil {
		return err
	}
	*s = append(make([]T, 0, size), *s...)
	return nil
}

// Grow is Spare, and extends the slice to at least n elements. Those that it never had are zero.
func Grow[T any](reserve func(bytes int) error, s *[]T, n int) error {
	err := Spare(reserve, s, n-len(*s))
	if err == nil {
		*s = (*s)[:max(n, len(*s))]
	}
	return err
}
