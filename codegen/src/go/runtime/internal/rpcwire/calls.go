package rpcwire

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

// The codes that JSON-RPC itself gives a meaning, and that of a declared error that has none.
const (
	codeUnknownMethod = -32601
	codeInvalidParams = -32602
	codeInternal      = -32603
	codeUnnumbered    = -32000
)

// Call calls a declared method.
func Call[Result any](ctx context.Context, c *Conn, name string, params any) (none Result, err error) {
	method := c.protocol.Methods[name]
	text, err := wire.Encode(method.Params, params)
	if err != nil {
		return none, err
	}
	result, err := c.ask(ctx, name, text)
	if err != nil {
		return none, err
	}
	return wire.Decode[Result](method.Result, result)
}

// Do is like [Call], for a result that says nothing.
func Do(ctx context.Context, c *Conn, name string, params any) error {
	_, err := Call[struct{}](ctx, c, name, params)
	return err
}

// Notify sends a declared notification.
func Notify(ctx context.Context, c *Conn, name string, params any) error {
	text, err := wire.Encode(c.protocol.Messages[name].Type, params)
	if err != nil {
		return err
	}
	return c.tell(ctx, name, text)
}

// Call implements [seamwire.RPC].
func (c *Conn) Call(ctx context.Context, name string, params json.RawMessage) (json.RawMessage, error) {
	text, err := encodeRaw(name, params)
	if err != nil {
		return nil, err
	}
	result, err := c.ask(ctx, name, text)
	return bytes.Clone(result.Raw), err
}

// Notify implements [seamwire.RPC].
func (c *Conn) Notify(ctx context.Context, name string, params json.RawMessage) error {
	text, err := encodeRaw(name, params)
	if err != nil {
		return err
	}
	return c.tell(ctx, name, text)
}

func encodeRaw(name string, params json.RawMessage) ([]byte, error) {
	text, err := wire.EncodeRaw(name, params)
	if err == nil && text[0] != '{' && text[0] != '[' {
		return nil, wire.Unsendable("must be a JSON object or array")
	}
	return text, err
}

// tell waits for the write, since a program that ended at once could otherwise lose it.
func (c *Conn) tell(ctx context.Context, name string, params []byte) error {
	message, err := c.frame(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%s,"params":%s}`, wire.Quote(name), params))
	if err != nil {
		return err
	}
	ctx, cancel := wire.Within(ctx, c.settings.Timeout)
	defer cancel()
	if err := put(ctx, c, c.outbox, message); err != nil {
		return &seamwire.NotSentError{Cause: err}
	}
	if _, err := get(ctx, c, message.written); err != nil {
		return &seamwire.OutcomeUnknownError{Cause: err}
	}
	return nil
}

func (c *Conn) ask(ctx context.Context, name string, params []byte) (none codec.JSON, err error) {
	// Every profile allows a string that is used once.
	id := strconv.FormatUint(c.lastID.Add(1), 10)
	message, err := c.frame(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%q,"method":%s,"params":%s}`, id, wire.Quote(name), params))
	if err != nil {
		return none, err
	}
	ctx, cancel := wire.Within(ctx, c.settings.Timeout)
	defer cancel()
	if err := put(ctx, c, c.asking, struct{}{}); err != nil {
		return none, &seamwire.NotSentError{Cause: err}
	}
	// A call that gives up keeps its place until its reply has come.
	replies := make(chan codec.JSON, 1)
	c.waiting.Store(id, replies)
	if err := put(ctx, c, c.outbox, message); err != nil {
		c.release(id)
		return none, &seamwire.NotSentError{Cause: err}
	}
	reply, err := get(ctx, c, replies)
	if err != nil {
		return none, &seamwire.OutcomeUnknownError{Cause: err}
	}
	if failure := readError(reply.Get("error")); failure != nil {
		return none, c.declare(name, failure, reply.Get("error").Get("data"))
	}
	return reply.Get("result"), nil
}

// release frees a call's place, and returns where its reply goes. That is nil if nothing has this ID.
func (c *Conn) release(id string) chan<- codec.JSON {
	replies, ok := c.waiting.LoadAndDelete(id)
	if !ok {
		return nil
	}
	<-c.asking
	return replies.(chan codec.JSON)
}

func (c *Conn) handleReply(reply codec.JSON) error {
	failure := readError(reply.Get("error"))
	if (failure != nil) == reply.Get("result").Exists() {
		return wire.Broken("it sent what is no reply or event")
	}
	switch replies := c.release(reply.Get("id").Text()); {
	case replies != nil:
		replies <- reply
		return nil
	case failure != nil:
		return wire.Broken("it answered what was not asked: %v", failure)
	}
	return wire.Broken("it answered what was not asked")
}

// readError is nil for what is no error object.
func readError(failure codec.JSON) *seamwire.RPCError {
	code, err := strconv.ParseInt(string(failure.Get("code").Raw), 10, 64)
	if err != nil || !failure.Get("message").IsString() {
		return nil
	}
	return &seamwire.RPCError{Code: code, Message: failure.Get("message").Text(), Data: bytes.Clone(failure.Get("data").Raw)}
}

// declare gives an error its generated type, if the method throws it.
func (c *Conn) declare(name string, failure *seamwire.RPCError, fields codec.JSON) error {
	method := c.protocol.Methods[name]
	if method == nil {
		return failure
	}
	if c.protocol.DataIsRetryable {
		fields = codec.JSON{}
	}
	for _, thrown := range method.Throws {
		code, isNumbered := c.protocol.code(thrown)
		if code == failure.Code && (isNumbered || strings.HasPrefix(failure.Message+": ", thrown+": ")) {
			failure.Declared = c.protocol.Errors[thrown].DecodeError(fields)
			break
		}
	}
	if failure.Declared != nil && fields.Exists() {
		failure.Data = nil
	}
	return failure
}

func (p *Protocol) code(name string) (code int64, isNumbered bool) {
	if code, ok := p.codes[name]; ok {
		return code, true
	}
	return codeUnnumbered, false
}
