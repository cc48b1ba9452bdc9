package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
)

// interruptedReason is reported for a snapshot that the repository lists as in progress, but that
// the master is not running.
const interruptedReason = "interrupted: the master that was taking it stopped or lost its role, or another cluster is writing to " +
	"the repository"

// job is a snapshot that is being taken, or waits for its turn.
type job struct {
	record *repository.Snapshot
	cancel context.CancelCauseFunc
}

// filler stores the blobs of a snapshot, and enters them in its record under Service.mu.
type filler func(ctx context.Context, w *repository.Writer) error

// jobOptions says how a snapshot is taken.
type jobOptions struct {
	fill  filler
	holds bool // the job reads indices, which must not be deleted or closed until it ends
	wait  bool
}

// startJob reserves the snapshot's name and runs its job in the background. It takes ownership of
// repo. With options.wait, it returns the finished record.
func (s *Service) startJob(
	ctx context.Context, repo *repository.Repository, record *repository.Snapshot, options jobOptions,
) (*repository.Snapshot, error) {
	jobCtx, cancel := context.WithCancelCause(s.ctx)
	record.UUID = state.NewID()
	record.Repository = repo.Name
	record.State = repository.InProgress
	record.Start = time.Now()
	end := func() {
		s.release(record.UUID)
		s.update(func() { delete(s.jobs, record.UUID) })
		cancel(nil)
		_ = repo.Close()
	}
	err := s.registerJob(repo, &job{record: record, cancel: cancel})
	if err == nil && options.holds {
		err = s.hold(ctx, record)
	}
	if err != nil {
		end()
		return nil, err
	}
	done := s.runInBackground(func() error {
		defer end()
		return s.write(jobCtx, repo, func(w *repository.Writer) error { return s.run(jobCtx, w, record, options.fill) })
	})
	if !options.wait {
		return new(repository.Snapshot), nil
	}
	if err := await(ctx, done); err != nil {
		return nil, Ref{repo.Name, record.Name}.errorf(http.StatusInternalServerError, "snapshot_exception", "%v", err)
	}
	return record, nil
}

func (s *Service) registerJob(repo *repository.Repository, j *job) error {
	ref := Ref{repo.Name, j.record.Name}
	rule := brokenNameRule(ref.Snapshot)
	if strings.ToLower(ref.Snapshot) != ref.Snapshot {
		rule = "must be lowercase"
	}
	s.namesMu.Lock()
	defer s.namesMu.Unlock()
	existing, err := s.snapshotsIn(repo)
	switch {
	case err != nil:
		return err
	case rule != "":
		return ref.errorf(http.StatusBadRequest, "invalid_snapshot_name_exception", "Invalid snapshot name [%s], %s", ref.Snapshot, rule)
	case len(existing) >= repository.MaxSnapshots.Get(repo.Settings):
		return repo.Error(errors.New("cannot add another snapshot, as the repository has as many as [max_number_of_snapshots] allows"))
	case named(existing, ref.Snapshot) != nil:
		return ref.errorf(http.StatusBadRequest, "snapshot_name_already_in_use_exception",
			"Invalid snapshot name [%s], snapshot with the same name already exists", ref.Snapshot)
	}
	s.update(func() { s.jobs[j.record.UUID] = j })
	return nil
}

// run takes the snapshot. It saves the record first, so that an interrupted snapshot is later
// listed as failed.
func (s *Service) run(ctx context.Context, w *repository.Writer, record *repository.Snapshot, fill filler) error {
	if err := w.Save(record); err != nil {
		return err
	}
	err := fill(ctx, w)
	err = cmp.Or(context.Cause(ctx), err)
	if err == nil {
		err = w.CheckComplete(record)
	}
	// The result goes into a copy, so that nobody sees the snapshot end before it is saved and its
	// indices are released.
	ended := *record
	ended.End = time.Now()
	ended.State = repository.Success
	if shards := countShards(record); err != nil {
		ended.State = repository.Failed
		ended.Reason = err.Error()
	} else if shards.Failed > 0 {
		ended.State = repository.Partial
	}
	if err := w.Save(&ended); err != nil {
		return err
	}
	s.release(record.UUID)
	s.update(func() { *record = ended })
	return err
}

func (s *Service) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// abort cancels some jobs.
func (s *Service) abort(cause error, matches func(*repository.Snapshot) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		if matches(j.record) {
			j.cancel(cause)
		}
	}
}

// running returns copies of the records of a repository's jobs.
func (s *Service) running(name string) (records []*repository.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		if record := *j.record; record.Repository == name {
			record.Indices = slices.Clone(record.Indices)
			for i := range record.Indices {
				record.Indices[i].Shards = slices.Clone(record.Indices[i].Shards)
			}
			records = append(records, &record)
		}
	}
	return records
}

// snapshotsIn returns the saved snapshots and those of jobs.
func (s *Service) snapshotsIn(repo *repository.Repository) ([]*repository.Snapshot, error) {
	// The jobs are listed both before and after reading, so that one that ends or starts meanwhile
	// is not reported as interrupted.
	live := s.running(repo.Name)
	saved, err := repo.Snapshots()
	byUUID := map[string]*repository.Snapshot{}
	for _, record := range saved {
		byUUID[record.UUID] = record
		if record.State == repository.InProgress {
			record.State = repository.Failed
			record.Reason = interruptedReason
			record.End = record.Start
		}
	}
	for _, record := range append(live, s.running(repo.Name)...) {
		byUUID[record.UUID] = record
	}
	return slices.SortedFunc(maps.Values(byUUID), func(a, b *repository.Snapshot) int { return a.Start.Compare(b.Start) }), err
}

func named(records []*repository.Snapshot, name string) *repository.Snapshot {
	if i := slices.IndexFunc(records, func(r *repository.Snapshot) bool { return r.Name == name }); i >= 0 {
		return records[i]
	}
	return nil
}

// finished returns a snapshot that can be restored or cloned.
func (s *Service) finished(repo *repository.Repository, ref Ref, errorType string) (*repository.Snapshot, error) {
	all, err := s.snapshotsIn(repo)
	switch record := named(all, ref.Snapshot); {
	case err != nil:
		return nil, err
	case record == nil:
		return nil, ref.errorf(http.StatusInternalServerError, errorType, "snapshot does not exist")
	case !record.Restorable():
		return nil, ref.errorf(http.StatusInternalServerError, errorType, "unsupported snapshot state [%s]", record.State)
	default:
		return record, nil
	}
}
