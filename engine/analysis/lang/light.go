package lang

import "strings"

// The stemmers here only strip inflections. Each follows the paper that Lucene's does.

// minimalEnglish is Harman's S-stemmer.
func minimalEnglish(word string) string {
	return stripped(word, endings{2, "us>us ss>ss"}, endings{3, "aies>aies eies>eies ies>y"},
		endings{2, "ies>ies aes>aes oes>oes ees>ees s"})
}

var plainVowels = replacing("àáâäòóôöèéêëùúûüìíîï", "aaaaooooeeeeuuuuiiii")

func lightSpanish(word string) string {
	if length(word) < 5 {
		return word
	}
	return stripped(strings.Map(plainVowels, word), endings{0, "o a e eses>es ces>z os as es"})
}

var withoutUmlauts = replacing("äöü", "aou")

func minimalGerman(word string) string {
	if length(word) < 5 {
		return word
	}
	return stripped(strings.Map(withoutUmlauts, word), endings{6, "nen"}, endings{5, "en se es er"}, endings{0, "n e s r"})
}

func lightSwedish(word string) string {
	return stripped(stripped(word, endings{4, "s"}), endings{7, "elser heten"}, endings{6, "arne erna ande else aste orna aren"},
		endings{5, "are ast het"}, endings{4, "ar er or en at te et"}, endings{3, "t a e n"})
}

// The stemmers for Norwegian's two written forms differ in a few endings.
func lightBokmal(word string) string {
	return stripped(stripped(word, endings{4, "s"}), endings{7, "heter heten"}, endings{5, "dom het"}, endings{7, "elser elsen"},
		endings{6, "ende else este eren"}, endings{5, "ere est ene"}, endings{4, "er en et st te"}, endings{3, "a e n"})
}

func lightNynorsk(word string) string {
	return stripped(stripped(word, endings{4, "s"}), endings{8, "heiter leiken leikar"}, endings{5, "dom"},
		endings{6, "heit semd leik skap"},
		endings{7, "elser elsen"}, endings{6, "ande else aste aren"}, endings{5, "are ast ene ane"},
		endings{4, "er en et ar te"}, endings{3, "a e n"})
}

func minimalBokmal(word string) string {
	return stripped(stripped(word, endings{4, "s"}), endings{5, "ene"}, endings{4, "er en et"}, endings{3, "a e"})
}

func minimalNynorsk(word string) string {
	return stripped(stripped(word, endings{4, "s"}), endings{5, "ene ane"}, endings{4, "er en et ar"}, endings{3, "a e"})
}

func lightRussian(word string) string {
	word = stripped(word, endings{6, "иями оями"},
		endings{5, "иям иях оях ями оям оьв ами его ему ери ими ого ому ыми оев"},
		endings{4, "ая яя ях юю ах ею их ия ию ьв ою ую ям ых ея ам ем ей ём ев ий им ое ой ом ов ые ый ым ми"},
		endings{3, "а е и о у й ы я ь"})
	return stripped(word, endings{3, "ь и нн>н"})
}

func czech(word string) string {
	word = stripped(word, endings{7, "atech"}, endings{6, "ětem etem atům"},
		endings{5, "ech ich ích ého ěmi emi ému ěte ete ěti eti ího iho ími ímu imu ách ata aty ých ama ami ové ovi ými"},
		endings{4, "em es ém ím ům at ám os us ým mi ou"}, endings{3, "a e i o u ů y á é í ý ě"})
	word, softened := strip(stripped(word, endings{5, "ov in ův"}), endings{0, "čt>ck št>sk c>k č>k z>h ž>h"})
	if softened {
		return word
	}
	if shorter := beforeLast(word, 'e', ""); shorter != word || length(word) <= 2 {
		return shorter
	}
	return beforeLast(word, 'ů', "o")
}

