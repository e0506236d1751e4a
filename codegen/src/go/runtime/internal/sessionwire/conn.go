// Package sessionwire is the client of the session wire.
package sessionwire

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/settings"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const (
	firstPause   = 5 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// A Protocol is what generated code says of its schema.
type Protocol struct {
	wire.Declarations
	Version        uint32
	ContractDigest string
	Welcome        wire.Data
	// Urgent are the built-ins that the server answers even when the session's window is full.
	Urgent []string
}

// A Conn runs a machine over whichever stream carries its session at the moment.
type Conn struct {
	mu sync.Mutex
	// writable wakes the writer.
	writable sync.Cond
	machine  machine
}

// Connect opens a session. The context covers only that.
func Connect(ctx context.Context, protocol *Protocol, socket string, options []seamwire.Option) (*Conn, error) {
	c := new(Conn)
	c.writable.L = &c.mu
	c.machine = machine{protocol: protocol, settings: settings.New(socket, options), after: c.after}
	c.do((*machine).start)
	go c.run(context.WithoutCancel(ctx))
	select {
	case <-c.machine.welcomed:
	case <-c.machine.done:
	case <-ctx.Done():
		c.do(func(m *machine) {
			if !m.welcome.Exists() {
				m.end(context.Cause(ctx))
			}
		})
	}
	select {
	case <-c.machine.welcomed:
		return c, nil
	default:
		return nil, c.Err()
	}
}

// do is one event of the machine.
func (c *Conn) do(act func(*machine)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	act(&c.machine)
	c.machine.sendRequests()
	if len(c.machine.output) > 0 {
		c.writable.Broadcast()
	}
}

func (c *Conn) after(delay time.Duration, act func()) (stop func()) {
	// A timer that has fired may be waiting for the lock when it is stopped.
	isStopped := false
	timer := time.AfterFunc(delay, func() {
		c.do(func(*machine) {
			if !isStopped {
				act()
			}
		})
	})
	return func() {
		isStopped = true
		timer.Stop()
	}
}

// run connects, and connects again, until the session is over.
func (c *Conn) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-c.machine.done
		cancel()
	}()
	for pause := time.Duration(0); ctx.Err() == nil; {
		cause := c.connect(ctx)
		pause = min(max(2*pause, firstPause), longestPause)
		c.do(func(m *machine) {
			if m.handleDisconnected(cause); m.wasWelcomed {
				pause, m.wasWelcomed = time.Millisecond, false
			}
		})
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// connect serves one stream, and says why that ended.
func (c *Conn) connect(ctx context.Context) error {
	s := c.machine.settings
	stream, err := wire.Dial(ctx, s)
	if err != nil {
		return err
	}
	hangUp := sync.OnceValue(stream.Close)
	defer hangUp()
	defer context.AfterFunc(ctx, func() { hangUp() })()
	token, err := s.ReadToken()
	if err != nil {
		return err
	}
	if !utf8.ValidString(token) {
		return &seamwire.InvalidParamsError{Path: "token", Problem: "is not UTF-8"}
	}
	isCurrent := true
	c.do(func(m *machine) { m.handleConnected(token) })
	go c.write(stream, &isCurrent, hangUp)
	err = c.read(stream)
	c.do(func(*machine) {
		isCurrent = false
		c.writable.Broadcast()
	})
	return wire.Failure(s, err)
}

func (c *Conn) read(stream io.Reader) error {
	lines, limit := bufio.NewReaderSize(stream, 64<<10), int64(defaultLineBytes)
	for {
		line, err := wire.ReadLine(lines, limit)
		if err != nil {
			return err
		}
		message, invalid := codec.Parse(line)
		if invalid != nil {
			return wire.Broken("it sent a line that %s", invalid.Problem)
		}
		c.do(func(m *machine) {
			m.handleMessage(message)
			limit = m.readLimit()
		})
	}
}

// write goes on for as long as isCurrent, which the lock guards.
func (c *Conn) write(stream io.Writer, isCurrent *bool, hangUp func() error) {
	for {
		var output []byte
		c.do(func(m *machine) {
			for *isCurrent && len(m.output) == 0 {
				c.writable.Wait()
			}
			if *isCurrent {
				output, m.output = m.output, nil
			}
		})
		if output == nil {
			return
		}
		if _, err := stream.Write(output); err != nil {
			// What the server said before it closed is still worth reading.
			time.AfterFunc(closeWait, func() { hangUp() })
			return
		}
	}
}

// Welcome returns a copy of the server's first answer to hello.
func Welcome[T any](c *Conn) T {
	welcome, _ := wire.Decode[T](c.machine.protocol.Welcome.Type, c.machine.welcome)
	return welcome
}

// SameContract implements [seamwire.Session].
func (c *Conn) SameContract() bool {
	return c.machine.welcome.Get("contract_digest").Text() == c.machine.protocol.ContractDigest
}

// Done implements [seamwire.Session].
func (c *Conn) Done() <-chan struct{} { return c.machine.done }

// Err implements [seamwire.Session].
func (c *Conn) Err() error {
	select {
	case <-c.machine.done:
		return c.machine.cause
	default:
		return nil
	}
}

// Close implements [seamwire.Session].
func (c *Conn) Close() error {
	c.do((*machine).close)
	<-c.machine.done
	return nil
}

// Format keeps the token and the credential out of whatever prints a connection.
func (c *Conn) Format(out fmt.State, _ rune) {
	fmt.Fprintf(out, "session %s", c.machine.welcome.Get("session_id").Text())
}
