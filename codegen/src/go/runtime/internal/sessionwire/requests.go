package sessionwire

import (
	"fmt"
	"maps"
	"slices"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const (
	// maxQueued bounds the requests that have no outcome, and the items of one that wait to be taken.
	maxQueued = 1 << 16
	// envelopeBytes is the room that a line needs beside its parameters.
	envelopeBytes  = 512
	maxParamsDepth = 32
)

type request struct {
	method string
	params []byte
	// mayBeOperation says that a receipt is not its outcome.
	mayBeOperation bool
	isClose        bool
	// items is nil if they are not wanted.
	items *wire.Queue[codec.JSON]
	// deliver gets the outcome, once. It is nil if nothing waits for that.
	deliver func(result codec.JSON, err error)

	order uint64
	// id is 0 until it is first sent.
	id          uint64
	stopTimeout func()
	// wasAdmitted says that the server had admitted it before the present connection.
	wasAdmitted bool
	isCancelled bool
	busyAnswers int
	itemsTaken  uint64
}

// requests is the part of a machine that gives out IDs.
type requests struct {
	lastOrder, nextID uint64
	// These have no ID yet. Urgent ones pass those that wait for the window.
	unsent, urgent []*request
	// sent have an ID and no outcome.
	sent map[uint64]*request
	// due are the IDs to send again, in order, once the pause that stopRetry stands for is over.
	due       []uint64
	stopRetry func()
}

// checkSendable keeps back a line that breaks the wire's own limits, which the server would answer with no ID.
func (m *machine) checkSendable(params []byte) error {
	_, levels := codec.Nesting(params)
	switch {
	case m.phase == ended:
		return &seamwire.NotSentError{Cause: m.cause}
	case m.isClosing:
		return &seamwire.NotSentError{Cause: seamwire.ErrClosed}
	case len(m.unsent)+len(m.urgent)+len(m.sent) >= maxQueued:
		return &seamwire.NotSentError{Cause: seamwire.ErrOverloaded}
	case params[0] != '{':
		return wire.Unsendable("must be a JSON object")
	case int64(len(params))+envelopeBytes > m.lineBytes:
		return wire.Unsendable("takes %d bytes, and a whole line may take %d", len(params), m.lineBytes)
	case levels > maxParamsDepth:
		return wire.Unsendable("nests more than %d levels deep", maxParamsDepth)
	}
	return nil
}

// submit makes a request that has a time limit.
func (m *machine) submit(r *request) {
	if err := m.checkSendable(r.params); err != nil {
		r.finish(codec.JSON{}, err)
		return
	}
	if m.settings.Timeout > 0 {
		r.stopTimeout = m.after(m.settings.Timeout, func() { m.abandon(r, seamwire.ErrTimedOut) })
	}
	m.enqueue(r)
}

func (m *machine) submitNotification(method string, params []byte) error {
	switch err := m.checkSendable(params); {
	case err != nil:
		return err
	case m.phase != up:
		return &seamwire.NotSentError{Cause: seamwire.ErrDropped}
	case m.isBackedUp():
		return &seamwire.NotSentError{Cause: seamwire.ErrOverloaded}
	}
	m.notify(method, params)
	return nil
}

func (m *machine) enqueue(r *request) {
	m.lastOrder++
	r.order = m.lastOrder
	// Closing stays behind the calls that were made before it.
	if !r.isClose && slices.Contains(m.protocol.Urgent, r.method) {
		m.urgent = append(m.urgent, r)
	} else {
		m.unsent = append(m.unsent, r)
	}
}

// sendRequests writes what may go now. It is called after every event.
func (m *machine) sendRequests() {
	for m.phase == up && m.stopRetry == nil && !m.isBackedUp() {
		if len(m.due) > 0 {
			if r := m.sent[m.due[0]]; r != nil {
				m.writeRequest(r.id, r.method, r.params)
			}
			m.due = m.due[1:]
			continue
		}
		r := m.takeUnsent()
		if r == nil {
			return
		}
		r.id = m.nextID
		m.sent[r.id] = r
		m.nextID++
		m.writeRequest(r.id, r.method, r.params)
	}
}

func (m *machine) takeUnsent() (r *request) {
	queue := &m.urgent
	if len(m.unsent) > 0 {
		first := m.unsent[0]
		if (len(m.sent) < m.window || first.isClose) && (len(m.urgent) == 0 || first.order < m.urgent[0].order) {
			queue = &m.unsent
		}
	}
	if len(*queue) > 0 {
		r, (*queue)[0] = (*queue)[0], nil
		*queue = (*queue)[1:]
	}
	return r
}

// resendAll follows a welcome. serverNext is the first ID that the server has not admitted.
func (m *machine) resendAll(serverNext uint64) error {
	if serverNext > m.nextID && len(m.sent) > 0 {
		return wire.Broken("another client has used this session")
	}
	m.nextID, m.due = max(m.nextID, serverNext), slices.Sorted(maps.Keys(m.sent))
	stop(&m.stopRetry)
	for _, id := range m.due {
		r := m.sent[id]
		r.wasAdmitted = id < serverNext
		// Items are not kept for a retry, so even a stream that ran to its end may have a hole.
		if r.wasAdmitted && r.items != nil {
			m.settle(r, codec.JSON{}, &seamwire.StreamLostError{Cause: seamwire.ErrDropped})
		}
	}
	return nil
}

func (r *request) finish(result codec.JSON, err error) {
	stop(&r.stopTimeout)
	if deliver := r.deliver; deliver != nil {
		r.deliver = nil
		deliver(result, err)
	}
}

// settle is for a request that the wire is done with.
func (m *machine) settle(r *request, result codec.JSON, err error) {
	delete(m.sent, r.id)
	r.finish(result, err)
}

func (m *machine) withdraw(r *request, err error) {
	for _, queue := range []*[]*request{&m.unsent, &m.urgent} {
		if at := slices.Index(*queue, r); at >= 0 {
			*queue = slices.Delete(*queue, at, at+1)
		}
	}
	r.finish(codec.JSON{}, err)
}

// cancel asks for an operation to stop. One that has not been sent never is.
func (m *machine) cancel(r *request) {
	switch {
	case r.id == 0:
		m.withdraw(r, &seamwire.ServerError{Code: "operation.cancelled", Detail: "it was cancelled before it was sent"})
	case m.sent[r.id] == r && !r.isCancelled:
		r.isCancelled = true
		m.enqueue(&request{method: "op.cancel", params: fmt.Appendf(nil, `{"operation_id":%q}`, m.operationID(r))})
	}
}

// abandon stops waiting. A request that has an ID stays on the wire, since IDs may have no gap.
func (m *machine) abandon(r *request, cause error) {
	switch {
	case r.deliver == nil:
	case r.id == 0:
		m.withdraw(r, &seamwire.NotSentError{Cause: cause})
	default:
		if r.mayBeOperation {
			m.cancel(r)
		}
		r.finish(codec.JSON{}, m.unknown(r, cause))
		m.dropItems(r)
	}
}

func (m *machine) failRequests(cause error) {
	for _, r := range m.sent {
		m.settle(r, codec.JSON{}, m.unknown(r, cause))
	}
	waiting := slices.Concat(m.urgent, m.unsent)
	m.urgent, m.unsent = nil, nil
	for _, r := range waiting {
		r.finish(codec.JSON{}, &seamwire.NotSentError{Cause: cause})
	}
}

func (m *machine) operationID(r *request) string {
	return fmt.Sprintf("%s/%s/%d", m.welcome.Get("instance_id").Text(), m.welcome.Get("session_id").Text(), r.id)
}

func (m *machine) unknown(r *request, cause error) error {
	return &seamwire.OutcomeUnknownError{OperationID: m.operationID(r), Cause: cause}
}
