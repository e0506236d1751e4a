package sessionwire

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const largestPage = 256

// builtIn sends a built-in call whose answers are read as plain JSON.
func (c *Conn) builtIn(ctx context.Context, name string, params []byte) *call[struct{}, struct{}] {
	k := newCall[struct{}, struct{}](ctx, c, name, c.machine.protocol.Methods[name])
	if k.method.Item != nil {
		k.wantingItems()
	}
	return k.send(params, nil)
}

// versioned reads the value and the version of a reading.
func versioned[T any](c *Conn, t *codec.Type, reading, value codec.JSON) (v seamwire.Versioned[T], err error) {
	if v.Version, err = wire.Decode[uint64](codec.Decimal, reading.Get("version")); err != nil {
		return v, c.explain(&seamwire.InvalidReplyError{Path: "version", Problem: "must be a decimal string"})
	}
	v.Dirty = reading.Get("dirty").IsTrue()
	v.Value, err = wire.Decode[T](t, value)
	return v, c.explain(err)
}

func (c *Conn) otherKind() error {
	return c.explain(&seamwire.InvalidReplyError{Problem: "is an export of another kind"})
}

func read[T any](ctx context.Context, c *Conn, method, name string) (none seamwire.Versioned[T], err error) {
	reading, err := c.builtIn(ctx, method, fmt.Appendf(nil, `{"name":%s}`, wire.Quote(name))).outcome()
	switch {
	case err != nil:
		return none, err
	case reading.Get("offset").Exists():
		return none, c.otherKind()
	}
	return versioned[T](c, c.machine.protocol.Exports[name], reading, reading.Get("value"))
}

// Read reads a value.
func Read[T any](ctx context.Context, c *Conn, name string) (seamwire.Versioned[T], error) {
	return read[T](ctx, c, "store.read", name)
}

// ReadDerived reads a derived value as it was last computed.
func ReadDerived[T any](ctx context.Context, c *Conn, name string) (seamwire.Versioned[T], error) {
	return read[T](ctx, c, "derived.read", name)
}

// maxCollectionBytes is twice the largest budget that a schema can give an export, to allow for the pages.
const maxCollectionBytes = 32 << 20

// ReadCollection reads every page of one version of a collection. T is the whole slice.
func ReadCollection[T any](ctx context.Context, c *Conn, name string) (none seamwire.Versioned[T], err error) {
	address, offset, limit := fmt.Sprintf(`"name":%s`, wire.Quote(name)), uint64(0), largestPage
	all := codec.JSON{Raw: []byte("[]")}
	for size := 0; size <= maxCollectionBytes; {
		params := fmt.Appendf(nil, `{%s,"offset":"%d","limit":%d}`, address, offset, limit)
		reading, err := c.builtIn(ctx, "store.read", params).outcome()
		// Large items can make a full page too large. A smaller one may fit.
		if failure, ok := err.(*seamwire.ServerError); ok && failure.Code == "resource.limit" && limit > 1 {
			limit /= 2
			continue
		}
		page := reading.Get("value").Get("items")
		switch {
		case err != nil:
			return none, err
		case !page.IsArray() || !reading.Get("offset").Exists():
			return none, c.otherKind()
		}
		all.Items, size = append(all.Items, page.Items...), size+len(page.Raw)
		next, _ := reading.Get("next").Uint()
		if next <= offset || len(page.Items) == 0 {
			return versioned[T](c, c.machine.protocol.Exports[name], reading, all)
		}
		address, offset = fmt.Sprintf(`"snapshot":%s`, wire.Quote(reading.Get("snapshot").Text())), next
	}
	return none, &seamwire.InvalidReplyError{Problem: "is larger than any export may be"}
}

// Follow yields an export's value, and then each new one.
func Follow[T any](ctx context.Context, c *Conn, name string) iter.Seq2[seamwire.Versioned[T], error] {
	params := fmt.Appendf(nil, `{"names":[%s]}`, wire.Quote(name))
	return func(yield func(seamwire.Versioned[T], error) bool) {
		// A new connection starts with the present value, which may have been yielded already.
		var last string
		for {
			var ending error
			for item, err := range c.builtIn(ctx, "store.watch", params).rawItems() {
				if ending = err; err != nil {
					break
				}
				state := fmt.Sprint(item.Get("version").Text(), item.Get("dirty").IsTrue())
				if state != last && !yield(versioned[T](c, c.machine.protocol.Exports[name], item, item.Get("value"))) {
					return
				}
				last = state
			}
			if _, isLost := ending.(*seamwire.StreamLostError); isLost && errors.Is(ending, seamwire.ErrDropped) {
				continue
			}
			if unknown, ok := ending.(*seamwire.OutcomeUnknownError); ok {
				ending = &seamwire.StreamLostError{Cause: unknown.Cause}
			}
			if ending != nil {
				yield(seamwire.Versioned[T]{}, ending)
			}
			return
		}
	}
}
