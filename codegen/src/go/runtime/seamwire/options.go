package seamwire

import (
	"context"
	"io"
	"time"

	"seamwire.local/runtime/internal/settings"
)

// An Option changes how a client connects.
type Option func(*settings.Settings)

// WithTimeout sets how long the server has to answer a method, accept an operation or start a
// conversation. The default is 30 seconds, and 0 is no limit. A call's context can end it sooner.
func WithTimeout(timeout time.Duration) Option {
	return func(s *settings.Settings) { s.Timeout = max(timeout, 0) }
}

// WithDialer reaches the server through streams that dial opens, in place of a socket's path. It is
// called for each connection. Its context covers the opening, and not the life of the stream.
//
// Closing a stream must interrupt any Read or Write of it, as it does for a net.Conn.
func WithDialer(dial func(context.Context) (io.ReadWriteCloser, error)) Option {
	return func(s *settings.Settings) { s.Dial = dial }
}
