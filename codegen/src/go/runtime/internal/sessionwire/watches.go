package sessionwire

import (
	"fmt"
	"slices"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const (
	// maxRecords may wait to be taken. A server that keeps to its credit stays far below it.
	maxRecords = 4096
	// wantedCredit is what a watch asks for, if the server allows as much.
	wantedCredit = 8
)

// A watch outlasts its streams. A stream ends with its connection, so the watch remembers the last
// cursor that it was sent, and opens another from there. Its reader sees one sequence, or else an error.
type watch struct {
	filter []byte
	// cursor is nil before the first answer, when starting from now.
	cursor    *uint64
	isOpening bool
	// stream is empty unless one is open.
	stream  string
	records wire.Queue[codec.JSON]
	isOver  bool
	// started gets the server's first answer, and is nil after that.
	started chan<- error
}

func (w *watch) announce(err error) {
	if w.started != nil {
		w.started <- err
		w.started = nil
	}
}

func (w *watch) fail(err error) {
	w.isOver = true
	w.records.End(err)
	w.announce(err)
}

func (m *machine) watch(w *watch) {
	if err := m.checkSendable(w.filter); err != nil {
		w.fail(err)
		return
	}
	m.watches = append(m.watches, w)
	m.openStream(w)
}

func (m *machine) unwatch(w *watch) {
	m.watches = slices.DeleteFunc(m.watches, func(other *watch) bool { return other == w })
	m.cancelStream(w.stream)
	w.stream, w.isOver = "", true
}

// openStream waits until the old stream's records are taken, which keeps them within one credit.
func (m *machine) openStream(w *watch) {
	if m.phase != up || w.isOver || w.isOpening || w.stream != "" || w.records.Len() > 0 {
		return
	}
	credit, ok := m.welcome.Get("limits").Get("stream_credit_max").Uint()
	if !ok {
		credit = wantedCredit
	}
	start := `"snapshot":true`
	if w.cursor != nil {
		start = fmt.Sprintf(`"after":"%d"`, *w.cursor)
	}
	r := &request{method: "sub.watch"}
	r.params = fmt.Appendf(nil, `{%s,"credit":%d,"filter":%s}`, start, min(credit, wantedCredit), w.filter)
	r.deliver = func(answer codec.JSON, err error) {
		w.isOpening = false
		if err != nil {
			w.fail(watchFailure(w, err))
		} else {
			m.handleWatchAnswer(w, answer, r.wasAdmitted)
		}
		// After a timeout the stream may still open, and nothing would read it.
		r.deliver = func(late codec.JSON, _ error) { m.cancelStream(late.Get("stream_id").Text()) }
	}
	w.isOpening = true
	m.submit(r)
}

func watchFailure(w *watch, err error) error {
	switch err := err.(type) {
	case *seamwire.OutcomeUnknownError:
		return &seamwire.StreamLostError{Cause: err.Cause}
	case *seamwire.NotSentError:
		return &seamwire.StreamLostError{Cause: err.Cause}
	case *seamwire.ServerError:
		if w.started == nil && err.Code == "stream.invalid_cursor" {
			return &seamwire.StreamLostError{Cause: seamwire.ErrFellBehind}
		}
	}
	return err
}

// isStale means that the answer is a replay, about a stream of an earlier connection.
func (m *machine) handleWatchAnswer(w *watch, answer codec.JSON, isStale bool) {
	stream := answer.Get("stream_id").Text()
	position, hasPosition := answer.Get("position").Uint()
	head, hasHead := answer.Get("bounds").Get("retained_head").Uint()
	// Some servers start a snapshot's stream at the beginning of the log, so that alone is asked for again.
	isMisplaced := w.cursor != nil && *w.cursor != position
	if stream == "" || !hasPosition || !hasHead || isMisplaced {
		w.fail(&seamwire.StreamLostError{Cause: wire.Broken("it did not open the stream that was asked for")})
	}
	if w.cursor == nil {
		w.cursor = &head
	}
	w.announce(nil)
	if !w.isOver && !isStale && *w.cursor == position {
		w.stream = stream
		return
	}
	if !isStale {
		m.cancelStream(stream)
	}
	m.openStream(w)
}

func (m *machine) loseStreams() {
	for _, w := range m.watches {
		w.stream = ""
	}
}

func streamParams(stream string) []byte {
	return fmt.Appendf(nil, `{"stream_id":%s}`, wire.Quote(stream))
}

func (m *machine) cancelStream(stream string) {
	if stream != "" && m.phase != ended {
		m.enqueue(&request{method: "sub.cancel", params: streamParams(stream)})
	}
}

// watchOf is nil if no watch reads the stream that params name.
func (m *machine) watchOf(params codec.JSON) *watch {
	stream := params.Get("stream_id").Text()
	for _, w := range m.watches {
		if w.stream == stream && stream != "" {
			return w
		}
	}
	return nil
}

func (m *machine) handleRecord(record codec.JSON) error {
	cursor, ok := record.Get("cursor").Uint()
	switch w := m.watchOf(record); {
	case !ok || !record.Get("stream_id").IsString() || !record.Get("events").IsArray():
		return wire.Broken("it sent sub.data with no stream, no cursor or no events")
	case w == nil:
	case w.records.Len() >= maxRecords:
		return wire.Broken("it sends records without waiting for credit")
	default:
		w.cursor = &cursor
		w.records.Push(record)
	}
	return nil
}

// takeRecord acknowledges what it takes.
func (m *machine) takeRecord(w *watch) codec.JSON {
	record, _ := w.records.Pop()
	if cursor, _ := record.Get("cursor").Uint(); m.watchOf(record) == w {
		m.acknowledgeRecords(w, cursor)
	}
	m.openStream(w)
	return record
}

func (m *machine) acknowledgeRecords(w *watch, position uint64) {
	m.notify("sub.ack", fmt.Appendf(nil, `{"stream_id":%s,"position":"%d"}`, wire.Quote(w.stream), position))
}

func (m *machine) handleStreamEnded(params codec.JSON) {
	cause := seamwire.ErrClosed
	switch params.Get("reason").Text() {
	case "retention.exhausted":
		cause = seamwire.ErrFellBehind
	case "session.revoked":
		cause = &seamwire.RefusedError{Code: "session.expired", Detail: "the session was revoked"}
	case "connection.lost":
		cause = &seamwire.RefusedError{Code: "session.fenced", Detail: "the session was resumed elsewhere"}
	}
	if w := m.watchOf(params); w != nil {
		w.stream = ""
		w.fail(&seamwire.StreamLostError{Cause: cause})
	}
}

// nudgeStreams is for other servers, which charge credit for records that a filter skips, and then
// stall. Acknowledging what they say they have sent gets them going again.
func (m *machine) nudgeStreams() {
	if m.isSeamwire || len(m.sent) >= m.window {
		return
	}
	for _, w := range m.watches {
		if w.stream == "" || w.records.Len() > 0 {
			continue
		}
		m.enqueue(&request{method: "sub.state", params: streamParams(w.stream), deliver: func(state codec.JSON, _ error) {
			if sent, ok := state.Get("sent").Uint(); ok && m.watchOf(state) == w && w.records.Len() == 0 {
				m.acknowledgeRecords(w, sent)
			}
		}})
	}
}
