// Package settings holds what a client's options decide.
package settings

import (
	"context"
	"io"
	"time"
)

// Settings are those of one client.
type Settings struct {
	Socket string
	// Dial takes the place of Socket, unless it is nil.
	Dial func(context.Context) (io.ReadWriteCloser, error)
	// Timeout is 0 for none.
	Timeout time.Duration

	// Token is nil for the one beside the socket. As a function, it is never printed.
	Token        func() (string, error)
	Name         string
	ReconnectFor time.Duration
}

// New applies options to the defaults.
func New[Option ~func(*Settings)](socket string, options []Option) *Settings {
	s := &Settings{Socket: socket, Timeout: 30 * time.Second, ReconnectFor: 5 * time.Second}
	for _, option := range options {
		option(s)
	}
	return s
}
