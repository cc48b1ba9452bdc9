package suggest

// similarities say how alike two words are, from 0 to 1, as Lucene's measures of these names do.
var similarities = map[string]func(a, b []rune) float32{
	"damerau_levenshtein": func(a, b []rune) float32 { return 1 - float32(edits(a, b, true))/float32(min(len(a), len(b))) },
	"levenshtein":         func(a, b []rune) float32 { return 1 - float32(edits(a, b, false))/float32(max(len(a), len(b))) },
	"jaro_winkler":        jaroWinkler,
	"ngram":               bigramSimilarity,
}

func differ(a, b rune) int {
	if a == b {
		return 0
	}
	return 1
}

func edits(a, b []rune, swaps bool) int {
	var older, last []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			if i == 0 || j == 0 {
				row[j] = i + j
				continue
			}
			row[j] = min(row[j-1]+1, last[j]+1, last[j-1]+differ(a[i-1], b[j-1]))
			if swaps && i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, last = last, row
	}
	return last[len(b)]
}

func jaroWinkler(a, b []rune) float32 {
	short, long := a, b
	if len(a) > len(b) {
		short, long = b, a
	}
	reach, taken := max(len(long)/2-1, 0), make([]bool, len(long))
	var matched []rune
	for i, r := range short {
		for j := max(i-reach, 0); j < min(i+reach+1, len(long)); j++ {
			if !taken[j] && long[j] == r {
				taken[j], matched = true, append(matched, r)
				break
			}
		}
	}
	m, swapped, prefix := float32(len(matched)), 0, 0
	if m == 0 {
		return 0
	}
	for j, r := range long {
		if taken[j] {
			swapped, matched = swapped+differ(r, matched[0]), matched[1:]
		}
	}
	for prefix < len(short) && a[prefix] == b[prefix] {
		prefix++
	}
	jaro := (m/float32(len(a)) + m/float32(len(b)) + (m-float32(swapped/2))/m) / 3
	if jaro < 0.7 {
		return jaro
	}
	return jaro + float32(min(0.1, 1/float32(len(long)))*float32(prefix)*(1-jaro))
}

// bigramSimilarity is Kondrak's: an edit distance over pairs of characters, the first of which is padded.
func bigramSimilarity(a, b []rune) float32 {
	longest := float32(max(len(a), len(b)))
	if min(len(a), len(b)) < 2 {
		return float32(1-differ(a[0], b[0])) / longest
	}
	a, b = append([]rune{0}, a...), append([]rune{0}, b...)
	var last []float32
	for i := range a {
		row := make([]float32, len(b))
		for j := range row {
			if i == 0 || j == 0 {
				row[j] = float32(i + j)
				continue
			}
			cost := float32(differ(a[i-1], b[j-1]) + differ(a[i], b[j]))
			if i > 1 || j > 1 {
				cost /= 2
			}
			row[j] = min(row[j-1]+1, last[j]+1, last[j-1]+cost)
		}
		last = row
	}
	return 1 - last[len(b)-1]/longest
}

// Similarity is 1 for equal words, and 0 if the longer takes as many edits as it has characters. Swapping two counts as one.
func Similarity(a, b []rune) float32 {
	return 1 - float32(edits(a, b, true))/float32(max(len(a), len(b)))
}
