// Package spelling prints the numbers of a column as they were written in a source.
//
// Segments store Forms in place of text. So what a Form prints for a number must never change.
package spelling

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/spelling/numeral"
)

var le = binary.LittleEndian

// Kind says what a column's number stands for. These numbers are stored.
type Kind uint8

// The kinds of number.
const (
	Scaled  Kind = iota // an integer, perhaps with a point among its digits
	Float32             // as document.EncodeFloat32 makes it
	Float64
	Millis // since 1970
	Nanos
)

// Form is one way to write numbers. A time is written as in 2025-03-03T08:15:00.250, without its zone.
type Form struct {
	Kind     Kind
	Decimals uint8
	// Separator stands between a date and its time of day. Without one, only the date is written.
	Separator byte
	// Offset is the time zone, in minutes east of UTC.
	Offset int16
}

// Printer prints numbers, and remembers the last date that it worked out. The zero value is ready for use.
type Printer struct {
	midnight int64 // of date, in seconds
	date     [len(time.DateOnly)]byte
}

// Append appends a number. That is nothing for a time outside of the years 0 to 9999.
func (p *Printer) Append(dst []byte, form Form, number int64) []byte {
	decimals := int(form.Decimals)
	switch form.Kind {
	case Scaled:
		return numeral.AppendShort(dst, number < 0, uint64(max(number, -number)), decimals)
	case Float32:
		return numeral.AppendShort(dst, number < 0, numeral.Scaled(float64(document.DecodeFloat32(number)), decimals), decimals)
	case Float64:
		return numeral.AppendShort(dst, number < 0, numeral.Scaled(document.DecodeFloat64(number), decimals), decimals)
	case Millis:
		return p.appendTime(dst, form, number/1e3, number%1e3*1e6)
	default:
		return p.appendTime(dst, form, number/1e9, number%1e9)
	}
}

const secondsPerDay = 24 * 60 * 60

func (p *Printer) appendTime(dst []byte, form Form, seconds, nanos int64) []byte {
	if nanos < 0 {
		seconds, nanos = seconds-1, nanos+1e9
	}
	seconds += 60 * int64(form.Offset)
	if isKnown := p.date[0] != 0 && uint64(seconds-p.midnight) < secondsPerDay; !isKnown && !p.findDate(seconds) {
		return dst
	}
	dst = append(dst, p.date[:]...)
	if form.Separator == 0 {
		return dst
	}
	ofDay := uint64(seconds - p.midnight)
	pairs := numeral.Pairs(ofDay/3600 | ofDay/60%60<<16 | ofDay%60<<32)
	dst = le.AppendUint64(append(dst, form.Separator), pairs&0xffff|':'<<16|pairs&0xffff0000<<8|':'<<40|pairs>>32<<48)
	if form.Decimals == 0 {
		return dst
	}
	end := len(dst) + 1 + int(form.Decimals)
	return le.AppendUint64(append(dst, '.', '0'+byte(uint64(nanos)/1e8)), numeral.Eight(uint64(nanos)%1e8))[:end]
}

func (p *Printer) findDate(seconds int64) bool {
	at := time.Unix(seconds, 0).UTC()
	year, month, day := at.Date()
	if year < 0 || year > 9999 {
		return false
	}
	pairs := numeral.Pairs(uint64(year/100|year%100<<16) | uint64(month)<<32 | uint64(day)<<48)
	le.PutUint64(p.date[:], pairs&0xffffffff|'-'<<32|pairs>>32&0xffff<<40|'-'<<56)
	le.PutUint16(p.date[8:], uint16(pairs>>48))
	p.midnight = seconds - (seconds%secondsPerDay+secondsPerDay)%secondsPerDay
	return true
}

// Covers reports whether what a Form has printed is a text, but for the zone or the finer digits that may follow a time.
func (f Form) Covers(printed, text []byte) bool {
	rest, isStart := bytes.CutPrefix(text, printed)
	if f.Kind < Millis || len(rest) == 0 {
		return isStart && len(rest) == 0 && len(text) > 0
	}
	return isStart && len(printed) > 0 && f.Separator != 0 && rest[0] != '.' && (f.Decimals >= 3 || !isDigit(rest[0]))
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// Guess looks for a Form that covers a text, given the number that was read from it.
func Guess(text []byte, number int64) (form Form, found bool) {
	var p Printer
	var scratch [64]byte
	decimals := 0
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		for point+1+decimals < len(text) && isDigit(text[point+1+decimals]) {
			decimals++
		}
	}
	for kind := range Nanos + 1 {
		form = Form{Kind: kind, Decimals: uint8(min(decimals, numeral.MostDecimals))}
		if kind >= Millis {
			form = timeForm(kind, decimals, text)
		}
		if form.Covers(p.Append(scratch[:0], form, number), text) {
			return form, true
		}
	}
	return Form{}, false
}

func timeForm(kind Kind, decimals int, text []byte) Form {
	form := Form{Kind: kind, Decimals: uint8(min(decimals, 9))}
	if kind == Millis {
		form.Decimals = min(form.Decimals, 3)
	}
	if len(text) < len(time.DateTime) {
		return form
	}
	form.Separator = text[len(time.DateOnly)]
	if sign := bytes.IndexAny(text[len(time.DateTime):], "+-"); sign >= 0 {
		for _, layout := range [...]string{"-07:00", "-0700", "-07"} {
			if zone, err := time.Parse(layout, string(text[len(time.DateTime)+sign:])); err == nil {
				_, offset := zone.Zone()
				form.Offset = int16(offset / 60)
			}
		}
	}
	return form
}
