package codec

//go:noescape
func summarizeAVX2(lanes *[4][4]int64, src *int64, n int)

//go:noescape
func sumDoublesAVX2(rounded, lost *[4]float64, src *int64, n int)

//go:noescape
func widenFloatsAVX2(numbers *int64, n int)
