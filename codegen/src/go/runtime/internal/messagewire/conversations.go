// Package messagewire is the client of the messages wire.
package messagewire

import (
	"bufio"
	"context"
	"io"
	"iter"
	"sync"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/settings"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

// A Protocol is what generated code says of its schema.
type Protocol struct {
	Version    uint32
	FrameBytes int64
	// Client and Server are the unions of all that each side sends.
	Client, Server *codec.Type
	conversations  map[string][]Stage
}

// Conversation declares one, which starts at its first stage.
func (p *Protocol) Conversation(opening string, stages []Stage) {
	wire.Declare(&p.conversations, opening, stages)
}

// A Stage is a point that a conversation can come to.
type Stage struct {
	// MayEnd says that the server may close the connection here.
	MayEnd bool
	// Next has each reply that may come next, and the stage that it leads to.
	Next map[string]int
}

// A Dialer opens one connection for each conversation.
type Dialer struct {
	protocol *Protocol
	settings *settings.Settings
}

// NewDialer does no I/O.
func NewDialer(protocol *Protocol, socket string, options []seamwire.Option) *Dialer {
	return &Dialer{protocol, settings.New(socket, options)}
}

// open returns a stream whose numbers agree. It is closed once ctx ends.
func (d *Dialer) open(ctx context.Context) (io.ReadWriter, error) {
	opening, cancel := wire.Within(ctx, d.settings.Timeout)
	defer cancel()
	if ctx.Err() != nil {
		return nil, &seamwire.NotSentError{Cause: context.Cause(ctx)}
	}
	stream, err := wire.Dial(opening, d.settings)
	if err != nil {
		return nil, err
	}
	hangUp := sync.OnceFunc(func() { stream.Close() })
	context.AfterFunc(ctx, hangUp)
	stopTimeout := context.AfterFunc(opening, hangUp)
	err = handshake(stream, d.protocol.Version)
	if !stopTimeout() {
		return nil, &seamwire.NotSentError{Cause: context.Cause(opening)}
	}
	switch err.(type) {
	case nil, *seamwire.VersionMismatchError, *seamwire.ProtocolError:
		return stream, err
	}
	return nil, &seamwire.NotSentError{Cause: wire.Failure(d.settings, err)}
}

// Converse yields the replies to a request. Each loop over them is a conversation of its own.
func Converse[Union, Reply any](ctx context.Context, d *Dialer, request any) iter.Seq2[Reply, error] {
	frame, unsendable := EncodeFrame(d.protocol, d.protocol.Client, request)
	return func(yield func(Reply, error) bool) {
		err := unsendable
		if err == nil {
			stages := d.protocol.conversations[d.protocol.Client.VariantName(request)]
			err = converse(ctx, d, frame, stages, func(reply Union) bool { return yield(any(reply).(Reply), nil) })
		}
		if err != nil {
			var none Reply
			yield(none, err)
		}
	}
}

// Ask is for a conversation that always has one reply.
func Ask[Union, Reply any](ctx context.Context, d *Dialer, request any) (reply Reply, err error) {
	for reply, err = range Converse[Union, Reply](ctx, d, request) {
		break
	}
	return reply, err
}

func converse[Union any](ctx context.Context, d *Dialer, frame []byte, stages []Stage, yield func(Union) bool) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stream, err := d.open(ctx)
	if err != nil {
		return err
	}
	if _, err := stream.Write(frame); err != nil {
		return d.interrupted(ctx, err, false)
	}
	replies := bufio.NewReader(stream)
	for stage, hasReplied := stages[0], false; len(stage.Next) > 0; hasReplied = true {
		body, err := readFrame(replies, d.protocol.FrameBytes)
		if err == io.EOF && stage.MayEnd && ctx.Err() == nil {
			return nil
		}
		if err != nil {
			return d.interrupted(ctx, err, hasReplied)
		}
		reply, err := decode[Union](d.protocol.Server, body)
		if err != nil {
			return err
		}
		name := d.protocol.Server.VariantName(reply)
		next, ok := stage.Next[name]
		if !ok {
			return wire.Broken("it sent the reply `%s`, which may not come here", name)
		}
		if stage = stages[next]; !yield(reply) {
			return nil
		}
	}
	return nil
}

// interrupted is the failure of a conversation whose stream failed before the last reply.
func (d *Dialer) interrupted(ctx context.Context, err error, hasReplied bool) error {
	cause := context.Cause(ctx)
	if cause == nil {
		cause = wire.Failure(d.settings, err)
	}
	if _, isBroken := cause.(*seamwire.ProtocolError); isBroken {
		return cause
	}
	if hasReplied {
		return &seamwire.StreamLostError{Cause: cause}
	}
	return &seamwire.OutcomeUnknownError{Cause: cause}
}
