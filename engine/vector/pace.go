package vector

import "math"

// pace decides when a search has scanned enough lists.
//
// A part's progress is the allowed members of the lists that it has scanned, over the root of its allowed
// vectors. All parts advance together, so a small segment is scanned more fully than a large one,
// whose lists are finer.
//
// A search makes some least progress, and then goes on to a multiple of the mean progress at which its
// hits were found. So an easy target ends early, and a hard one or unclustered data get the work that they need.
type pace struct {
	least, patience float32
	// sortsMatches is set if a narrow filter's matches are worth sorting by list, as most will then be skipped.
	sortsMatches bool
	// By how many standard errors a code or a row may fall short of the hits, and still be looked at more closely. Vectors that
	// are nearly alike share the errors of their rows, so one bad row can hide many hits.
	codeErrors, rowErrors float32
}

const endless = math.MaxFloat32

// These were fitted to real and random vectors, so that the default effort finds 95% of the nearest in the hardest of them.
const (
	defaultLeast    = 5
	defaultPatience = 18
	// A narrow filter starts with a handicap: going further costs little beside sorting its matches.
	narrowHandicap = 2.25
	mostHandicap   = 3
	// sortingCost is the progress, in multiples of the least, that a typical search makes and spends on sorting.
	sortingCost = 7
)

func paceFor(r *Request, kept int, parts []Part) pace {
	effort := max(float32(r.Candidates)/float32(kept), 1) - 0.5 // 1 by default
	if !r.Target.byDistance() {
		effort *= 2 // the greatest products lie at the edges of lists, far from their centroids
	}
	if len(parts) > 0 && parts[0].Family != nil {
		effort *= 2 // the members of one can fill the nearest lists, but count once
	}
	// Small segments have coarse lists, in which hits are found later although no more are missed.
	var roots, all float32
	for i := range parts {
		roots, all = roots+sqrt(float32(parts[i].Count)), all+float32(parts[i].Count)
	}
	fragmentation := max(roots/max(sqrt(all), 1), 1)
	return pace{
		sortsMatches: all > sortingCost*defaultLeast*effort*roots,
		least:        defaultLeast * effort,
		patience:     defaultPatience * sqrt(effort/fragmentation) * min(effort, 1),
		codeErrors:   min(1+0.4*sqrt(effort), 4),
		rowErrors:    min(2.3+0.5*sqrt(effort), 6),
	}
}

func (p pace) goal(b *best) float32 { return max(p.least, p.patience*b.meanFoundAt()) }

// progress is that of one part.
type progress struct {
	at float32
	// midway is between the start and the end of the last list, where its hits count as found.
	midway float32
	// The allowed members of the lists so far, and how many a filter would leave that had no regard for the vectors.
	allowed, expected float32
	handicap          float32
}

// enter starts a list that has about so many allowed members.
func (p *progress) enter(allowed float32, part *Part) {
	p.midway = (p.allowed + allowed/2) / sqrt(float32(part.Count))
}

// advance counts a list. Where a filter thins out the lists near the target, the hits lie far
// from it, and centroids say less about where they are. So such a search must go further.
func (p *progress) advance(allowed, expected float32, part *Part) {
	const doubt = 32 // keeps chance from counting while the numbers are small
	p.allowed, p.expected = p.allowed+allowed, p.expected+expected
	p.handicap = min(max(p.handicap, sqrt((p.expected+doubt)/(p.allowed+doubt)), 1), mostHandicap)
	p.at = p.allowed / sqrt(float32(part.Count)) / p.handicap
}
