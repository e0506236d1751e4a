package wire

import (
	"context"
	"sync"
)

// A Queue hands values from a connection to their readers. Whoever fills it keeps it within a bound.
// Its zero value is ready for use.
type Queue[T any] struct {
	mu      sync.Mutex
	values  []T
	ending  error
	changed chan struct{}
}

func (q *Queue[T]) change(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

// Push adds a value, unless the queue has ended.
func (q *Queue[T]) Push(value T) {
	q.change(func() {
		if q.ending == nil {
			q.values = append(q.values, value)
		}
	})
}

// End sets what readers get after the last value. Only the first call counts.
func (q *Queue[T]) End(ending error) {
	q.change(func() {
		if q.ending == nil {
			q.ending = ending
		}
	})
}

// Len is how many values wait.
func (q *Queue[T]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.values)
}

// Pop takes the oldest value, if there is one.
func (q *Queue[T]) Pop() (value T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.values) == 0 {
		return value, false
	}
	value, q.values[0] = q.values[0], value
	q.values = q.values[1:]
	return value, true
}

// Await waits until there is a value to pop. It fails with the queue's ending, or with the cause of
// the context's.
func (q *Queue[T]) Await(ctx context.Context) error {
	for ctx.Err() == nil {
		q.mu.Lock()
		if q.changed == nil {
			q.changed = make(chan struct{})
		}
		count, ending, changed := len(q.values), q.ending, q.changed
		q.mu.Unlock()
		if count > 0 {
			return nil
		}
		if ending != nil {
			return ending
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
