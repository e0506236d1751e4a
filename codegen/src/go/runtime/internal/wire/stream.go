// Package wire has what the clients of all the wires share.
package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/settings"
	"seamwire.local/runtime/seamwire"
)

// Dial opens a stream to the server.
func Dial(ctx context.Context, s *settings.Settings) (io.ReadWriteCloser, error) {
	dial := s.Dial
	if dial == nil {
		dial = func(ctx context.Context) (io.ReadWriteCloser, error) { return dialSocket(ctx, s.Socket) }
	}
	stream, err := dial(ctx)
	if err != nil {
		return nil, unreachable(s, err)
	}
	return stream, nil
}

func dialSocket(ctx context.Context, path string) (net.Conn, error) {
	limit := 103
	if runtime.GOOS == "linux" {
		limit = 107
	}
	// To package net this would be an abstract socket, which has no permissions.
	if strings.HasPrefix(path, "@") {
		path = "./" + path
	}
	switch {
	case path == "":
		return nil, errors.New("the socket's path is empty")
	case strings.Contains(path, "\x00"):
		return nil, errors.New("a socket's path cannot hold a zero byte")
	case len(path) > limit:
		return nil, fmt.Errorf("the path has %d bytes, and a socket's may have %d; use a shorter one", len(path), limit)
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

func unreachable(s *settings.Settings, err error) error {
	if s.Dial != nil {
		return &seamwire.UnreachableError{Cause: err}
	}
	// The rest of its message would only repeat the path.
	if failure := new(os.SyscallError); errors.As(err, &failure) {
		err = failure.Err
	}
	return &seamwire.UnreachableError{Path: s.Socket, Cause: err}
}

// Failure says what it means that a read or a write failed.
func Failure(s *settings.Settings, err error) error {
	if broken := new(seamwire.ProtocolError); errors.As(err, &broken) {
		return broken
	}
	for _, closed := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, closed) {
			return seamwire.ErrDropped
		}
	}
	return unreachable(s, err)
}

// Within limits a context to a timeout, unless that is 0.
func Within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, seamwire.ErrTimedOut)
}

// ReadBody reads size bytes. Its buffer grows as they arrive, and not on the peer's word.
func ReadBody(stream io.Reader, size int64) ([]byte, error) {
	var body bytes.Buffer
	if _, err := io.CopyN(&body, stream, size); err != io.EOF {
		return body.Bytes(), err
	}
	return nil, io.ErrUnexpectedEOF
}

// Broken blames the server.
func Broken(format string, args ...any) error {
	return &seamwire.ProtocolError{Problem: fmt.Sprintf(format, args...)}
}

// Unsendable blames the parameters as a whole.
func Unsendable(format string, args ...any) error {
	return &seamwire.InvalidParamsError{Problem: fmt.Sprintf(format, args...)}
}

// InvalidParams is nil if invalid is.
func InvalidParams(invalid *codec.Invalid) error {
	if invalid == nil {
		return nil
	}
	return &seamwire.InvalidParamsError{Path: invalid.Path(), Problem: invalid.Problem}
}

// InvalidReply is nil if invalid is.
func InvalidReply(invalid *codec.Invalid) error {
	if invalid == nil {
		return nil
	}
	return &seamwire.InvalidReplyError{Path: invalid.Path(), Problem: invalid.Problem}
}
