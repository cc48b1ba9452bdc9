package proximity

import "slices"

// Phrase matches words at given offsets from each other, give or take Slop moves
// of one position. A match's Slack is the moves that it takes.
type Phrase struct {
	Words   []Word
	Offsets []int
	Slop    int
	// RepeatGroups gives words that share a term the same number above zero: two of them
	// cannot both stand on one position. It is nil if there are none.
	RepeatGroups []int
}

func (r Phrase) Needs() (need Need) {
	for _, w := range r.Words {
		need.All = append(need.All, w.Needs())
	}
	return need
}

// AsNear returns the looser rule by which Lucene highlights a phrase word by word. Its gaps count as slop,
// and any slop of its own frees the order of the words.
func (r Phrase) AsNear() Near {
	gaps := max(0, r.Offsets[len(r.Offsets)-1]-r.Offsets[0]+1-len(r.Offsets))
	near := Near{Slop: r.Slop + gaps, InOrder: r.Slop == 0}
	for _, w := range r.Words {
		near.Rules = append(near.Rules, w)
	}
	return near
}

// cursor is a word on one of its positions.
type cursor struct {
	rest          []uint32 // from the current position on
	offset, group int
}

func (c *cursor) position() int { return int(c.rest[0]) }

// start is where the phrase would begin if this word were in its place.
func (c *cursor) start() int { return c.position() - c.offset }

func (c *cursor) before(other *cursor) bool {
	return c.start() < other.start() || c.start() == other.start() && c.offset < other.offset
}

func (r Phrase) find(t *Text) []Match {
	s, total := phraseMatcher{cursors: t.cursors[:0]}, 0
	for i, w := range r.Words {
		if len(t.Positions[w]) == 0 {
			return nil
		}
		s.cursors, total = append(s.cursors, cursor{rest: t.Positions[w], offset: r.Offsets[i]}), total+len(t.Positions[w])
		if r.RepeatGroups != nil {
			s.cursors[i].group = r.RepeatGroups[i]
		}
	}
	t.cursors = s.cursors
	if r.Slop == 0 || len(r.Words) == 1 {
		return s.exact(t.room(total))
	}
	return s.sloppy(t.room(total), r.Slop)
}

// phraseMatcher slides a cursor for each word over the word's positions. It always advances the
// cursor whose start is earliest.
type phraseMatcher struct {
	cursors []cursor
	latest  int // the largest start so far
}

// exact finds a match for each position of the first word. As in Lucene, a position at which two of its terms stand counts twice.
func (s *phraseMatcher) exact(found []Match) []Match {
	for lead := &s.cursors[0]; len(lead.rest) > 0; lead.rest = lead.rest[1:] {
		aligned := true
		for i := 1; i < len(s.cursors) && aligned; i++ {
			c := &s.cursors[i]
			for c.start() < lead.start() {
				if !s.advance(c) {
					return found
				}
			}
			aligned = c.start() == lead.start()
		}
		if aligned {
			found = append(found, s.match(0))
		}
	}
	return found
}

func (s *phraseMatcher) match(slack int) Match {
	m := Match{Start: s.cursors[0].position(), Slack: slack}
	for i := range s.cursors {
		m.Start, m.End = min(m.Start, s.cursors[i].position()), max(m.End, s.cursors[i].position()+1)
	}
	return m
}

func (s *phraseMatcher) advance(c *cursor) bool {
	if len(c.rest) == 1 {
		return false
	}
	c.rest = c.rest[1:]
	s.latest = max(s.latest, c.start())
	return true
}

// separate advances the cursors of a repeat group until no two are on one position. Of two that
// collide, the earlier moves.
func (s *phraseMatcher) separate(c *cursor) bool {
	for i := 0; c.group != 0 && i < len(s.cursors); i++ {
		if other := &s.cursors[i]; other != c && other.group == c.group && other.position() == c.position() {
			if other.before(c) {
				c = other
			}
			i = -1
			if !s.advance(c) {
				return false
			}
		}
	}
	return true
}

// earliestCursor returns the cursor that starts first, leaving one out.
func (s *phraseMatcher) earliestCursor(except *cursor) (first *cursor) {
	for i := range s.cursors {
		if c := &s.cursors[i]; c != except && (first == nil || c.before(first)) {
			first = c
		}
	}
	return first
}

func (s *phraseMatcher) sloppy(found []Match, slop int) []Match {
	s.latest = s.cursors[0].start()
	for i := range s.cursors {
		s.latest = max(s.latest, s.cursors[i].start())
		if !s.separate(&s.cursors[i]) {
			return nil
		}
	}
	for more := true; more; {
		// The earliest cursor advances, which tightens the match, until it passes another.
		c := s.earliestCursor(nil)
		best, next := s.match(s.latest-c.start()), s.earliestCursor(c).start()
		for {
			more = s.advance(c) && s.separate(c)
			if !more || c.start() > next {
				break
			}
			if slack := s.latest - c.start(); slack < best.Slack {
				best = s.match(slack)
			}
		}
		if best.Slack <= slop {
			found = append(found, best)
		}
	}
	slices.SortStableFunc(found, byPosition)
	return found
}
