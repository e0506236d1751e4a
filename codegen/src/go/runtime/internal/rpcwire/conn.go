// Package rpcwire is the client of the JSON-RPC wire.
package rpcwire

import (
	"bufio"
	"context"
	"io"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/settings"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

// lastWords is how long replies can still be read after a write has failed.
const lastWords = time.Second

// A Protocol is what generated code says of its schema.
type Protocol struct {
	wire.Declarations
	Framing Framing
	codes   map[string]int64
	// DataIsRetryable says that an error's data is not its fields.
	DataIsRetryable bool

	FrameBytes, JSONDepth, RequestsInFlight int64
}

// Code declares the number of an error.
func (p *Protocol) Code(name string, code int64) { wire.Declare(&p.codes, name, code) }

// A Conn is one stream to a server.
type Conn struct {
	protocol *Protocol
	settings *settings.Settings
	inbox    *wire.Inbox
	// life ends with the connection, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
	// outbox has no buffer, so what the writer has not taken is known not to be sent.
	outbox chan outgoing
	// These have one place for each unanswered request: this side's, and the server's.
	asking, answering chan struct{}
	hangUp            func() error

	lastID atomic.Uint64
	// waiting has a chan codec.JSON for each ID, and handlers a handler for each method.
	waiting, handlers sync.Map
}

type outgoing struct {
	frame   []byte
	written chan struct{}
}

// Connect opens a connection. The context covers only that.
func Connect(ctx context.Context, protocol *Protocol, socket string, options []seamwire.Option) (*Conn, error) {
	s := settings.New(socket, options)
	dialling, cancel := wire.Within(ctx, s.Timeout)
	defer cancel()
	stream, err := wire.Dial(dialling, s)
	if err != nil {
		return nil, err
	}
	c := &Conn{
		protocol:  protocol,
		settings:  s,
		inbox:     wire.NewInbox(protocol.Messages),
		outbox:    make(chan outgoing),
		asking:    make(chan struct{}, max(protocol.RequestsInFlight, 1)),
		answering: make(chan struct{}, max(protocol.RequestsInFlight, 1)),
		hangUp:    sync.OnceValue(stream.Close),
	}
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(c.life, func() {
		c.inbox.End(c.Err())
		c.hangUp()
	})
	go c.write(stream)
	go func() { c.end(wire.Failure(s, c.read(bufio.NewReader(stream)))) }()
	return c, nil
}

func (c *Conn) write(stream io.Writer) {
	for {
		select {
		case message := <-c.outbox:
			if _, err := stream.Write(message.frame); err != nil {
				time.AfterFunc(lastWords, func() { c.end(wire.Failure(c.settings, err)) })
				return
			}
			close(message.written)
		case <-c.life.Done():
			return
		}
	}
}

func (c *Conn) read(stream *bufio.Reader) error {
	for c.Err() == nil {
		body, err := c.protocol.Framing.read(stream, c.protocol.FrameBytes)
		if err != nil {
			return err
		}
		message, invalid := codec.Parse(body)
		if invalid != nil {
			return wire.Broken("it sent a message that %s", invalid.Problem)
		}
		if depth, _ := codec.Nesting(body); int64(depth) > c.protocol.JSONDepth {
			return wire.Broken("it sent a message deeper than the %d of `json_depth`", c.protocol.JSONDepth)
		}
		if err := c.handle(message); err != nil {
			return err
		}
	}
	return c.Err()
}

func (c *Conn) handle(message codec.JSON) error {
	method, id := message.Get("method"), message.Get("id")
	switch {
	case message.Get("jsonrpc").Text() != "2.0":
		return wire.Broken("it sent what is no reply or event")
	case !method.IsString():
		return c.handleReply(message)
	case id.Exists():
		c.handleRequest(id, method.Text(), message.Get("params").OrEmpty())
	default:
		c.inbox.Deliver(method.Text(), message.Get("params"))
	}
	return nil
}

// put waits for a channel to take a value, and says why if it does not.
func put[T any](ctx context.Context, c *Conn, channel chan<- T, value T) error {
	if ctx.Err() == nil && c.life.Err() == nil {
		select {
		case channel <- value:
			return nil
		case <-ctx.Done():
		case <-c.life.Done():
		}
	}
	return c.interruption(ctx)
}

// get waits for a value from a channel. One that has come counts even if the connection has ended since.
func get[T any](ctx context.Context, c *Conn, channel <-chan T) (value T, err error) {
	select {
	case value = <-channel:
		return value, nil
	case <-ctx.Done():
	case <-c.life.Done():
	}
	select {
	case value = <-channel:
		return value, nil
	default:
		return value, c.interruption(ctx)
	}
}

func (c *Conn) interruption(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.Err()
}

// frame checks what is about to be sent, since the server would end the connection over it.
func (c *Conn) frame(body []byte) (outgoing, error) {
	p := c.protocol
	if int64(len(body)) > p.FrameBytes {
		return outgoing{}, wire.Unsendable("makes a message of %d bytes, over the %d of `frame_bytes`", len(body), p.FrameBytes)
	}
	if depth, _ := codec.Nesting(body); int64(depth) > p.JSONDepth {
		return outgoing{}, wire.Unsendable("makes a message deeper than the %d of `json_depth`", p.JSONDepth)
	}
	return outgoing{p.Framing.frame(body), make(chan struct{})}, nil
}

// Receive yields one of the server's events or notifications.
func Receive[T any](ctx context.Context, c *Conn, name string) iter.Seq2[T, error] {
	return wire.Receive[T](ctx, c.inbox, name)
}

// Notifications implements [seamwire.RPC].
func (c *Conn) Notifications(ctx context.Context) iter.Seq2[any, error] {
	return Receive[any](ctx, c, "")
}

// Done implements [seamwire.RPC].
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Err implements [seamwire.RPC].
func (c *Conn) Err() error { return context.Cause(c.life) }

// Close implements [seamwire.RPC].
func (c *Conn) Close() error {
	c.end(seamwire.ErrClosed)
	return c.hangUp()
}
