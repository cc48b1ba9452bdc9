package lang

import (
	"slices"
	"strings"
)

const (
	yiddishVowels     = "אויעױײ"
	yiddishConsonants = "בגדהזחטכלמנספצקרשתװ"
	yiddishPoints     = "\u05B0\u05B1\u05B2\u05B3\u05B4\u05B5\u05B6\u05B7\u05B8\u05B9\u05BB\u05BC\u05BF\u05C1\u05C2"
	// yiddishPrefixes are those of verbs, with the longest first.
	yiddishPrefixes = "פונאנדער אנטקעגנ ארונטער צוזאמענ אנידער אריבער אונטער אדורכ אקעגנ פארבײ פארױס צונױפ צוריק איבער " +
		"דורכ אהינ אהער אװעק אראפ ארױס ארױפ ארומ ארײנ אהײמ אפיר מיט נאכ אױס אױפ אומ אײנ פאר אנט דער אנ אפ בײ צו בא צע"
)

var (
	// yiddishSpelling joins digraphs, unless a point keeps them apart, and replaces the final forms of letters.
	yiddishSpelling = strings.NewReplacer(
		"וו\u05BC", "וו", "וי\u05B4", "וי", "יי\u05B4", "יי",
		"וו", "װ", "וי", "ױ", "יי", "ײ",
		"ך", "כ", "ם", "מ", "ן", "נ", "ף", "פ", "ץ", "צ")
	withoutYiddishPoints = replacing(yiddishPoints, "")
	withoutYiddishMarks  = strings.NewReplacer("GE", "", "TSU", "")
)

var yiddish = byRules("yiddish", longestOnly, func(w *stemming) {
	head, rest := markYiddishPrefixes(strings.Map(withoutYiddishPoints, yiddishSpelling.Replace(w.word)))
	w.word = head + rest
	r1 := length(head) + yiddishRegion([]rune(rest)) // in characters, as a rule may replace what stands before it
	for _, name := range []string{"ending", "noun", "adjective"} {
		for name != "" {
			letters := []rune(w.word)
			w.r1 = len(string(letters[:min(r1, len(letters))]))
			stem, replacement, found := w.cut(name, 0)
			if !found {
				break
			}
			replacement, name, _ = strings.Cut(replacement, "+")
			w.word = stem + replacement
		}
	}
	w.word = withoutYiddishMarks.Replace(w.word)
})

// markYiddishPrefixes splits a word after its prefixes. It writes those of a participle or an infinitive as GE and TSU.
func markYiddishPrefixes(word string) (head, rest string) {
	rest = word
	if after, found := strings.CutPrefix(word, "גע"); found && firstPrefix(after, "לט בנ") == "" {
		head, rest = "GE", after
	}
	prefix := firstPrefix(rest, yiddishPrefixes)
	if prefix == "" {
		return head, rest
	}
	after := rest[len(prefix):]
	if slices.Contains([]string{"צוגנ", "צוקט", "צוקנ"}, after) || strings.HasPrefix(after, "געבנ") {
		return head + prefix, after
	}
	if root, found := strings.CutPrefix(after, "גע"); found {
		return head + prefix + "GE", root
	}
	if root, found := strings.CutPrefix(after, "צו"); found {
		return head + prefix + "TSU", root
	}
	return head, rest
}

// yiddishRegion returns where R1 starts: after three consonants or the first vowels, and after three letters at least.
func yiddishRegion(root []rune) int {
	const least = 3
	isVowel := func(r rune) bool { return strings.ContainsRune(yiddishVowels, r) }
	isNoConsonant := func(r rune) bool { return !strings.ContainsRune(yiddishConsonants, r) }
	at := length(firstPrefix(string(root), "שפר שטר שטש דזש"))
	if at+least <= len(root) && !slices.ContainsFunc(root[at:at+least], isNoConsonant) {
		return at + least
	}
	for at < len(root) && !isVowel(root[at]) {
		at++
	}
	for at < len(root) && isVowel(root[at]) {
		at++
	}
	return max(at, least)
}

// firstPrefix returns the first of some prefixes, parted by spaces, that a word has.
func firstPrefix(word, prefixes string) string {
	for prefix := range strings.SplitSeq(prefixes, " ") {
		if strings.HasPrefix(word, prefix) {
			return prefix
		}
	}
	return ""
}
