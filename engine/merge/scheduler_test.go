package merge

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestSchedulerKeepsASlotForSmallMerges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(2)
		start := func(bytes int64) (end context.CancelFunc) {
			ctx, cancel := context.WithCancel(t.Context())
			go s.Run(ctx, bytes, func() error { //nolint:errcheck // only the load matters
				<-ctx.Done()
				return nil
			})
			synctest.Wait()
			return cancel
		}
		expect := func(wantRunning, wantWaiting int) {
			t.Helper()
			synctest.Wait()
			if _, running, waiting := s.Load(); running != wantRunning || waiting != wantWaiting {
				t.Fatalf("%d run and %d wait, want %d and %d", running, waiting, wantRunning, wantWaiting)
			}
		}
		endFirst := start(largeMerge)
		start(largeMerge)
		start(largeMerge)
		expect(2, 1)
		endSmall := start(1)
		expect(3, 1)
		giveUp := start(1)
		expect(3, 2)
		giveUp()
		expect(3, 1)
		endSmall()
		expect(2, 1)
		endFirst()
		expect(2, 0)
	})
}
