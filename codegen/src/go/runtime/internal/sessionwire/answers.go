package sessionwire

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const (
	busyPause = 50 * time.Millisecond
	// Some servers answer the retry of a refused request with "busy" for good.
	busyRetries = 20
)

// A fault is an error as it travels.
type fault struct{ codec.JSON }

func (f fault) is(codes ...string) bool { return slices.Contains(codes, f.Get("code").Text()) }

func (f fault) refusal() error {
	return &seamwire.RefusedError{Code: f.Get("code").Text(), Detail: f.Get("detail").Text()}
}

func (m *machine) failure(r *request, f fault) error {
	err := &seamwire.ServerError{Code: f.Get("code").Text(), Detail: f.Get("detail").Text()}
	if method := m.protocol.Methods[r.method]; method != nil && slices.Contains(method.Throws, err.Code) {
		err.Declared = m.protocol.Errors[err.Code].DecodeError(f.Get("details"))
	}
	if err.Declared == nil {
		err.Details = bytes.Clone(f.Get("details").Raw)
	}
	return err
}

func (m *machine) handleResponse(response codec.JSON) error {
	id, _ := response.Get("id").Uint()
	r, result, f := m.sent[id], response.Get("result"), fault{response.Get("error")}
	switch isSuccess := response.Get("ok").IsTrue(); {
	case r == nil:
		// It answers a notification, or a request that has its outcome already.
	case isSuccess && r.mayBeOperation && m.isReceipt(r, result):
		stop(&r.stopTimeout)
	case isSuccess:
		m.settle(r, result, nil)
	case response.Get("non_admitted").IsTrue(), f.Get("non_admitted").IsTrue(),
		f.is("request.expired", "request.conflict"),
		f.is("capacity.busy") && f.Get("retryable").IsTrue() && r.wasAdmitted && !m.isSeamwire:
		return m.handleRefusal(r, f)
	default:
		m.settle(r, codec.JSON{}, m.failure(r, f))
	}
	return nil
}

func (m *machine) isReceipt(r *request, result codec.JSON) bool {
	return result.Get("state").Text() == "accepted" && result.Get("operation_id").Text() == m.operationID(r)
}

// handleRefusal knows nothing of what the request did, only that this sending of it did nothing.
func (m *machine) handleRefusal(r *request, f fault) error {
	mayPass, isExpired := f.is("capacity.busy", "request.gap"), f.is("request.expired")
	if r.wasAdmitted {
		r.busyAnswers++
	}
	if mayPass && r.busyAnswers <= busyRetries {
		if at, isDue := slices.BinarySearch(m.due, r.id); !isDue {
			m.due = slices.Insert(m.due, at, r.id)
		}
		if m.stopRetry == nil {
			m.stopRetry = m.after(busyPause, func() { m.stopRetry = nil })
		}
		return nil
	}
	if r.wasAdmitted || isExpired {
		m.settle(r, codec.JSON{}, m.unknown(r, f.refusal()))
	} else {
		m.settle(r, codec.JSON{}, &seamwire.NotSentError{Cause: f.refusal()})
	}
	if mayPass || isExpired {
		return nil
	}
	return f.refusal()
}

// operationOf is nil if the notification is about no request that is under way.
func (m *machine) operationOf(params codec.JSON) *request {
	text := params.Get("operation_id").Text()
	id, _ := strconv.ParseUint(text[strings.LastIndexByte(text, '/')+1:], 10, 64)
	return m.sent[id]
}

func (m *machine) handleCompleted(params codec.JSON) error {
	r, outcome := m.operationOf(params), params.Get("outcome")
	switch {
	case !params.Get("operation_id").IsString() || !outcome.IsObject():
		return wire.Broken("it sent op.completed with no operation or no outcome")
	case r == nil:
	case outcome.Get("error").IsObject():
		m.settle(r, codec.JSON{}, m.failure(r, fault{outcome.Get("error")}))
	default:
		m.settle(r, outcome.Get("result"), nil)
	}
	return nil
}

func (m *machine) handleItem(params codec.JSON) error {
	switch r := m.operationOf(params); {
	case !params.Get("operation_id").IsString():
		return wire.Broken("it sent op.item with no operation")
	case r == nil:
	case r.items == nil:
		m.acknowledgeItem(r)
	case r.items.Len() >= maxQueued:
		return wire.Broken("it sends items without waiting for credit")
	default:
		r.items.Push(params.Get("item"))
	}
	return nil
}

func (m *machine) acknowledgeItem(r *request) {
	r.itemsTaken++
	if m.sent[r.id] == r {
		m.notify("op.ack", fmt.Appendf(nil, `{"operation_id":%q,"count":"%d"}`, m.operationID(r), r.itemsTaken))
	}
}

func (m *machine) takeItem(r *request) (item codec.JSON, ok bool) {
	if r.items != nil {
		if item, ok = r.items.Pop(); ok {
			m.acknowledgeItem(r)
		}
	}
	return item, ok
}

// dropItems has items acknowledged and dropped from now on.
func (m *machine) dropItems(r *request) {
	for ok := true; ok; {
		_, ok = m.takeItem(r)
	}
	r.items = nil
}
