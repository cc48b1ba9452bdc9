//go:build !amd64 && !arm64

package vector

var hasSIMD = false

const noSIMD = "BUG: no SIMD"

func dotSIMD(*float32, *float32, int) float32                                        { panic(noSIMD) }
func squaredDistanceSIMD(*float32, *float32, int) float32                            { panic(noSIMD) }
func dotBytesSIMD(*int8, *int8, int) int32                                           { panic(noSIMD) }
func compareSIMD(*int8, int, *byte, *uint32, int, *float32, int32, float32, float32) { panic(noSIMD) }
func scanSIMD(*byte, int, *byte, int, *scanFactors, *float32, *uint32)               { panic(noSIMD) }
func prefetchSIMD(*byte, int)                                                        { panic(noSIMD) }
