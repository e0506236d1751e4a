package seamwire

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"unicode"
)

// These are causes, which the other errors wrap. Test for them with [errors.Is].
var (
	// ErrClosed means that this side closed the connection or the stream.
	ErrClosed = errors.New("it was closed by this side")
	// ErrDropped means that the server closed the connection.
	ErrDropped = errors.New("the server closed the connection; it may have stopped, be full, or be another user's")
	// ErrShutdown means that the server said that it is stopping.
	ErrShutdown = errors.New("the server has stopped")
	// ErrTimedOut means that the time of [WithTimeout] ran out. It is also a [context.DeadlineExceeded].
	ErrTimedOut = fmt.Errorf("the server did not answer in time: %w", context.DeadlineExceeded)
	// ErrOverloaded means that too much is waiting to be sent.
	ErrOverloaded = errors.New("too many calls are waiting to be sent; let some end first")
	// ErrFellBehind means that a reader was so slow that some events are gone.
	ErrFellBehind = errors.New("events were not taken in time, and are gone; start again from a fresh read")
)

// An InvalidParamsError means that the parameters break the schema or a limit of the wire. Nothing was sent.
type InvalidParamsError struct {
	// Path leads to the fault, as in "items[2].name". It is empty for the whole value.
	Path string
	// Problem never quotes the value.
	Problem string
}

func (e *InvalidParamsError) Error() string {
	return "the parameters cannot be sent: " + located(e.Path, e.Problem)
}

// An InvalidReplyError means that the call ran, and that what came does not fit this client's schema.
type InvalidReplyError struct {
	// Path leads to the fault, as in "items[2].name". It is empty for the whole value.
	Path string
	// Problem never quotes the value.
	Problem string
}

func (e *InvalidReplyError) Error() string {
	return "the server's answer does not fit the schema: " + located(e.Path, e.Problem)
}

// A NotSentError means that the call did not run, so it is safe to make it again.
type NotSentError struct {
	Cause error
}

func (e *NotSentError) Error() string { return fmt.Sprintf("the call was not made: %v", e.Cause) }

func (e *NotSentError) Unwrap() error { return e.Cause }

// An OutcomeUnknownError means that the call ran once or not at all, and may still be running.
type OutcomeUnknownError struct {
	// OperationID is what op.status knows the call by. Only the session wire has one.
	OperationID string
	Cause       error
}

func (e *OutcomeUnknownError) Error() string {
	return fmt.Sprintf("the call may have run, so check before you make it again: %v", e.Cause)
}

func (e *OutcomeUnknownError) Unwrap() error { return e.Cause }

// A StreamLostError means that items or events are missing. Start again from a fresh read.
type StreamLostError struct {
	Cause error
}

func (e *StreamLostError) Error() string { return fmt.Sprintf("the stream was lost: %v", e.Cause) }

func (e *StreamLostError) Unwrap() error { return e.Cause }

// An UnreachableError means that the socket, the token's file or the dialer's stream cannot be used.
type UnreachableError struct {
	// Path is empty for a dialer's stream.
	Path  string
	Cause error
}

func (e *UnreachableError) Error() string {
	advice := ""
	switch {
	case e.Path == "":
		return fmt.Sprintf("the stream failed: %v", e.Cause)
	case errors.Is(e.Cause, fs.ErrNotExist):
		advice = "; check the path, and that the server is running and turned on"
	case errors.Is(e.Cause, syscall.ECONNREFUSED):
		advice = "; the server that made it is no longer running"
	}
	return fmt.Sprintf("cannot use %s: %v%s", e.Path, e.Cause, advice)
}

func (e *UnreachableError) Unwrap() error { return e.Cause }

// A VersionMismatchError means that the server speaks another major version of the protocol.
type VersionMismatchError struct {
	Client, Server uint32
}

func (e *VersionMismatchError) Error() string {
	return fmt.Sprintf("the server speaks version %d and this client %d; build both from one schema", e.Server, e.Client)
}

// A ProtocolError means that the server sent something that the wire does not allow.
type ProtocolError struct {
	Problem string
}

func (e *ProtocolError) Error() string {
	return "the server broke the protocol: " + printable(e.Problem)
}

func located(path, problem string) string {
	if path == "" {
		return printable("the value " + problem)
	}
	return printable("`" + path + "` " + problem)
}

// printable makes text from a peer safe for a terminal or a log.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
			return unicode.ReplacementChar
		}
		return c
	}, fmt.Sprintf("%.2048s", text))
}
