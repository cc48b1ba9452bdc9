package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func TestForVisitsEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 9, 1000} {
		visits := make([]int, n)
		For(n, 8, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				visits[i]++
			}
		})
		for i, count := range visits {
			if count != 1 {
				t.Fatalf("n=%d: index %d was visited %d times", n, i, count)
			}
		}
	}
}

func TestForRaisesAPanicInTheCaller(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "chunk 5") {
			t.Fatalf("recovered %q", got)
		}
	}()
	For(10, 1, func(lo, _ int) {
		if lo == 5 {
			panic("chunk 5")
		}
	})
}
