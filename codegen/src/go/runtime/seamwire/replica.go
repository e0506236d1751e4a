package seamwire

import "sync"

// A Replica is a client's copy of revisioned state. It only ever holds a state that the server had.
// It does no I/O, and is safe for concurrent use.
type Replica[State any] struct {
	mu       sync.Mutex
	revision uint64
	state    State
	isBehind bool
}

// Received is what a [Replica] made of a delta.
type Received string

const (
	// Applied means that the copy has changed.
	Applied Received = "applied"
	// Ignored means that the copy has the delta already, or is waiting for a snapshot.
	Ignored Received = "ignored"
	// Gap means that something was missed. Ask for a snapshot, and give it to [Replica.Resynchronise].
	// It comes once for each gap.
	Gap Received = "gap"
)

// NewReplica starts from the snapshot that a subscription starts with.
func NewReplica[State any](revision uint64, state State) *Replica[State] {
	return &Replica[State]{revision: revision, state: state}
}

// Receive takes the delta from base to revision, and calls apply only if base is the copy's own
// revision. If other goroutines use a snapshot, apply must not change the state that it is given.
func (r *Replica[State]) Receive(base, revision uint64, apply func(State) State) Received {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.isBehind || revision <= r.revision:
		return Ignored
	case base != r.revision:
		r.isBehind = true
		return Gap
	}
	r.revision, r.state = revision, apply(r.state)
	return Applied
}

// Resynchronise takes the snapshot that was asked for.
func (r *Replica[State]) Resynchronise(revision uint64, state State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.revision, r.state, r.isBehind = revision, state, false
}

// Snapshot returns the copy.
func (r *Replica[State]) Snapshot() (revision uint64, state State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.revision, r.state
}

// IsBehind reports whether it is waiting for a snapshot.
func (r *Replica[State]) IsBehind() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isBehind
}
