package wire

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/seamwire"
)

// maxUnread is how many messages may wait for each reader, and how many for a reader that is yet to come.
const maxUnread = 1024

// An Inbox shares out what a server sends unasked. Each reader gets its own copy.
type Inbox struct {
	declared map[string]Data

	mu      sync.Mutex
	readers map[*reader]bool
	// unclaimed is what came while no reader wanted it, and overflowed has the names of what left that.
	unclaimed  []message
	overflowed map[string]bool
	ending     error
}

type message struct {
	name   string
	params codec.JSON
}

type reader struct {
	// name is empty for all.
	name    string
	queue   Queue[message]
	hasLost bool
}

func (r *reader) wants(name string) bool { return r.name == "" || r.name == name }

// NewInbox returns one that ignores all but the declared messages.
func NewInbox(declared map[string]Data) *Inbox {
	return &Inbox{declared: declared, readers: map[*reader]bool{}, overflowed: map[string]bool{}}
}

// Deliver never waits for a reader.
func (in *Inbox) Deliver(name string, params codec.JSON) {
	if _, ok := in.declared[name]; ok && in.share(message{name, params}) > maxUnread/2 {
		// A burst can be read faster than even a prompt reader is scheduled.
		runtime.Gosched()
	}
}

func (in *Inbox) share(m message) (longestQueue int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	isClaimed := false
	for r := range in.readers {
		if !r.wants(m.name) {
			continue
		}
		if r.queue.Len() == maxUnread {
			r.queue.Pop()
			r.hasLost = true
		}
		r.queue.Push(m)
		isClaimed, longestQueue = true, max(longestQueue, r.queue.Len())
	}
	if !isClaimed {
		in.unclaimed = append(in.unclaimed, m)
	}
	if len(in.unclaimed) > maxUnread {
		in.overflowed[in.unclaimed[0].name] = true
		in.unclaimed[0], in.unclaimed = message{}, in.unclaimed[1:]
	}
	return longestQueue
}

// End tells every reader, once it has taken what came before.
func (in *Inbox) End(cause error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.ending = cause
	for r := range in.readers {
		r.queue.End(cause)
	}
}

func (in *Inbox) join(name string) *reader {
	in.mu.Lock()
	defer in.mu.Unlock()
	r := &reader{name: name}
	in.readers[r] = true
	for lost := range in.overflowed {
		if r.wants(lost) {
			r.hasLost = true
			delete(in.overflowed, lost)
		}
	}
	in.unclaimed = slices.DeleteFunc(in.unclaimed, func(m message) bool {
		if r.wants(m.name) {
			r.queue.Push(m)
		}
		return r.wants(m.name)
	})
	r.queue.End(in.ending)
	return r
}

func (in *Inbox) leave(r *reader) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.readers, r)
}

// next returns ErrFellBehind in the place of what was lost.
func (in *Inbox) next(ctx context.Context, r *reader) (message, error) {
	for ctx.Err() == nil {
		in.mu.Lock()
		if r.hasLost {
			r.hasLost = false
			in.mu.Unlock()
			return message{}, seamwire.ErrFellBehind
		}
		m, ok := r.queue.Pop()
		in.mu.Unlock()
		if ok {
			return m, nil
		}
		if err := r.queue.Await(ctx); err != nil {
			return m, err
		}
	}
	return message{}, context.Cause(ctx)
}

// Receive yields the messages that have this name, or all if it is empty.
func Receive[T any](ctx context.Context, in *Inbox, name string) iter.Seq2[T, error] {
	ctx, cancel := context.WithCancelCause(ctx)
	r := in.join(name)
	context.AfterFunc(ctx, func() { in.leave(r) })
	return func(yield func(T, error) bool) {
		// Leaving at once keeps what comes next for the next reader.
		defer in.leave(r)
		defer cancel(seamwire.ErrClosed)
		for {
			m, err := in.next(ctx, r)
			if err != nil {
				var none T
				if yield(none, &seamwire.StreamLostError{Cause: err}) && err == seamwire.ErrFellBehind {
					continue
				}
				return
			}
			value, err := in.declared[m.name].Decode(m.params)
			if typed, _ := value.(T); !yield(typed, err) {
				return
			}
		}
	}
}
