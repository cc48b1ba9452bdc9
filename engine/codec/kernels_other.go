//go:build !amd64

package codec

const hasAVX2 = false

var hasAVX512 = false

func unpackAVX2(*Pack, *byte, int)                          { panic("BUG: no AVX2") }
func accumulateAVX2(*Pack, uint32)                          { panic("BUG: no AVX2") }
func widenAVX2(*int64, *byte, int, int, int64, int64)       { panic("BUG: no AVX2") }
func matchRangeAVX2(*Bits, *byte, int, int, uint64, uint64) { panic("BUG: no AVX2") }
func andAVX2(_, _ *Bits)                                    { panic("BUG: no AVX2") }
func andNotAVX2(_, _ *Bits)                                 { panic("BUG: no AVX2") }
func orAVX2(_, _ *Bits)                                     { panic("BUG: no AVX2") }
func filledWordsAVX2(*Bits) uint64                          { panic("BUG: no AVX2") }
func countAVX2(*Bits) int                                   { panic("BUG: no AVX2") }

func selectAVX512(*int64, *byte, *Bits, int, int, int64, int64) int { panic("BUG: no AVX-512") }

func selectAVX2(*int64, *byte, *Bits, int, int, int64, int64, *[16][8]uint32) int {
	panic("BUG: no AVX2")
}
