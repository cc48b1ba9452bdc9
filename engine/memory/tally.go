package memory

// Tally counts many small allocations, and reserves them in steps on an Account that others
// may share. What it has reserved stays on the Account. A Tally is for one goroutine, and one
// without an Account grants everything.
type Tally struct {
	Account           *Account
	counted, reserved int
}

// Add counts bytes that are about to be taken, or have just been.
func (t *Tally) Add(bytes int) error {
	t.counted += bytes
	more := t.counted - t.reserved
	if more <= Small || t.Account == nil {
		return nil
	}
	if err := t.Account.Reserve(more); err != nil {
		return err
	}
	t.reserved = t.counted
	return nil
}

// Lower says that only so many of the counted bytes are still held.
func (t *Tally) Lower(bytes int) {
	t.counted = min(t.counted, bytes)
	if t.reserved > t.counted {
		t.Account.Release(t.reserved - t.counted)
		t.reserved = t.counted
	}
}
