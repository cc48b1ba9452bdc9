package highlight

import (
	"cmp"
	"strings"
)

// fvhFragments is the "fvh" highlighter. It centres a window of fragment_size
// on each cluster of matches, and widens it to the nearest boundaries.
func fvhFragments(t *text, o *options) (fragments []fragment) {
	matches, edges := wholeMatches(t.marks, o.phraseLimit), edgeFinder{text: t, options: o}
	switch {
	case len(matches) == 0:
		if first := t.values[0]; o.noMatchSize > 0 && first.length() > 0 {
			return []fragment{{span: edges.widen(span{0, o.noMatchSize}, first.span)}}
		}
	case o.fragments == 0:
		fragments = appendByValue(nil, t, span{0, t.length()}, matches)
	default:
		fragments = windows(t, o, matches)
	}
	fragments = o.first(fragments)
	for i := range fragments {
		f := &fragments[i]
		f.span = edges.widen(f.span, t.valueAt(f.start))
	}
	return fragments
}

// wholeMatches groups the marks that overlap or belong to one phrase.
func wholeMatches(marks []mark, limit int) (matches []fragment) {
	for len(marks) > 0 && len(matches) < limit {
		m, n := fragment{span: marks[0].span}, 0
		for ; n < len(marks) && marks[n].start < m.end; n++ {
			m.end, m.score = max(m.end, marks[n].end, marks[n].phrase.end), max(m.score, marks[n].boost)
		}
		m.marks, marks = marks[:n], marks[n:]
		matches = append(matches, m)
	}
	return matches
}

func windows(t *text, o *options, matches []fragment) (fragments []fragment) {
	margin := 6
	if o.fragmentOffset >= 0 {
		margin = o.fragmentOffset
	}
	size := max(o.fragmentSize, 3*margin, 1)
	for end := 0; len(matches) > 0; {
		cluster, n := matches[0].span, 1
		if cluster.start >= end {
			for reach := max(cluster.start-margin, end) + size; n < len(matches) && matches[n].end <= reach; n++ {
				cluster.end = matches[n].end
			}
			start := max(end, cluster.start-max(0, (size-cluster.length())/2))
			end = start + max(size, cluster.length())
			fragments = appendByValue(fragments, t, span{start, end}, matches[:n])
		}
		matches = matches[n:]
	}
	return fragments
}

// appendByValue appends the part of a window in each value that holds some of its matches.
func appendByValue(fragments []fragment, t *text, window span, matches []fragment) []fragment {
	for len(matches) > 0 {
		v := t.valueAt(matches[0].start)
		f := fragment{span: span{max(window.start, v.start), min(window.end, v.end)}}
		for ; len(matches) > 0 && matches[0].start <= v.end; matches = matches[1:] {
			f.marks, f.score = append(f.marks, matches[0].marks...), f.score+matches[0].score
		}
		fragments = append(fragments, f)
	}
	return fragments
}

// edgeFinder moves the edges of fragments out to boundaries.
type edgeFinder struct {
	*text
	*options
	breaks *boundaries // of the last value
}

func (e *edgeFinder) widen(s, value span) span {
	s.end = min(s.end, value.end)
	if cmp.Or(e.boundaryScanner, "chars") != "chars" {
		if e.breaks == nil || e.breaks.within != value {
			e.breaks = e.words(value)
			if e.boundaryScanner == "sentence" {
				e.breaks = e.sentences(value)
			}
		}
		return span{e.breaks.upTo(s.start - 1), e.breaks.after(s.end)}
	}
	isBoundary := func(i int) bool { return strings.ContainsRune(e.boundaryChars, rune(e.units[i])) }
	for i := s.start; s.start-i <= e.boundaryMaxScan; i-- {
		if i == value.start || s.start-i < e.boundaryMaxScan && isBoundary(i-1) {
			s.start = i
			break
		}
	}
	for i := s.end; i-s.end < e.boundaryMaxScan; i++ {
		if i == value.end || isBoundary(i) {
			s.end = i
			break
		}
	}
	return s
}
