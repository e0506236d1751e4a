package seamwire

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"strings"
	"time"

	"seamwire.local/runtime/internal/settings"
)

// Session is the part of a client's Connection that is the same for every schema. It may gain methods.
//
// It sends keepalives. When the socket is lost it resumes the session, and sends every unanswered call
// again under the same ID, so that none runs twice. Once the session itself is gone, every call fails:
// connect again.
type Session interface {
	// Call calls a method or an operation by its name on the wire, and waits for its end.
	Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)

	// Start starts an operation by its name on the wire, to take its items or to cancel it.
	Start(ctx context.Context, operation string, params json.RawMessage) Operation[json.RawMessage, json.RawMessage]

	// Subscribe starts a stream of the events that pass the filter, in order and with none missing. It
	// carries on across a lost connection, and ends with a [StreamLostError] if it cannot. Events that
	// the schema lacks are skipped.
	//
	// Range over it once. Leaving the loop, or the end of ctx, cancels it.
	Subscribe(ctx context.Context, filter Filter) (iter.Seq2[Event, error], error)

	// Notifications yields the server's notifications in order, each as its generated type. The newest
	// 1,024 wait to be taken. A [StreamLostError] says that some are gone, and the loop may go on if it
	// wraps [ErrFellBehind].
	//
	// Range over it once. Leaving the loop, or the end of ctx, ends it.
	Notifications(ctx context.Context) iter.Seq2[any, error]

	// SameContract reports whether the server says that it was built from the same schema as this client.
	SameContract() bool

	// Done is closed once the session is over.
	Done() <-chan struct{}

	// Err says why the session is over, and is nil until it is.
	Err() error

	// Close ends the session, and waits up to a second for the server to free its place.
	Close() error
}

// An Operation has been started, and yields items. The end of its context cancels it.
type Operation[Item, Result any] interface {
	// Items yields each item, and then the operation's failure if it has one. The server sends more as
	// they are taken. Leaving the loop early cancels the operation.
	Items() iter.Seq2[Item, error]

	// Wait waits for the result, and discards the items that have not been taken.
	Wait() (Result, error)

	// Cancel asks the server to stop. Wait then says whether it did, or had finished first.
	Cancel()
}

// A Filter chooses events. Its zero value passes all that the session may see, from now on.
type Filter struct {
	// Classes keeps only the events that have these names on the wire.
	Classes []string
	// Names keeps, of state.changed, only these exports.
	Names []string
	// After starts after this cursor, and not now. 0 is the beginning of the log.
	After *uint64
}

// An Event is one of any class, with its place in the server's log.
type Event struct {
	// Value is the event as its generated type.
	Value any
	// Class is the event's name on the wire.
	Class string
	// Name is the export or operation that it is about, if any.
	Name string
	// Cursor is that of its record, which may hold several events.
	Cursor uint64
	// Cut is how many changes the app had published.
	Cut uint64
}

// Versioned is the value of an export.
type Versioned[T any] struct {
	Value T
	// Version rises with each change.
	Version uint64
	// Dirty says that the value is derived, and that its inputs have changed since.
	Dirty bool
}

// A ServerError is the server's answer to a call that failed.
//
// If the method throws it, it wraps the error's generated type, which [errors.As] finds.
type ServerError struct {
	// Code is such as "grant.denied".
	Code string
	// Detail is an explanation for people, if the server gave one.
	Detail string
	// Declared is nil unless the method throws this error.
	Declared error
	// Details has the fields of an error that is not Declared.
	Details json.RawMessage
}

func (e *ServerError) Error() string { return explained(e.Code, e.Detail) }

func (e *ServerError) Unwrap() error { return e.Declared }

// A RefusedError means that the server said no: to the token, to a session that is gone, or to an ID
// that it has forgotten.
type RefusedError struct {
	// Code is such as "auth.denied".
	Code string
	// Detail is an explanation for people, if the server gave one.
	Detail string
}

func (e *RefusedError) Error() string { return "the server refused: " + explained(e.Code, e.Detail) }

func explained(code, detail string) string {
	return printable(strings.TrimSuffix(code+": "+detail, ": "))
}

// WithToken gives the token itself. By default it is read from "<socket>.token", if that is a regular
// file of the caller's or of the socket's owner.
func WithToken(token string) Option {
	return func(s *settings.Settings) {
		s.Token = func() (string, error) { return token, nil }
	}
}

// WithTokenFile reads the token from another file, anew for each connection.
func WithTokenFile(path string) Option {
	read := func() (string, error) {
		token, err := settings.TokenIn(path)
		if failure := new(fs.PathError); errors.As(err, &failure) {
			return "", &UnreachableError{Path: path, Cause: failure.Err}
		}
		return token, err
	}
	return func(s *settings.Settings) { s.Token = read }
}

// WithClientName gives the server a name for its logs. Only the first 128 bytes are sent.
func WithClientName(name string) Option {
	return func(s *settings.Settings) { s.Name = strings.ToValidUTF8(name[:min(len(name), 128)], "") }
}

// WithReconnectFor sets how long to try to get a lost connection back. Calls wait meanwhile, and fail
// after. The default is 5 seconds.
func WithReconnectFor(duration time.Duration) Option {
	return func(s *settings.Settings) { s.ReconnectFor = max(duration, 0) }
}
