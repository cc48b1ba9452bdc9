package segment

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/vfs"
)

// Postings and columns are compared with a reference in package search.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// segmentOf returns the file of a segment whose one document has the sorted terms.
func segmentOf(t testing.TB, terms []string) []byte {
	fs := vfs.NewMem()
	w, err := Create(fs, "segment", 1)
	must(t, err)
	packer := Packer{Emit: w.AddStored}
	packer.Add(&Record{Stored: Stored{ID: []byte("id"), Source: []byte("{}")}})
	packer.Flush()
	out := w.Field("field", roaring.BitmapOf(0)).Terms(document.Docs, nil)
	for _, term := range terms {
		out.Add([]uint32{0}, nil, nil)
		out.EndTerm([]byte(term))
	}
	out.Close()
	must(t, w.Finish())
	data, err := vfs.ReadFile(fs, "segment")
	must(t, err)
	return data
}

func openBytes(t testing.TB, data []byte) (*Segment, error) {
	fs := vfs.NewMem()
	must(t, vfs.WriteAtomic(fs, "segment", data))
	return Open(fs, "segment")
}

func TestTermsAreFoundLikeInASortedSlice(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	randomTerm := func() (term string) {
		for range rng.IntN(7) {
			term += []string{"\x00", "a", "b", "\xff", strings.Repeat("long", 40)}[rng.IntN(5)]
		}
		return term
	}
	for _, n := range []int{1, 32, 33, 64, 5000} {
		var terms []string
		for len(terms) < n {
			term := randomTerm()
			if at, found := slices.BinarySearch(terms, term); !found {
				terms = slices.Insert(terms, at, term)
			}
		}
		s, err := openBytes(t, segmentOf(t, terms))
		must(t, err)
		it := s.Field("field").Terms().Iterator()
		for range 5000 {
			target := randomTerm()
			want, exists := slices.BinarySearch(terms, target)
			if it.SeekExact([]byte(target)) != exists || it.Ordinal() != want {
				t.Fatalf("%q is at %d of %d, want %d", target, it.Ordinal(), n, want)
			}
			ordinal := rng.IntN(n)
			it.SeekOrdinal(ordinal)
			if string(it.Term()) != terms[ordinal] || it.DocFreq() != 1 {
				t.Fatalf("term %d is %q, want %q", ordinal, it.Term(), terms[ordinal])
			}
		}
	}
}

func TestLengthsRoundDownToFourBits(t *testing.T) {
	for length, want := range map[uint32]uint32{0: 0, 23: 23, 39: 39, 40: 40, 41: 40, 100: 96, 1000: 984, math.MaxInt32: 2013265944} {
		if got := DecodeLength(EncodeLength(length)); got != want {
			t.Errorf("%d became %d, want %d", length, got, want)
		}
	}
	for norm := range 256 {
		if got := EncodeLength(DecodeLength(byte(norm))); int(got) != norm {
			t.Errorf("norm %d became %d", norm, got)
		}
	}
}

func TestANewerFormatIsRefusedByName(t *testing.T) {
	data := append(segmentOf(t, []string{"a"}), "a later trailer"...)
	data[len(magic)]++
	_, err := openBytes(t, data)
	if _, ok := errors.AsType[*vfs.VersionError](err); !ok || !strings.Contains(err.Error(), fmt.Sprint("version ", formatVersion+1)) {
		t.Fatalf("got %v", err)
	}
}

// A file that opens and verifies is the one that was written.
func FuzzDamage(f *testing.F) {
	var terms []string
	for i := range 100 {
		terms = append(terms, fmt.Sprintf("term%03d", i))
	}
	whole := segmentOf(f, terms)
	f.Add(uint16(0), []byte{})
	f.Add(uint16(len(whole)-12), []byte{0xFF, 0xFF, 0xFF})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		data := bytes.Clone(whole)
		copy(data[int(at)%len(data):], patch)
		s, err := openBytes(t, data)
		if err == nil {
			err = s.Verify()
		}
		if (err == nil) != bytes.Equal(data, whole) {
			t.Fatalf("got %v", err)
		}
	})
}

// withSection returns a segment whose field has one more section, as a later release might write it.
func withSection(t *testing.T, k kind, version uint16) []byte {
	fs := vfs.NewMem()
	w, err := Create(fs, "segment", 1)
	must(t, err)
	packer := Packer{Emit: w.AddStored}
	packer.Add(&Record{Stored: Stored{ID: []byte("id")}})
	packer.Flush()
	w.Field("first", roaring.BitmapOf(0))
	column := w.Field("second", roaring.BitmapOf(0)).Numbers()
	start := len(w.directory)
	w.addEntry(k, w.out.section([]byte("from the future")), []byte("info"))
	le.PutUint16(w.directory[start+2:], version)
	column.Add(0, 7)
	column.Close()
	must(t, w.Finish())
	data, err := vfs.ReadFile(fs, "segment")
	must(t, err)
	return data
}

func TestAnUnknownSectionIsRefusedUnlessItIsOptional(t *testing.T) {
	for _, data := range [][]byte{withSection(t, 999, 1), withSection(t, normsKind, 2)} {
		_, err := openBytes(t, data)
		if _, isNewer := errors.AsType[*vfs.VersionError](err); !isNewer {
			t.Errorf("got %v", err)
		}
	}
	data := withSection(t, optionalBit|999, 1)
	s, err := openBytes(t, data)
	must(t, err)
	must(t, s.Verify())
	if got := s.Field("second").Numbers().at(0); got != 7 {
		t.Errorf("the column after it holds %d", got)
	}
	data[bytes.Index(data, []byte("future"))] ^= 1
	s, err = openBytes(t, data)
	must(t, err)
	if s.Verify() == nil {
		t.Error("damage to the optional section went unnoticed")
	}
}

func TestADamagedVersionIsNotTakenForALaterOne(t *testing.T) {
	for bit := range 32 {
		data := segmentOf(t, []string{"term"})
		data[len(magic)+bit/8] ^= 1 << (bit % 8)
		_, err := openBytes(t, data)
		if _, isCorrupt := errors.AsType[*vfs.CorruptError](err); !isCorrupt {
			t.Errorf("bit %d gave %v", bit, err)
		}
	}
}

func FuzzDirectory(f *testing.F) {
	data := segmentOf(f, []string{"term"})
	at, err := (&Segment{data: data}).findDirectory()
	must(f, err)
	f.Add(data[at.Offset+4:][:at.Length-4])
	f.Fuzz(func(t *testing.T, directory []byte) {
		for _, read := range []func(*Segment, *bytes.Buffer) error{(*Segment).readEntries, (*Segment).readVersion1} {
			s := &Segment{data: data}
			if read(s, bytes.NewBuffer(directory)) != nil {
				continue
			}
			if err := s.Verify(); err != nil && !errors.As(err, new(*vfs.CorruptError)) {
				t.Fatal(err)
			}
		}
	})
}
