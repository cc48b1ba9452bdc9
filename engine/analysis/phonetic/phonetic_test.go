package phonetic

import (
	"strings"
	"testing"
)

func codes(text string) string {
	primary, alternate := DoubleMetaphone(text, 12)
	all := []string{Soundex(text), RefinedSoundex(text), Cologne(text), Metaphone(text), NYSIIS(text), primary, alternate}
	return strings.Join(all, " ")
}

// The codes are those that Apache Commons Codec 1.18 gave.
func TestCodes(t *testing.T) {
	for text, want := range map[string]string{
		"Ashcroft":  "A261 A03039026 088732 AXKR ASCRAF AXKRFT AXKRFT",
		"Bordeaux":  "B632 B109605 17248 BRTK BARDAX PRT PRT",
		"Caesar":    "C260 C30309 487 KSR CASAR SSR SSR",
		"Czech":     "C200 C35030 84 KSX CSAC SK XK",
		"Gallegos":  "G422 G4070403 4548 KLKS GALAG KLKS KKS",
		"Horowitz":  "H632 H09065 0738 HRWT HARAT HRTS HRFX",
		"Jose":      "J200 J4030 08 JS JAS HS HS",
		"Knopf":     "K510 K38012 4613 NPF NAPF NPF NPF",
		"McIntosh":  "M253 M83086030 68628 MSNT MCANT MSNTX MSNTX",
		"Michael":   "M240 M80307 645 MXL MACAL MKL MXL",
		"O'Brien":   "O165 O01908 0176 OBRN OBRAN APRN APRN",
		"Philip":    "P410 P10701 351 FLP FALAP FLP FLP",
		"Schmidt":   "S530 S30806 862 SKMT SNAD XMT SMT",
		"Wright":    "W623 W090406 3742 RT WRAGT RT RT",
		"Xavier":    "X160 X50209 4837 SFR XAVAR SF SFR",
		"Zhivago":   "Z120 Z502040 834 SHFK ZAVAG JFK JFK",
		"accident":  "A235 A0306086 08262 AKST ACADAD AKSTNT AKSTNT",
		"danger":    "D526 D608409 2647 TNJR DANGAR TNJR TNKR",
		"island":    "I245 I037086 08562 ISLN ISLAD ALNT ALNT",
		"judge":     "J320 J40640 024 JJ JADG JJ AJ",
		"laugh":     "L200 L7040 54 L LAG LF LF",
		"orchestra": "O622 O09303690 074827 ORXS ORCAST ARKSTR ARKSTR",
		"school":    "S400 S307 85 SKL SAL SKL SKL",
		"sugar":     "S260 S30409 847 SKR SAGAR XKR SKR",
		"thumb":     "T510 T6081 261 0M TANB 0M TM",
		"whale":     "W400 W070 35 WL WAL AL AL",
		"éclair":    " É3709 457 KLR ÉCLAR KLR KLR",
	} {
		if got := codes(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzCodesIgnoreCase(f *testing.F) {
	for _, seed := range []string{"", "wh", "x", "as", "ll", "San Jose", "名前", "1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := codes(text), codes(strings.ToUpper(text)); got != want {
			t.Errorf("%q has the codes %q, and in upper case %q", text, got, want)
		}
	})
}
