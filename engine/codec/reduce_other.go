//go:build !amd64

package codec

func summarizeAVX2(*[4][4]int64, *int64, int)              { panic("BUG: no AVX2") }
func sumDoublesAVX2(*[4]float64, *[4]float64, *int64, int) { panic("BUG: no AVX2") }
func widenFloatsAVX2(*int64, int)                          { panic("BUG: no AVX2") }
