package segment

// fillPrinted is fillPrintedPlain. It copies whole words, so source must have room for the rest of the template.
//
//go:noescape
func fillPrinted(source []byte, end int, template []byte, at int, printed []printedValues, doc uint32) (nextEnd, nextAt int)
