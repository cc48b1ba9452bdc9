package vector

import "math"

// pace decides when a search has scanned enough lists.
//
// A part's progress is the allowed codes that it has scanned, over the root of its allowed vectors. All parts
// advance together, so a small segment is scanned more fully than a large one, whose lists are finer.
//
// A search makes some least progress, and then goes on for as long as it pays: to a multiple of the
// progress at which the hits last changed. So an easy target ends early, while a hard one, unclustered
// data or a filter that lies away from the target get the work that they need.
type pace struct {
	least    float32
	patience float32
	changes  []float32 // the progress at the latest changes of the hits, as a ring
	next     int
}

const endless = math.MaxFloat32

var leastFactor, patienceFactor, directCost float32 = 8, 2, 8

func (p *pace) reset(candidates, kept int) {
	effort := float32(candidates) / float32(kept) / 1.5 // 1 by default
	effort = max(effort, 2.0/3)
	p.least = leastFactor * effort * sqrt(float32(kept)/leastKept)
	p.patience = 1 + patienceFactor*sqrt(effort)
	p.next = 0
	clear(resize(&p.changes, kept/leastKept))
}

// improved notes a change of the hits. Of many hits, a tenth must change for that to count.
func (p *pace) improved(progress float32) {
	if progress > 0 {
		p.changes[p.next] = max(progress, p.changes[(p.next+len(p.changes)-1)%len(p.changes)])
		p.next = (p.next + 1) % len(p.changes)
	}
}

func (p *pace) goal() float32 { return max(p.least, p.patience*p.changes[p.next]) }

// favoursLists reports whether scanning lists is likely to cost less than comparing the row of each allowed vector.
func (p *pace) favoursLists(allowed, all int) bool {
	codes := 2 * p.least * float32(all) / sqrt(float32(allowed))
	return codes < directCost*float32(allowed)
}
