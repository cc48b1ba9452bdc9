//go:build !amd64

package segment

func fillPrinted(source []byte, end int, template []byte, at int, printed []printedValues, doc uint32) (nextEnd, nextAt int) {
	return fillPrintedPlain(source, end, template, at, printed, doc)
}
