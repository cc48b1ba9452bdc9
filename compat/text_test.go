package compat

import (
	"bytes"
	"testing"
)

func TestIsASCIIFindsAnyOtherByte(t *testing.T) {
	for length := range 26 {
		text := bytes.Repeat([]byte{0x7F}, length)
		if !IsASCII(string(text)) {
			t.Errorf("%q is ASCII", text)
		}
		for at := range text {
			other := bytes.Clone(text)
			other[at] = 0x80
			if IsASCII(string(other)) {
				t.Errorf("%q is not ASCII", other)
			}
		}
	}
}
