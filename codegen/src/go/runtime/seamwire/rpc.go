package seamwire

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
)

// RPC is the part of a client's Connection that is the same for every schema. It may gain methods.
//
// It never reconnects, and never sends a call twice.
type RPC interface {
	// Call calls a method by its name on the wire.
	Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)

	// Notify sends a notification by its name on the wire, and waits until it has been written.
	Notify(ctx context.Context, name string, params json.RawMessage) error

	// Notifications yields the server's events and notifications in order, each as its generated type.
	// It starts with those that came while nothing was reading them. The newest 1,024 wait to be taken.
	// A [StreamLostError] says that some are gone, and the loop may go on if it wraps [ErrFellBehind].
	//
	// Range over it once. Leaving the loop, or the end of ctx, ends it.
	Notifications(ctx context.Context) iter.Seq2[any, error]

	// Done is closed once the connection has ended.
	Done() <-chan struct{}

	// Err says why the connection has ended, and is nil until it has.
	Err() error

	// Close ends the connection. Calls that are under way fail.
	Close() error
}

// An RPCError is the answer to a call that failed. A handler can return one, to choose its answer.
//
// If the method throws it, it wraps the error's generated type, which [errors.As] finds.
type RPCError struct {
	// Code is such as -32601.
	Code int64
	// Message is for people. That of a declared error starts with its name.
	Message string
	// Declared is nil unless the method throws this error.
	Declared error
	// Data is the error's data, unless that has become the fields of Declared.
	Data json.RawMessage
}

func (e *RPCError) Error() string { return fmt.Sprintf("%s (%d)", printable(e.Message), e.Code) }

func (e *RPCError) Unwrap() error { return e.Declared }
