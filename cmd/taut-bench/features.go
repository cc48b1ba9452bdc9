package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// growthFactor is how many times larger the second size is than the first.
const growthFactor = 10

// featureRun times the classes of the table at two sizes.
type featureRun struct {
	*bench
	dice       dice
	opensearch pair[bool]
	trials     []*trial
}

// trial is a class at one size.
type trial struct {
	*feature
	latencies
	index   string
	size    int
	sides   int    // 1 if the peer lacks the feature
	differs string // how the first answers that differed did so
}

func (b *bench) measureFeatures(w io.Writer) (err error) {
	r := &featureRun{bench: b, dice: dice{shards: b.Shards, replicas: b.Replicas}}
	indices, err := readFeatures(&r.dice)
	if err != nil {
		return err
	}
	for side, s := range b.servers {
		if r.opensearch[side], err = s.isOpenSearch(); err != nil {
			return err
		}
	}
	for _, size := range []int{b.Features, growthFactor * b.Features} {
		for _, index := range indices {
			if err := r.prepare(index, size); err != nil {
				return err
			}
		}
	}
	if err := r.warm(); err != nil {
		return err
	}
	b.settle()
	for _, t := range r.trials {
		if t.steps != nil {
			err = errors.Join(err, r.measure(t))
		}
	}
	printTrials(w, r.trials)
	return err
}

// prepare loads an index, if any of its classes is chosen, and tries each of those once.
func (r *featureRun) prepare(index *featureIndex, size int) error {
	chosen := slices.DeleteFunc(slices.Clone(index.features), func(f *feature) bool { return !r.Classes.MatchString(f.name) })
	loading := &trial{feature: &feature{name: "load/" + index.name}, size: size, sides: 2}
	loading.index = fmt.Sprintf("bench-%s-%d", index.name, size)
	if len(index.features) == 0 || len(chosen) == 0 && !r.Classes.MatchString(loading.name) {
		return nil
	}
	r.trials = append(r.trials, loading)
	if err := r.onEachSide(loading, func(side int) error { return r.load(index, loading, side) }); err != nil {
		return err
	}
	for _, f := range chosen {
		t := &trial{feature: f, index: loading.index, size: size, sides: loading.sides}
		r.trials = append(r.trials, t)
		err := r.onEachSide(t, func(side int) error {
			_, _, err := r.perform(t, side, checking, 0)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// onEachSide does something on taut, and then on the peer. If the peer refuses it, taut will be timed alone.
func (r *featureRun) onEachSide(t *trial, do func(side int) error) error {
	for side := range t.sides {
		err := do(side)
		if side == 1 && errors.Is(err, errRefused) {
			progress("%s is timed alone at size %d: %.600s", t.name, t.size, err)
			t.sides = 1
		} else if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}

// aim sets the dice so that a phase and a turn draw the same values for both servers.
func (r *featureRun) aim(t *trial, side, phase, turn int) {
	d := &r.dice
	d.rng = rand.New(rand.NewPCG(r.Seed, uint64(phase)<<32+uint64(turn)))
	d.index, d.size, d.opensearch = t.index, t.size, r.opensearch[side]
	_, d.class, _ = strings.Cut(t.name, "/")
}

// load fills an index over one connection, so that both servers hold its documents in the same order.
func (r *featureRun) load(index *featureIndex, t *trial, side int) error {
	s, path := r.servers[side], "/"+t.index
	if _, err := s.send(request{"HEAD", path, ""}); err == nil && r.Reuse {
		return nil
	}
	r.aim(t, side, ingesting, 0)
	definition, err := render(index.parts["create"])
	if err != nil {
		return err
	}
	if r.opensearch[side] { // it no longer scores keywords unless asked to
		definition = strings.ReplaceAll(definition, `"type":"keyword"`, `"type":"keyword","use_similarity":true`)
	}
	if err := s.sendAll(request{"DELETE", path + "?ignore_unavailable=true", ""}, request{"PUT", path, definition}); err != nil {
		return err
	}
	c, err := r.makeDocuments(index)
	if err != nil {
		return err
	}
	c.name = strings.TrimPrefix(t.index, "bench-")
	began, before := time.Now(), s.cpu()
	for _, bulk := range c.bulks {
		if err := s.write(c, bulk); err != nil {
			return err
		}
	}
	err = s.sendAll(request{"POST", path + "/_refresh", ""}, request{"POST", path + "/_forcemerge?max_num_segments=1", ""},
		request{"POST", path + "/_refresh", ""})
	t.samples[side], t.cpu[side] = []time.Duration{time.Since(began)}, s.cpu()-before
	return err
}

func (r *featureRun) makeDocuments(index *featureIndex) (*corpus, error) {
	text, err := render(index.parts["documents"])
	if err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(text)
	c := &corpus{}
	for r.dice.number = 0; r.dice.number < count && err == nil; r.dice.number++ {
		action := fmt.Sprintf(`{"index":{"_id":"%d"}}`, r.dice.number)
		if custom := index.parts["action"]; custom != nil {
			action, err = render(custom)
		}
		source, sourceErr := render(index.parts["document"])
		err = cmp.Or(err, sourceErr)
		c.addAction(action, []byte(source))
	}
	c.endBulk()
	return c, err
}

// perform sends the requests of one turn, and returns the last reply and the time of those that are timed.
func (r *featureRun) perform(t *trial, side, phase, turn int) (reply []byte, took time.Duration, _ error) {
	s := r.servers[side]
	for i, step := range t.steps {
		if step.once && phase != checking {
			continue
		}
		r.aim(t, side, phase, turn*len(t.steps)+i)
		next, err := step.request()
		if err != nil {
			return nil, 0, err
		}
		_, id, _ := bytes.Cut(reply, []byte(`"id":"`))
		id, _, _ = bytes.Cut(id, []byte(`"`))
		next.body = strings.Replace(next.body, "LAST_ID", string(id), 1)
		before := s.cpu()
		began := time.Now()
		pages, err := s.ask(next)
		elapsed := time.Since(began)
		if err != nil {
			return nil, 0, err
		}
		reply = pages[0]
		if bytes.HasPrefix(reply, []byte(`{"errors":true`)) {
			return nil, 0, fmt.Errorf("%s %w a part of %s", s.name, errRefused, next.path)
		}
		if !step.once && !step.untimed && phase == timing {
			took += elapsed
			t.cpu[side] += s.cpu() - before
		}
	}
	return reply, took, nil
}

// warm gives the peer's JIT compiler every class in turn, at the small size.
func (r *featureRun) warm() error {
	var requests []func() error
	for _, t := range r.trials {
		if t.sides == 2 && t.size == r.Features && t.steps != nil {
			turn := 0
			requests = append(requests, func() error {
				turn++
				_, _, err := r.perform(t, 1, warming, turn)
				return err
			})
		}
	}
	return shareTime(r.WarmFor, requests)
}

// measure sends the same requests to each server in turn, until the class has had its time.
func (r *featureRun) measure(t *trial) error {
	const leastSamples = 3
	began := time.Now()
	for turn := 0; turn < r.Samples && (turn < leastSamples || time.Since(began) < r.ClassTime); turn++ {
		var replies pair[[]byte]
		for side := range t.sides {
			reply, took, err := r.perform(t, side, timing, turn)
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			replies[side], t.samples[side] = reply, append(t.samples[side], took)
		}
		if t.sides == 2 && !t.unchecked && t.differs == "" && turn < leastSamples {
			t.differs = replyDifference(replies)
		}
	}
	return nil
}
