package codec

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

// hasAVX512 leaves out the processors before VBMI2, which lower their clock for it.
var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VBMI2

//go:noescape
func unpackAVX2(dst *Pack, src *byte, width int)

//go:noescape
func accumulateAVX2(p *Pack, previous uint32)

//go:noescape
func widenAVX2(dst *int64, src *byte, n, width int, base, step int64)

//go:noescape
func selectAVX2(dst *int64, src *byte, set *Bits, bytes, width int, base, step int64, lanes *[16][8]uint32) int

//go:noescape
func selectAVX512(dst *int64, src *byte, set *Bits, bytes, width int, base, step int64) int

//go:noescape
func matchRangeAVX2(out *Bits, src *byte, words, width int, lo, span uint64)

//go:noescape
func andAVX2(b, other *Bits)

//go:noescape
func andNotAVX2(b, other *Bits)

//go:noescape
func orAVX2(b, other *Bits)

//go:noescape
func filledWordsAVX2(b *Bits) uint64

//go:noescape
func countAVX2(b *Bits) int
