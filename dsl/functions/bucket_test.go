package functions

import (
	"testing"

	"github.com/taut-search/taut/dsl/tabular"
)

func BenchmarkTruncateNearlySorted(b *testing.B) {
	in, out := [][]int64{make([]int64, 4096)}, make([]int64, 4096)
	for i := range out {
		in[0][i] = 1_700_000_000_000 + int64(i*1000-i%7*300)
	}
	f := Stepwise("hour", tabular.Date, tabular.Date, span{millis: hour}.periods())
	for b.Loop() {
		f.Block(out, in)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(out)), "ns/row")
}
