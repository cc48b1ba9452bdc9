package segment

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFillPrintedAgreesWithItsPlainTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	printed := make([]printedValues, 5)
	for i := range printed {
		printed[i].first, printed[i].count = rng.Uint32N(20), 60+rng.Uint32N(60)
		for row := range printed[i].slots {
			for at := range slotSize {
				printed[i].slots[row][at] = byte(rng.IntN(slotSize + 2))
			}
		}
	}
	for range 20_000 {
		var template []byte
		for range rng.IntN(20) {
			for range rng.IntN(1 << rng.IntN(9)) {
				template = append(template, byte(1+rng.IntN(255)))
			}
			code := firstHoleCode + rng.IntN(len(printed))
			if rng.IntN(20) == 0 {
				code = rng.IntN(256)
			}
			template = append(template, marker, byte(code))
		}
		template = slices.Clip(append(template, templateEnd[:]...))
		start, doc := rng.IntN(10), rng.Uint32N(100)
		room := start + len(template) + rng.IntN(300)
		got, want := bytes.Repeat([]byte{0xA5}, room+200), bytes.Repeat([]byte{0xA5}, room)
		gotEnd, gotAt := fillPrinted(got[:room], start, template, 0, printed, doc)
		wantEnd, wantAt := fillPrintedPlain(want, start, template, 0, printed, doc)
		if gotAt != wantAt || !bytes.Equal(got[:gotEnd], want[:wantEnd]) || bytes.Count(got[room:], []byte{0xA5}) != 200 {
			t.Fatalf("%q is filled up to %d as %q, and not to %d as %q", template, gotAt, got[:gotEnd], wantAt, want[:wantEnd])
		}
	}
}

func TestListedVectorsAreReadAsCuts(t *testing.T) {
	entry := appendText(appendText([]byte{0, 1, 2, 3, 4}, "v"), "spelling")
	list := slices.Concat(binary.AppendUvarint(nil, 300), []byte{5}, entry, []byte{5}, entry)
	u := Unpacked{Stored: Stored{Source: []byte(`{"v":,"w":}`), Fields: append(appendText([]byte(listedVectorsPrefix), list), "rest"...)}}
	u.readListedVectors()
	if len(u.vectors) != 2 || string(u.Fields) != "rest" {
		t.Fatalf("got %+v", u)
	}
	if first, second := u.vectors[0], u.vectors[1]; first.start != 5 || second.start != 10 || first.length+second.length != 289 ||
		!bytes.Equal(first.vector, entry) || !bytes.Equal(second.vector, entry) {
		t.Errorf("got %+v", u.vectors)
	}
}
