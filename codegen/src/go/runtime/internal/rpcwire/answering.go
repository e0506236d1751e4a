package rpcwire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"strings"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

type handler func(params codec.JSON) (result []byte, failure *seamwire.RPCError)

// Answer has the server's request answered by handle, from now on.
func Answer[Params, Result any](c *Conn, name string, handle func(context.Context, Params) (Result, error)) {
	method := c.protocol.Methods[name]
	c.handlers.Store(name, handler(func(json codec.JSON) ([]byte, *seamwire.RPCError) {
		var params Params
		if invalid := codec.DecodeJSON(method.Params, json, &params); invalid != nil {
			return nil, &seamwire.RPCError{Code: codeInvalidParams, Message: invalid.String()}
		}
		result, err := handle(c.life, params)
		if err != nil {
			return nil, c.thrown(method, err)
		}
		text, invalid := codec.EncodeJSON(method.Result, result)
		if invalid != nil {
			return nil, internal("the handler broke the schema: %s", invalid)
		}
		return text, nil
	}))
}

func internal(format string, args ...any) *seamwire.RPCError {
	return &seamwire.RPCError{Code: codeInternal, Message: fmt.Sprintf(format, args...)}
}

// thrown turns a handler's error into an answer.
func (c *Conn) thrown(method *wire.Method, err error) *seamwire.RPCError {
	for _, name := range method.Throws {
		declared := c.protocol.Errors[name]
		found := reflect.New(reflect.PointerTo(declared.GoType))
		if !errors.As(err, found.Interface()) {
			continue
		}
		fields, invalid := codec.EncodeJSON(declared.Type, found.Elem().Elem().Interface())
		if invalid != nil {
			return internal("the handler broke the schema: %s", invalid)
		}
		if c.protocol.DataIsRetryable {
			fields = json.RawMessage(`{"retryable":false}`)
		}
		code, _ := c.protocol.code(name)
		return &seamwire.RPCError{Code: code, Message: name, Data: fields}
	}
	if chosen := new(seamwire.RPCError); errors.As(err, &chosen) {
		return chosen
	}
	return internal("%v", err)
}

// handleRequest holds up the reader while the server has as many requests under way as it may.
func (c *Conn) handleRequest(id codec.JSON, name string, params codec.JSON) {
	if put(c.life, c, c.answering, struct{}{}) != nil {
		return
	}
	go func() {
		defer func() { <-c.answering }()
		result, failure := c.run(name, params)
		message, err := c.reply(id, result, failure)
		if err != nil {
			message, err = c.reply(id, nil, internal("the call ran, and its reply cannot be sent"))
		}
		if err != nil {
			c.end(wire.Broken("it sent a request whose ID is too large to answer"))
			return
		}
		// It fails only once there is nobody to answer.
		_ = put(c.life, c, c.outbox, message)
	}()
}

func (c *Conn) run(name string, params codec.JSON) (result []byte, failure *seamwire.RPCError) {
	handle, ok := c.handlers.Load(name)
	if !ok {
		return nil, &seamwire.RPCError{Code: codeUnknownMethod, Message: fmt.Sprintf("this client does not answer `%.128s`", name)}
	}
	// No caller could recover from it, so a request from the server would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("seamwire: a handler panicked", "method", name, "panic", cause, "stack", string(debug.Stack()))
			failure = internal("the handler panicked")
		}
	}()
	return handle.(handler)(params)
}

func (c *Conn) reply(id codec.JSON, result []byte, failure *seamwire.RPCError) (outgoing, error) {
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,`, id.Raw)
	if failure == nil {
		return c.frame(fmt.Appendf(body, `"result":%s}`, result))
	}
	text := strings.ToValidUTF8(fmt.Sprintf("%.1024s", failure.Message), "\ufffd")
	body = fmt.Appendf(body, `"error":{"code":%d,"message":%s`, failure.Code, wire.Quote(text))
	if failure.Data != nil {
		data, err := wire.Encode(codec.AnyJSON, failure.Data)
		if err != nil {
			return outgoing{}, err
		}
		body = fmt.Appendf(body, `,"data":%s`, data)
	}
	return c.frame(append(body, "}}"...))
}
