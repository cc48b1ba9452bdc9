package reindexer

import (
	"encoding/json"
	"time"

	"github.com/taut-search/taut/compat"
)

type counts struct {
	Total            int64 `json:"total"`
	Updated          int64 `json:"updated"`
	Created          int64 `json:"created"`
	Deleted          int64 `json:"deleted"`
	Batches          int64 `json:"batches"`
	VersionConflicts int64 `json:"version_conflicts"`
	Noops            int64 `json:"noops"`
	Retries          struct {
		Bulk   int64 `json:"bulk"`
		Search int64 `json:"search"`
	} `json:"retries"`
	ThrottledMillis int64 `json:"throttled_millis"`
}

func (c *counts) succeeded() int64 { return c.Created + c.Updated + c.Deleted + c.Noops }

func (c *counts) add(other *counts) {
	c.Total += other.Total
	c.Updated += other.Updated
	c.Created += other.Created
	c.Deleted += other.Deleted
	c.Batches += other.Batches
	c.VersionConflicts += other.VersionConflicts
	c.Noops += other.Noops
	c.Retries.Bulk += other.Retries.Bulk
	c.Retries.Search += other.Retries.Search
	c.ThrottledMillis += other.ThrottledMillis
}

type status struct {
	Slice *int `json:"slice_id,omitempty"`
	counts
	PerSecond      json.Number `json:"requests_per_second"`
	ThrottledUntil int64       `json:"throttled_until_millis"`
	Slices         []status    `json:"slices,omitempty"`
}

func (j *Job) status() status {
	j.mu.Lock()
	defer j.mu.Unlock()
	rate := func(slices int) json.Number {
		if j.PerSecond < 0 {
			return "-1.0"
		}
		return json.Number(compat.AppendFloat(nil, float32(j.PerSecond/float64(slices))))
	}
	whole := status{PerSecond: rate(1)}
	for _, w := range j.workers {
		own := status{
			Slice: &w.slice, counts: w.counts, PerSecond: rate(j.Slices), ThrottledUntil: max(time.Until(w.resumes).Milliseconds(), 0),
		}
		whole.add(&w.counts)
		whole.ThrottledUntil = max(whole.ThrottledUntil, own.ThrottledUntil)
		if j.Slices > 1 {
			whole.Slices = append(whole.Slices, own)
		}
	}
	return whole
}

func (j *Job) Status() json.RawMessage {
	data, _ := json.Marshal(j.status()) // it holds only numbers
	return data
}

func (j *Job) response(took time.Duration, cancelled bool) ([]byte, error) {
	response := struct {
		Took     int64 `json:"took"`
		TimedOut bool  `json:"timed_out"`
		status
		Cancelled string            `json:"canceled,omitempty"`
		Failures  []json.RawMessage `json:"failures"`
	}{Took: took.Milliseconds(), status: j.status(), Failures: []json.RawMessage{}}
	for _, w := range j.workers {
		response.TimedOut, response.Failures = response.TimedOut || w.timedOut, append(response.Failures, w.failures...)
	}
	if cancelled {
		response.Cancelled = "by user request"
	}
	return json.Marshal(response)
}