func bulgarian(word string) string {
	if stem, found := strip(word, endings{5, "ища"}); found || length(word) < 4 {
		return stem
	}
	word = stripped(word, endings{6, "ият"}, endings{5, "ът то те та ия"}, endings{4, "ят"})
	word, plural := strip(word, endings{6, "овци>о ове еве>й"}, endings{5, "ища та ци>к зи>г"})
	if runes := []rune(word); !plural && len(runes) > 5 && runes[len(runes)-3] == 'е' && runes[len(runes)-1] == 'и' {
		runes[len(runes)-3] = 'я'
		word = string(runes[:len(runes)-1])
	} else if !plural {
		word = stripped(word, endings{4, "си>х и"})
	}
	if length(word) > 3 {
		word = stripped(strings.TrimSuffix(word, "я"), endings{0, "а о е"})
	}
	word = stripped(word, endings{4, "ен>н"})
	if length(word) > 5 {
		return beforeLast(word, 'ъ', "")
	}
	return word
}

func persian(word string) string {
	for suffix := range strings.SplitSeq("ات ان ترين تر يي ي ها \u200c", " ") {
		word, _ = keeping(2, word, suffix)
	}
	return word
}

func bengali(word string) string {
	return stripped(word,
		endings{9, "ি\u09DFাছিলাম িতেছিলাম িতেছিলেন ইতেছিলেন ি\u09DFাছিলেন ই\u09DFাছিলেন"},
		endings{8, "িতেছিলি িতেছিলে ি\u09DFাছিলা ি\u09DFাছিলে িতেছিলা ি\u09DFাছিলি \u09DFেদেরকে"},
		endings{7, "িতেছিস িতেছেন ি\u09DFাছিস ি\u09DFাছেন েছিলাম েছিলেন েদেরকে"},
		endings{6, "িতেছি িতেছা িতেছে ছিলাম ছিলেন ি\u09DFাছি ি\u09DFাছা ি\u09DFাছে েছিলে েছিলা \u09DFেদের দেরকে"},
		endings{5, "িলাম িলেন িতাম িতেন িবেন ছিলি ছিলে ছিলা তেছে িতেছ খানা খানি গুলো গুলি \u09DFেরা েদের"},
		endings{4, "লাম িলি ইলি িলে ইলে লেন িলা ইলা তাম িতি ইতি িতে ইতে তেন িতা িবা ইবা িবি ইবি বেন িবে ইবে ছেন \u09DFোন \u09DFের েরা দের"},
		endings{3, "িস েন লি লে লা তি তে তা বি বে বা ছি ছা ছে ুন ুক টা টি নি ের রা কে"},
		endings{2, "ি ী া ো ে ব ত"})
}

// latvianEndings are each a suffix, the vowels that the word must have more
// than, and a mark if the consonant before it may have been softened.
const latvianEndings = "ajiem3 ajai3 ajam2 ajām2 ajos2 ajās2 iem2* ajā2 ais2 ai2 ei2 ām1 am1 ēm1 īm1 im1 um1 us1* as1 ās1 es1 " +
	"os1* ij1 īs1 ēs1 is1 ie1 " +
	"u1* a1* i1* e1 ā1 ē1 ī1 ū1 o1 s0 š0"

func latvian(word string) string {
	vowels := countOf("aeiouāīēū", word)
	for rule := range strings.SplitSeq(latvianEndings, " ") {
		rule, softened := strings.CutSuffix(rule, "*")
		suffix, needed := rule[:len(rule)-1], int(rule[len(rule)-1]-'0')
		stem, found := keeping(3, word, suffix)
		if !found || vowels <= needed {
			continue
		}
		if hard, changed := strip(stem, endings{0, "kš>kst ņņ>nn"}); changed && suffix[0] == 'u' {
			return hard
		}
		if softened {
			return stripped(stem, endings{0, "pj>p bj>b mj>m vj>v šņ>sn žņ>zn šļ>sl žļ>zl ļņ>ln ļļ>ll č>c ļ>l ņ>n"})
		}
		return stem
	}
	return word
}
