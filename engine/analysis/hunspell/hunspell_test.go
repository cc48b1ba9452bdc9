package hunspell

import (
	"slices"
	"strings"
	"testing"
)

const sampleAffixes = `FLAG long
CIRCUMFIX Cx
NEEDAFFIX Na
ONLYINCOMPOUND Oc
CHECKSHARPS
PFX Ge Y 1
PFX Ge 0 ge/Cx .
SFX Pt Y 2
SFX Pt en t/GeCx en
SFX Pt en e en
SFX Pl Y 1
SFX Pl 0 n [^n]`

const sampleWords = "machen/Pt\nStraße/Pl\nleute/NaPl\nfuge/OcPl"

func TestStems(t *testing.T) {
	d, err := Parse(strings.Split(sampleAffixes, "\n"), strings.Fields(sampleWords), false)
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]string{
		"gemacht": "machen", "macht": "", "Mache": "machen", "STRASSEN": "Straße", "straßen": "",
		"leute": "", "leuten": "leute", "fugen": "",
	} {
		if got := d.Stems(word); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s has the stems %q, want %q", word, got, want)
		}
	}
}

func TestFlagsAreBytes(t *testing.T) {
	// Side by side, the first two flags read as é. In Latin-1 the third is a line end, and the fourth a space.
	const affixes = "SET UTF-8\nAF 1\nAF \xC3\xA9\x85\xA0\nSFX \xC3 Y 1\nSFX \xC3 0 ak .\nSFX \xA9 Y 1\nSFX \xA9 0 ról .\n" +
		"SFX \x85 Y 1\nSFX \x85 0 ban .\nSFX \xA0 Y 1\nSFX \xA0 0 hoz ."
	d, err := Parse(strings.Split(string(EscapeStrayBytes([]byte(affixes))), "\n"), []string{"ház/1"}, false)
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{"házak", "házról", "házban", "házhoz"} {
		if got := d.Stems(word); !slices.Equal(got, []string{"ház"}) {
			t.Errorf("%s has the stems %q", word, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sampleAffixes, sampleWords, "gemacht")
	f.Fuzz(func(t *testing.T, affixes, words, word string) {
		d, err := Parse(strings.Split(affixes, "\n"), strings.Split(words, "\n"), false)
		if err == nil && len(d.Stems(word)) > maxCandidates {
			t.Errorf("%q has too many stems", word)
		}
	})
}
