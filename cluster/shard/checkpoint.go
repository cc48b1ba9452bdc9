package shard

import "time"

// checkpointSyncDelay is how soon after the last write the replicas are sent the checkpoint. While
// writes continue, it travels with them.
const checkpointSyncDelay = time.Second

// advanceCheckpoint computes the sequence number that every in-sync copy has synced, and passes it
// to the engine. No copy will ever have to roll back or catch up from before it, so older translog
// can go. The engine is not told while a recovering or absent replica may still need that translog.
func (p *primary) advanceCheckpoint() {
	synced := p.engine.SyncedSeqNo()
	p.mu.Lock()
	retain := time.Now().Before(p.retainUntil) && !p.copy.service.flusher.translogTooLarge.Load()
	for _, l := range p.links {
		if l.required {
			synced = min(synced, l.synced)
		} else {
			retain = true
		}
	}
	if len(p.stale) == 0 {
		p.checkpoint = max(p.checkpoint, synced)
	}
	checkpoint := p.checkpoint
	if retain || synced < p.last {
		p.scheduleCheckpointSync()
	}
	p.mu.Unlock()
	if !retain {
		p.engine.SetCheckpoint(checkpoint)
	}
}

// scheduleCheckpointSync schedules an exchange of positions with the replicas, in case no further
// write causes one. The caller holds mu.
func (p *primary) scheduleCheckpointSync() {
	if p.syncScheduled {
		return
	}
	p.syncScheduled = true
	time.AfterFunc(checkpointSyncDelay, func() {
		if p.ctx.Err() != nil {
			return
		}
		p.mu.Lock()
		p.syncScheduled = false
		p.mu.Unlock()
		p.advanceCheckpoint()

		p.mu.Lock()
		defer p.mu.Unlock()
		for _, l := range p.links {
			if l.sentCheckpoint < p.checkpoint || l.synced < l.acknowledged {
				l.syncDue = true
				l.wake()
			}
		}
	})
}
