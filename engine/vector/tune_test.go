package vector

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

type memSink struct {
	open     []byte
	sections [Sections][]byte
}

func (m *memSink) Write(p []byte) { m.open = append(m.open, p...) }
func (m *memSink) End(s Section)  { m.sections[s], m.open = m.open, nil }
func cpuNow() time.Duration {
	var r syscall.Rusage
	syscall.Getrusage(0, &r)
	return time.Duration(r.Utime.Nano() + r.Stime.Nano())
}

// TUNE="set segs; k=v k=v; ..."
func TestTune(t *testing.T) {
	steps := strings.Split(os.Getenv("TUNE"), ";")
	head := strings.Fields(steps[0])
	rd := func(n string) []byte { b, _ := os.ReadFile("/tmp/kd/" + head[0] + "/" + n); return b }
	base, tags, queries, wanted, truth := rd("base"), view[int32](rd("tags")), rd("queries"), view[int32](rd("wanted")), view[float32](rd("truth"))
	n := len(tags) / 4
	sp := Space{Dims: uint32(len(base) / n / 4), Similarity: Cosine}
	nq := len(truth) / 5
	var sets []*Set
	var firsts []int
	efforts, cols := []int{15}, "0"
	for _, step := range steps[1:] {
		rebuild := sets == nil
		for _, kv := range strings.Fields(step) {
			k, v, _ := strings.Cut(kv, "=")
			f, _ := strconv.ParseFloat(v, 32)
			switch k {
			case "e":
				efforts = nil
				for _, e := range strings.Split(v, ",") {
					x, _ := strconv.Atoi(e)
					efforts = append(efforts, x)
				}
			case "c":
				cols = v
			default:
				rebuild = knob(k, float32(f)) || rebuild
			}
		}
		if rebuild {
			sets, firsts = nil, nil
			t0, at := cpuNow(), 0
			for _, share := range head[1:] {
				f, _ := strconv.ParseFloat(share, 64)
				cnt, first := min(int(f*float64(n))+1, n-at), at
				var sink memSink
				Build(context.Background(), Source{Space: sp, Docs: ascending(new([]uint32), cnt), Lists: true, At: func(i int) []byte { return base[(first+i)*sp.Size():][:sp.Size()] }}, &sink)
				s, err := Open(sp, cnt, nil, sink.sections)
				if err != nil {
					t.Fatal(err)
				}
				sets, firsts, at = append(sets, s), append(firsts, first), at+cnt
			}
			fmt.Printf("build %v/vec lists %d origin %d\n", (cpuNow()-t0)/time.Duration(n), len(sets[0].lists), len(sets[0].origin))
		}
		for _, c := range cols {
			col := int(c - '0')
			cache := map[int32][]Part{}
			all := make([][]Part, nq)
			for q := range nq {
				w := int32(0)
				if col > 0 {
					w = wanted[q*4+col-1]
				}
				if cache[w] == nil {
					for i, s := range sets {
						p := Part{Set: s, Count: s.count}
						if col > 0 {
							p.Allowed, p.Count = make([]uint64, s.count/64+1), 0
							for d := range s.count {
								if tags[(firsts[i]+d)*4+col-1] == w {
									p.Allowed[d>>6] |= 1 << (d & 63)
									p.Count++
								}
							}
						}
						cache[w] = append(cache[w], p)
					}
				}
				all[q] = cache[w]
			}
			fmt.Printf("%-28.28s c%d", strings.TrimSpace(step), col)
			for _, e := range efforts {
				rowsCompared, exactScored, codesScanned = 0, 0, 0
				good, t0 := 0, cpuNow()
				for q := range nq {
					for _, h := range Search(all[q], Request{Target: sp.NewTarget(view[float32](queries[q*sp.Size():][:sp.Size()])), K: 10, Candidates: e, Stopped: func() bool { return false }}) {
						if h.Closeness >= truth[q*5+col]-1e-6 {
							good++
						}
					}
				}
				fmt.Printf(" | %.3f %4dus c%d r%d x%d", float64(good)/float64(nq*10), (cpuNow()-t0).Microseconds()/int64(nq), codesScanned/nq, rowsCompared/nq, exactScored/nq)
			}
			fmt.Println()
		}
	}
}

func knob(k string, f float32) bool {
	switch k {
	case "sph":
		spherical = f != 0
	case "rounds":
		kMeansRounds = int(f)
	case "samples":
		samplesPerCentroid = int(f)
	case "lf":
		listFactor = f
	case "gt":
		groupsTried = int(f)
	case "soar":
		soarWeight = f
	default:
		if k == "rb" {
			rescoreBatch = int(f)
			return false
		}
		*map[string]*float32{"ce": &codeErrors, "re": &rowErrors, "least": &leastFactor, "pat": &patienceFactor, "dc": &directCost}[k] = f
		return false
	}
	return true
}
