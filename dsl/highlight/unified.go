package highlight

import (
	"math"
	"slices"
)

// unifiedFragments gives each match its passage, and keeps the passages that
// BM25 ranks highest, as if they were documents.
func unifiedFragments(t *text, o *options, tokenized bool) []fragment {
	var passages []fragment
	cutter := passageCutter{text: t, options: o, whole: !tokenized || o.fragments == 0}
	for marks, end := t.marks, 0; len(marks) > 0; {
		p := fragment{span: cutter.around(marks[0].start)}
		p.start, p.end = min(max(p.start, end), marks[0].start), max(p.end, marks[0].end)
		n := 1
		for n < len(marks) && marks[n].start < p.end {
			n++
		}
		p.marks, marks, end = marks[:n], marks[n:], p.end
		passages = append(passages, p)
	}
	if len(passages) == 0 {
		passages = excerpt(t, o.noMatchSize)
	} else if len(passages) > o.maxFragments() || o.order == "score" {
		scorePassages(t, passages)
	}
	passages = o.first(best(passages, o.maxFragments()))
	for i := range passages {
		if p := &passages[i]; o.fragments > 0 {
			p.span = t.trimmed(*p)
		}
	}
	return slices.DeleteFunc(passages, func(p fragment) bool { return t.trimmed(p).length() == 0 })
}

// excerpt returns the start of the first value that has any text.
func excerpt(t *text, size int) []fragment {
	for _, v := range t.values {
		if v.length() > size {
			v.end = t.words(v.span).after(v.start + size)
		}
		if v.length() > 0 {
			return []fragment{{span: v.span}}
		}
	}
	return nil
}

// trimmed leaves out the white space around a fragment, unless it is marked.
func (t *text) trimmed(f fragment) span {
	for f.start < f.end && t.units[f.start] <= ' ' && (len(f.marks) == 0 || f.start < f.marks[0].start) {
		f.start++
	}
	for f.start < f.end && t.units[f.end-1] <= ' ' && (len(f.marks) == 0 || f.end > f.marks[len(f.marks)-1].end) {
		f.end--
	}
	return f.span
}

// passageCutter finds the passages around ascending offsets.
type passageCutter struct {
	*text
	*options
	whole bool // a passage is a value

	wordBreaks, sentenceBreaks *boundaries // of the current value
	window, last               span        // the sentences being cut up, and the last passage from them
}

func (c *passageCutter) around(offset int) span {
	v := c.valueAt(offset)
	if c.whole {
		return v
	}
	if c.wordBreaks == nil || c.wordBreaks.within != v {
		c.wordBreaks, c.sentenceBreaks = c.words(v), c.sentences(v)
	}
	switch {
	case c.boundaryScanner == "word":
		return span{c.wordBreaks.upTo(offset), c.wordBreaks.after(offset)}
	case c.fragmentSize <= 0:
		return span{c.sentenceBreaks.upTo(offset), c.sentenceBreaks.after(offset)}
	}
	c.last = c.bounded(offset)
	return c.last
}

// bounded takes as many sentences as fit the fragment size. If not even one fits, it cuts at words.
func (c *passageCutter) bounded(offset int) span {
	size, past := c.fragmentSize, offset+1
	p := span{c.last.end, c.window.end}
	if past <= c.window.start || past >= c.window.end {
		p.start = c.sentenceBreaks.upTo(offset)
		p.end = max(c.sentenceBreaks.after(offset), c.sentenceBreaks.upTo(p.start+size))
		c.window = p
	}
	if p.length() <= size {
		return p
	}
	if past-size > p.start {
		p.start = max(p.start, c.wordBreaks.upTo(past-size-1))
	}
	if reach := max(past, p.start+size); reach < p.end {
		p.end = min(p.end, c.wordBreaks.after(reach))
	}
	return p
}

func scorePassages(t *text, passages []fragment) {
	const k1, b, pivot = 1.2, 0.75, 87 // pivot is the length of a typical sentence
	inText, inPassage := map[int]float64{}, map[int]float64{}
	for _, m := range t.marks {
		inText[m.word]++
	}
	sentences := 1 + float64(t.length())/pivot
	for i := range passages {
		p, score := &passages[i], 0.0
		for _, m := range p.marks {
			inPassage[m.word]++
		}
		for _, m := range p.marks {
			if n := inPassage[m.word]; n > 0 {
				weight := (k1 + 1) * math.Log(1+(sentences+0.5)/(inText[m.word]+0.5))
				score += weight * n / (n + k1*(1-b+b*float64(p.length())/pivot))
				delete(inPassage, m.word)
			}
		}
		p.score = float32(score * (1 + 1/math.Log(float64(pivot+p.start)))) // earlier is better
	}
}
