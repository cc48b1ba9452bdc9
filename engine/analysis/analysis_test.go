package analysis

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func terms(a *Analyzer, text string) (list []string) {
	var out Tokens
	if err := a.Analyze(text, &out); err != nil {
		return []string{err.Error()}
	}
	for _, token := range out.List {
		list = append(list, string(out.Term(token)))
	}
	return list
}

func TestAnalyzers(t *testing.T) {
	long := strings.Repeat
	named := map[string]*Analyzer{
		"standard": Standard, "whitespace": {Tokenizer: WhitespaceTokenizer},
		"simple": {Tokenizer: LetterTokenizer, Filters: Standard.Filters},
	}
	for _, c := range []struct{ analyzer, text, want string }{
		{
			"standard", "The QUICK-fox can't; a:b a:1 foo.bar 1,000.5 x_y _ __a a.1 a..b",
			"the quick fox can't a:b a 1 foo.bar 1,000.5 x_y __a a 1 a b",
		},
		{"standard", "中文 ひら カタカナ 한국어abc ภาษาไทยabc", "中 文 ひ ら カタカナ 한국어abc ภาษาไทย abc"},
		{"standard", "😀 👩‍👩‍👧 🇺🇸🇫 © #️⃣ # ½ Ⅷ İ ΣΑΣ a’b \u0301x", "😀 👩‍👩‍👧 🇺🇸 © #️⃣ ⅷ i σασ a’b x"},
		{"standard", long("a", 254) + ".b" + long("c", 300), long("a", 254) + " b" + long("c", 254) + " " + long("c", 46)},
		{"standard", long("_", 300) + "a " + long("é", 256), long("_", 254) + "a " + long("é", 255) + " é"},
		{"simple", "It's 2 Étés", "it s étés"},
		{"whitespace", " A-b\tc\u00a0d " + long("x", 256), "A-b c\u00a0d " + long("x", 255) + " x"},
	} {
		if got := strings.Join(terms(named[c.analyzer], c.text), " "); got != c.want {
			t.Errorf("%s %q:\n got %s\nwant %s", c.analyzer, c.text, got, c.want)
		}
	}
}

// checkStandard compares the analyzer with one that has no ASCII paths.
func checkStandard(t *testing.T, text string) {
	var want []string
	for rest := text; rest != ""; {
		size, isWord := scanUnicode(rest, MaxTokenLength)
		if isWord {
			want = append(want, strings.Map(unicode.ToLower, rest[:size]))
		}
		rest = rest[size:]
	}
	if got := terms(Standard, text); !slices.Equal(got, want) {
		t.Fatalf("%q:\n got %q\nwant %q", text, got, want)
	}
}

func TestASCIIPathsMatchUnicodeRules(t *testing.T) {
	pieces := strings.Split("a|Z|1|_|.|,|:|;|'|\"| |-|#|@|[|É|א|中|\u0301|\u20e3|’|\n", "|")
	pieces = append(pieces, strings.Repeat("b", 126), strings.Repeat("_", 127))
	rng := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		var text strings.Builder
		for range rng.IntN(14) {
			text.WriteString(pieces[rng.IntN(len(pieces))])
		}
		checkStandard(t, text.String())
	}
}

func FuzzStandard(f *testing.F) {
	f.Add("Foo.bar 1,000.5 x_y é")
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			checkStandard(t, text)
		}
	})
}

func TestReusedTokensDoNotAllocate(t *testing.T) {
	var out Tokens
	if n := testing.AllocsPerRun(10, func() { _ = Standard.Analyze("Plain words, then Ünïcode 中文", &out) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkStandard(b *testing.B) {
	text := strings.Repeat("The quick brown fox jumps over 13 lazy dogs, doesn't it? ", 20)
	var out Tokens
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		_ = Standard.Analyze(text, &out)
	}
}

func TestOffsetsInsideALongReplacement(t *testing.T) {
	const words = 100_000
	swap := func(text string, out *Rewrite) { out.Replace(0, len(text), strings.Repeat("e ", words)+"x y") }
	var out Tokens
	if err := (&Analyzer{CharFilters: []CharFilter{swap}, Tokenizer: WhitespaceTokenizer}).Analyze(strings.Repeat("é ", words),
		&out); err != nil {
		t.Fatal(err)
	}
	for i, want := range map[int][2]uint32{1: {3, 5}, words: {3*words - 1, 3*words - 1}, words + 1: {3*words - 1, 3 * words}} {
		if got := [2]uint32{out.List[i].Start, out.List[i].End}; got != want {
			t.Errorf("token %d: got %v, want %v", i, got, want)
		}
	}
}
