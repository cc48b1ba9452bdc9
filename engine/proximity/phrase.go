package proximity

import "slices"

// Phrase matches words at given offsets from each other, give or take Slop moves
// of one position. A match's Slack is the moves that it takes.
type Phrase struct {
	Words   []Word
	Offsets []int
	Slop    int
	// Twins gives words that share a term the same number above zero: two of them
	// cannot both stand on one position. It is nil if there are none.
	Twins []int
}

func (r Phrase) Needs() (need Need) {
	for _, w := range r.Words {
		need.All = append(need.All, w.Needs())
	}
	return need
}

// cursor is a word on one of its positions.
type cursor struct {
	rest         []uint32 // from the current position on
	offset, twin int
}

func (c *cursor) position() int { return int(c.rest[0]) }

// start is where the phrase would begin if this word were in its place.
func (c *cursor) start() int { return c.position() - c.offset }

func (c *cursor) before(other *cursor) bool {
	return c.start() < other.start() || c.start() == other.start() && c.offset < other.offset
}

func (r Phrase) find(t *Text) []Match {
	s, total := slider{cursors: t.cursors[:0]}, 0
	for i, w := range r.Words {
		if len(t.Positions[w]) == 0 {
			return nil
		}
		s.cursors, total = append(s.cursors, cursor{rest: t.Positions[w], offset: r.Offsets[i]}), total+len(t.Positions[w])
		if r.Twins != nil {
			s.cursors[i].twin = r.Twins[i]
		}
	}
	t.cursors = s.cursors
	if r.Slop == 0 || len(r.Words) == 1 {
		return s.exact(t.room(total))
	}
	return s.sloppy(t.room(total), r.Slop)
}

// slider moves the word that lags furthest behind.
type slider struct {
	cursors []cursor
	latest  int // the largest start so far
}

func (s *slider) exact(found []Match) []Match {
	for lead := &s.cursors[0]; len(lead.rest) > 0; lead.rest = lead.rest[1:] {
		aligned := len(found) == 0 || found[len(found)-1].Start != lead.position()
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

func (s *slider) match(slack int) Match {
	m := Match{Start: s.cursors[0].position(), Slack: slack}
	for i := range s.cursors {
		m.Start, m.End = min(m.Start, s.cursors[i].position()), max(m.End, s.cursors[i].position()+1)
	}
	return m
}

func (s *slider) advance(c *cursor) bool {
	if len(c.rest) == 1 {
		return false
	}
	c.rest = c.rest[1:]
	s.latest = max(s.latest, c.start())
	return true
}

// separate moves twins off each other's positions, the one that lags first.
func (s *slider) separate(c *cursor) bool {
	for i := 0; c.twin != 0 && i < len(s.cursors); i++ {
		if other := &s.cursors[i]; other != c && other.twin == c.twin && other.position() == c.position() {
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

// laggard returns the cursor that starts first, leaving one out.
func (s *slider) laggard(except *cursor) (first *cursor) {
	for i := range s.cursors {
		if c := &s.cursors[i]; c != except && (first == nil || c.before(first)) {
			first = c
		}
	}
	return first
}

func (s *slider) sloppy(found []Match, slop int) []Match {
	s.latest = s.cursors[0].start()
	for i := range s.cursors {
		s.latest = max(s.latest, s.cursors[i].start())
		if !s.separate(&s.cursors[i]) {
			return nil
		}
	}
	for more := true; more; {
		// The laggard tightens the match until it overtakes another word.
		c := s.laggard(nil)
		best, next := s.match(s.latest-c.start()), s.laggard(c).start()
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
