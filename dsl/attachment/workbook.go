package attachment

import (
	"math"
	"unicode/utf16"
)

// The records of [MS-XLS] that hold what cells show.
const (
	recordFormula       = 0x0006
	recordPassword      = 0x002F
	recordContinue      = 0x003C
	recordSheet         = 0x0085
	recordShortNumbers  = 0x00BD
	recordSharedStrings = 0x00FC
	recordSharedLabel   = 0x00FD
	recordNumber        = 0x0203
	recordLabel         = 0x0204
	recordFormulaText   = 0x0207
	recordShortNumber   = 0x027E
	recordStart         = 0x0809
)

// workbook reads the records of an Excel file. A long one goes on in records of the kind recordContinue.
type workbook struct {
	rest, record fields
}

func (w *workbook) next() (kind int) {
	kind, size := w.rest.u16(0), w.rest.u16(2)
	w.record, w.rest = w.rest.slice(4, size), w.rest.from(4+size)
	return kind
}

func (w *workbook) proceed() {
	if w.next() != recordContinue {
		check(errBroken)
	}
}

func (w *workbook) take(size int) fields {
	taken := w.record.slice(0, size)
	w.record = w.record[size:]
	return taken
}

// text reads a string, which may change between one and two bytes a character where its record does.
func (w *workbook) text(length int) string {
	const wide, phonetic, rich = 1, 4, 8
	flags, trailing := w.take(1).u8(0), 0
	if flags&rich != 0 {
		trailing += 4 * w.take(2).u16(0)
	}
	if flags&phonetic != 0 {
		trailing += w.take(4).u32(0)
	}
	var units []uint16
	for len(units) < length {
		switch {
		case len(w.record) == 0:
			w.proceed()
			flags = w.take(1).u8(0)
		case flags&wide != 0:
			units = append(units, uint16(w.take(2).u16(0)))
		default:
			units = append(units, uint16(w.take(1).u8(0)))
		}
	}
	for trailing > len(w.record) {
		trailing -= len(w.record)
		w.proceed()
	}
	w.take(trailing)
	return string(utf16.Decode(units))
}

// shortNumber reads 30 bits of an integer or a float, which may stand for hundredths.
func shortNumber(bits int) string {
	number := math.Float64frombits(uint64(bits&^3) << 32)
	if bits&2 != 0 {
		number = float64(int32(bits) >> 2)
	}
	if bits&1 != 0 {
		number /= 100
	}
	return cellNumber(number)
}

func (e *extraction) writeWorkbook(records fields) {
	const cellHeader, notANumber = 6, 0xFFFF
	var shared, sheets []string
	w, row := &workbook{rest: records}, -1
	cell := func(text string) {
		e.separate("\t")
		e.write(text)
	}
	for len(w.rest) >= 4 {
		kind := w.next()
		switch kind {
		case recordSharedLabel, recordLabel, recordNumber, recordFormula, recordShortNumber, recordShortNumbers:
			if w.record.u16(0) != row {
				e.separate("\n")
			}
			row = w.record.u16(0)
		}
		switch kind {
		case recordPassword:
			check(errEncrypted)
		case recordSheet:
			e.hold(32 + len(w.record))
			sheets = append(sheets, w.text(w.take(7).u8(6)))
		case recordStart:
			if len(sheets) > 0 {
				e.separate("\n")
				e.write(sheets[0] + "\n")
				sheets = sheets[1:]
			}
		case recordSharedStrings:
			shared = e.readSharedStrings(w)
		case recordSharedLabel:
			if i := w.record.u32(cellHeader); i < len(shared) {
				cell(shared[i])
			}
		case recordLabel:
			cell(w.text(w.take(cellHeader + 2).u16(cellHeader)))
		case recordFormulaText:
			cell(w.text(w.take(2).u16(0)))
		case recordNumber, recordFormula:
			if w.record.u16(cellHeader+6) != notANumber {
				cell(cellNumber(math.Float64frombits(w.record.u64(cellHeader))))
			}
		case recordShortNumber, recordShortNumbers:
			for at := cellHeader; at+4 <= len(w.record); at += 6 {
				cell(shortNumber(w.record.u32(at)))
			}
		}
	}
}

func (e *extraction) readSharedStrings(w *workbook) (shared []string) {
	for range w.take(8).u32(4) {
		if len(w.record) == 0 {
			if w.rest.u16(0) != recordContinue { // some programs count too many
				break
			}
			w.proceed()
		}
		text := w.text(w.take(2).u16(0))
		e.hold(32 + len(text))
		shared = append(shared, text)
	}
	return shared
}
