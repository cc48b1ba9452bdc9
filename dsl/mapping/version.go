package mapping

import (
	"bytes"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/document"
)

var versionType = &fieldType{name: "version", parameters: []*parameter{copyTo, meta},
	build: func(_ *definition, f *Field, _ *Mapping) (Values, error) {
		f.indexTerms(document.Docs)
		return Versions{}, nil
	},
}

// Versions is the Values of a version field. A term is the text with some marks added, so that
// terms sort by the precedence of Semantic Versioning, and any other text comes after them.
//
//	term       = number ("." number)* (prerelease | markRelease) ["+" build] | markInvalid text
//	prerelease = markPrerelease "-" (number | word) (markDot (number | word))* markEnd
//	number     = markNumber count:u8 digit{count}
type Versions struct{}

// The marks are below every character of a valid version, and their order is that of what they stand for.
const (
	markEnd = iota
	markNumber
	markPrerelease
	markRelease
	markDot
	markInvalid
)

// maxVersionDigits is the longest number whose count fits in its byte.
const maxVersionDigits = 255

// AppendVersion appends the term of a text.
func AppendVersion(dst, text []byte) []byte {
	rest, build, hasBuild := strings.Cut(string(text), "+")
	numbers, prerelease, hasPrerelease := strings.Cut(rest, "-")
	if !allParts(numbers, isVersionNumber) || hasPrerelease && !allParts(prerelease, isPrereleasePart) ||
		hasBuild && !allParts(build, isVersionWord) {
		return append(append(dst, markInvalid), text...)
	}
	dst = appendVersionParts(dst, numbers, '.')
	if hasPrerelease {
		dst = appendVersionParts(append(dst, markPrerelease, '-'), prerelease, markDot)
		dst = append(dst, markEnd)
	} else {
		dst = append(dst, markRelease)
	}
	return append(dst, text[len(rest):]...)
}

func appendVersionParts(dst []byte, parts string, separator byte) []byte {
	for part := range strings.SplitSeq(parts, ".") {
		if isDigits(part) {
			dst = append(dst, markNumber, byte(len(part)))
		}
		dst = append(append(dst, part...), separator)
	}
	return dst[:len(dst)-1]
}

// AppendVersionText reverses AppendVersion.
func AppendVersionText(dst, term []byte) []byte {
	if text, invalid := bytes.CutPrefix(term, []byte{markInvalid}); invalid {
		return append(dst, text...)
	}
	for i := 0; i < len(term); i++ {
		switch c := term[i]; {
		case c == markNumber:
			i++ // its count
		case c == markDot:
			dst = append(dst, '.')
		case c > markInvalid:
			dst = append(dst, c)
		}
	}
	return dst
}

func allParts(text string, valid func(part string) bool) bool {
	for part := range strings.SplitSeq(text, ".") {
		if !valid(part) {
			return false
		}
	}
	return true
}

func isDigits(part string) bool { return strings.Trim(part, "0123456789") == "" }

func isVersionNumber(part string) bool {
	return part == "0" || part != "" && part[0] != '0' && len(part) <= maxVersionDigits && isDigits(part)
}

func isVersionWord(part string) bool {
	return part != "" && strings.Trim(part, "-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func isPrereleasePart(part string) bool {
	return isVersionNumber(part) || isVersionWord(part) && !isDigits(part)
}

func (Versions) add(w *writer, f *Field, value parse.Scalar) error {
	w.scratch = AppendVersion(w.scratch[:0], value.Bytes())
	if len(w.scratch) > document.MaxTermLength {
		return immenseTerm(f)
	}
	w.addTerm(f, w.scratch)
	return nil
}

func (Versions) appendStored(dst []byte, value parse.Scalar) []byte {
	return compat.AppendString(dst, value.Text)
}

func (Versions) column() Column { return Column{Kind: Version} }

func (Versions) Term(value parse.Scalar) ([]byte, error) {
	return AppendVersion(nil, value.Bytes()), nil
}
