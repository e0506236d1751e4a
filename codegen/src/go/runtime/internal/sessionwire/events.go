package sessionwire

import (
	"context"
	"iter"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

// Subscribe implements [seamwire.Session].
func (c *Conn) Subscribe(ctx context.Context, filter seamwire.Filter) (iter.Seq2[seamwire.Event, error], error) {
	if ctx.Err() != nil {
		return nil, &seamwire.NotSentError{Cause: context.Cause(ctx)}
	}
	text, err := wire.Encode(filterType, struct{ Classes, Names []string }{filter.Classes, filter.Names})
	if err != nil {
		return nil, err
	}
	started := make(chan error, 1)
	w := &watch{filter: text, started: started}
	if filter.After != nil {
		w.cursor = seamwire.Ptr(*filter.After)
	}
	c.do(func(m *machine) { m.watch(w) })
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() {
		c.do(func(m *machine) {
			w.fail(&seamwire.StreamLostError{Cause: context.Cause(ctx)})
			m.unwatch(w)
		})
	})
	if err := <-started; err != nil {
		cancel(err)
		return nil, c.explain(err)
	}
	return func(yield func(seamwire.Event, error) bool) {
		defer cancel(seamwire.ErrClosed)
		for {
			if err := w.records.Await(ctx); err != nil {
				if ctx.Err() != nil {
					err = &seamwire.StreamLostError{Cause: context.Cause(ctx)}
				}
				yield(seamwire.Event{}, err)
				return
			}
			var record codec.JSON
			c.do(func(m *machine) { record = m.takeRecord(w) })
			if !c.yieldEvents(record, yield) {
				return
			}
		}
	}, nil
}

// filterType leaves the limits of a filter to the server, which answers a breach with an ID.
var filterType = codec.Struct(
	codec.Optional("classes", codec.List(codec.String)),
	codec.Optional("names", codec.List(codec.String)),
)

func (c *Conn) yieldEvents(record codec.JSON, yield func(seamwire.Event, error) bool) bool {
	for _, logged := range record.Get("events").Items {
		event := seamwire.Event{Class: logged.Get("class").Text(), Name: logged.Get("name").Text()}
		declared, ok := c.machine.protocol.Events[event.Class]
		if !ok {
			continue
		}
		var err error
		event.Cursor, _ = record.Get("cursor").Uint()
		event.Cut, _ = record.Get("cut").Uint()
		event.Value, err = declared.Decode(logged.Get("payload"))
		if !yield(event, c.explain(err)) {
			return false
		}
	}
	return true
}

// Watch subscribes to one declared event, from now on.
func Watch[T any](ctx context.Context, c *Conn, class string) (iter.Seq2[T, error], error) {
	events, err := c.Subscribe(ctx, seamwire.Filter{Classes: []string{class}})
	if err != nil {
		return nil, err
	}
	return func(yield func(T, error) bool) {
		for event, err := range events {
			if value, ok := event.Value.(T); (ok || err != nil) && !yield(value, err) {
				return
			}
		}
	}, nil
}

// Receive yields one of the server's notifications.
func Receive[T any](ctx context.Context, c *Conn, name string) iter.Seq2[T, error] {
	notifications := wire.Receive[T](ctx, c.machine.inbox, name)
	return func(yield func(T, error) bool) {
		notifications(func(value T, err error) bool { return yield(value, c.explain(err)) })
	}
}

// Notifications implements [seamwire.Session].
func (c *Conn) Notifications(ctx context.Context) iter.Seq2[any, error] {
	return Receive[any](ctx, c, "")
}
