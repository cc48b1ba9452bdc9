//go:build amd64 || arm64

package vector

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// hasSIMD is true with AVX2, and with NEON, which every arm64 has.
var hasSIMD = cpu.X86.HasAVX2 || runtime.GOARCH == "arm64"

//go:noescape
func dotSIMD(a, b *float32, n int) float32

//go:noescape
func squaredDistanceSIMD(a, b *float32, n int) float32

//go:noescape
func dotBytesSIMD(a, b *int8, n int) int32

//go:noescape
func compareSIMD(levels *int8, width int, rows *byte, picks *uint32, n int, out *float32, excess int32, step, share float32)

//go:noescape
func scanSIMD(blocks *byte, n int, lookup *byte, width int, f *scanFactors, bounds *float32, masks *uint32)

//go:noescape
func prefetchSIMD(data *byte, n int)
