package sessionwire

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

// byName describes a call that the schema may lack.
var byName = &wire.Method{IsOperation: true, Item: codec.AnyJSON, Result: codec.AnyJSON}

// A call is a request as its caller sees it.
type call[Item, Result any] struct {
	conn    *Conn
	ctx     context.Context
	method  *wire.Method
	request request
	items   wire.Queue[codec.JSON]

	done   chan struct{}
	result codec.JSON
	err    error
	// badItem stands in place of the result. The connection's lock guards it.
	badItem error
}

func newCall[Item, Result any](ctx context.Context, c *Conn, name string, method *wire.Method) *call[Item, Result] {
	k := &call[Item, Result]{conn: c, ctx: ctx, method: method, done: make(chan struct{})}
	k.request = request{method: name, mayBeOperation: method.IsOperation}
	return k
}

func (k *call[Item, Result]) wantingItems() *call[Item, Result] {
	k.request.items = &k.items
	return k
}

// send takes the parameters, or why they could not be written.
func (k *call[Item, Result]) send(params []byte, err error) *call[Item, Result] {
	r := &k.request
	if err == nil && k.ctx.Err() != nil {
		err = &seamwire.NotSentError{Cause: context.Cause(k.ctx)}
	}
	k.conn.do(func(m *machine) {
		detach := context.AfterFunc(k.ctx, func() {
			k.conn.do(func(m *machine) { m.abandon(r, context.Cause(k.ctx)) })
		})
		r.params, r.deliver = params, func(result codec.JSON, err error) {
			detach()
			k.result, k.err = result, err
			k.items.End(io.EOF)
			close(k.done)
		}
		if err != nil {
			r.finish(codec.JSON{}, err)
		} else {
			m.submit(r)
		}
	})
	return k
}

func (k *call[Item, Result]) Cancel() {
	k.conn.do(func(m *machine) { m.cancel(&k.request) })
}

func (k *call[Item, Result]) Wait() (result Result, err error) {
	k.conn.do(func(m *machine) {
		m.dropItems(&k.request)
		err = k.badItem
	})
	if err != nil {
		return result, err
	}
	json, err := k.outcome()
	if err != nil {
		return result, err
	}
	result, err = wire.Decode[Result](k.method.Result, json)
	return result, k.conn.explain(err)
}

func (k *call[Item, Result]) Items() iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for json, err := range k.rawItems() {
			var item Item
			if err == nil {
				item, err = k.decodeItem(json)
			}
			if !yield(item, err) || err != nil {
				return
			}
		}
	}
}

func (k *call[Item, Result]) decodeItem(json codec.JSON) (Item, error) {
	item, err := wire.Decode[Item](k.method.Item, json)
	if err = k.conn.explain(err); err != nil {
		k.conn.do(func(*machine) { k.badItem = err })
	}
	return item, err
}

func (k *call[Item, Result]) rawItems() iter.Seq2[codec.JSON, error] {
	return func(yield func(codec.JSON, error) bool) {
		defer k.conn.do(func(m *machine) {
			m.cancel(&k.request)
			m.dropItems(&k.request)
		})
		for k.items.Await(k.ctx) == nil {
			var item codec.JSON
			var ok bool
			k.conn.do(func(m *machine) { item, ok = m.takeItem(&k.request) })
			if ok && !yield(item, nil) {
				return
			}
		}
		if _, err := k.outcome(); err != nil {
			yield(codec.JSON{}, err)
		} else if k.items.Len() > 0 {
			yield(codec.JSON{}, &seamwire.StreamLostError{Cause: context.Cause(k.ctx)})
		}
	}
}

func (k *call[Item, Result]) outcome() (codec.JSON, error) {
	<-k.done
	return k.result, k.conn.explain(k.err)
}

// Format keeps the parameters out of whatever prints an operation.
func (k *call[Item, Result]) Format(out fmt.State, _ rune) {
	fmt.Fprint(out, "operation ", k.request.method)
}

// explain adds the likely reason for a failure that two versions of a schema would cause.
func (c *Conn) explain(err error) error {
	_, mayBeSkew := err.(*seamwire.InvalidReplyError)
	if failure, ok := err.(*seamwire.ServerError); ok {
		mayBeSkew = failure.Code == "protocol.unknown_method" || failure.Code == "protocol.invalid_params"
	}
	if mayBeSkew && c.machine.welcome.Get("contract_digest").Exists() && !c.SameContract() {
		return fmt.Errorf("%w; the server was built from another version of the schema, so generate this client again from the server's", err)
	}
	return err
}

// Call makes a declared call, and waits for its end.
func Call[Result any](ctx context.Context, c *Conn, name string, params any) (Result, error) {
	method := c.machine.protocol.Methods[name]
	return newCall[struct{}, Result](ctx, c, name, method).send(wire.Encode(method.Params, params)).Wait()
}

// Do is like [Call], for a result that says nothing.
func Do(ctx context.Context, c *Conn, name string, params any) error {
	_, err := Call[struct{}](ctx, c, name, params)
	return err
}

// Start starts a declared operation that yields.
func Start[Item, Result any](ctx context.Context, c *Conn, name string, params any) seamwire.Operation[Item, Result] {
	method := c.machine.protocol.Methods[name]
	return newCall[Item, Result](ctx, c, name, method).wantingItems().send(wire.Encode(method.Params, params))
}

// Notify sends a declared notification, if there is a connection for it.
func Notify(ctx context.Context, c *Conn, name string, params any) error {
	text, err := wire.Encode(c.machine.protocol.Messages[name].Type, params)
	if err == nil && ctx.Err() != nil {
		err = &seamwire.NotSentError{Cause: context.Cause(ctx)}
	}
	if err == nil {
		c.do(func(m *machine) { err = m.submitNotification(name, text) })
	}
	return err
}

// Call implements [seamwire.Session].
func (c *Conn) Call(ctx context.Context, name string, params json.RawMessage) (json.RawMessage, error) {
	return newCall[struct{}, json.RawMessage](ctx, c, name, byName).send(wire.EncodeRaw(name, params)).Wait()
}

// Start implements [seamwire.Session].
func (c *Conn) Start(ctx context.Context, name string, params json.RawMessage) seamwire.Operation[json.RawMessage, json.RawMessage] {
	k := newCall[json.RawMessage, json.RawMessage](ctx, c, name, byName)
	return k.wantingItems().send(wire.EncodeRaw(name, params))
}
