package sessionwire

import (
	"fmt"
	"math"
	"slices"
	"time"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/settings"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const (
	keepaliveEvery = 2 * time.Second
	// closeWait is how long the server has to confirm session.close.
	closeWait = time.Second
	// These hold for a server that does not say.
	defaultLineBytes = 4 << 20
	defaultWindow    = 32
)

type phase int

const (
	down phase = iota
	greeting
	up
	ended
)

// A machine is the client's side of a session, with no I/O and no lock of its own: lines go in, and
// bytes come out.
//
// A request gets its ID when it is first sent, and keeps it. After a resume every unanswered request
// goes out again under that ID, and the server's ledger decides whether it runs.
type machine struct {
	protocol *Protocol
	settings *settings.Settings
	// after runs act as one more event of the machine, unless it is stopped first.
	after func(delay time.Duration, act func()) (stop func())

	phase phase
	// cause is why the session is over, or why there is no connection.
	cause       error
	welcomed    chan struct{}
	done        chan struct{}
	isClosing   bool
	wasWelcomed bool
	stopOutage  func()
	output      []byte

	// welcome is the first one, less its credential.
	welcome    codec.JSON
	resume     []byte
	lineBytes  int64
	window     int
	isSeamwire bool

	requests
	watches []*watch
	inbox   *wire.Inbox
}

func (m *machine) start() {
	m.welcomed, m.done = make(chan struct{}), make(chan struct{})
	m.lineBytes, m.window = defaultLineBytes, defaultWindow
	m.nextID, m.sent = 1, map[uint64]*request{}
	m.inbox = wire.NewInbox(m.protocol.Messages)
	if m.settings.Timeout > 0 {
		m.stopOutage = m.after(m.settings.Timeout, func() { m.end(seamwire.ErrTimedOut) })
	}
}

func (m *machine) readLimit() int64 { return max(m.lineBytes, defaultLineBytes) }

// isBackedUp says that no more should be written until the stream has taken what waits.
func (m *machine) isBackedUp() bool { return int64(len(m.output)) > m.readLimit() }

func (m *machine) writeRequest(id uint64, method string, params []byte) {
	m.output = fmt.Appendf(m.output, `{"v":%d,"id":"%d","method":%s,"params":%s}`+"\n",
		m.protocol.Version, id, wire.Quote(method), params)
}

// notify drops a notification that finds no connection: none of them matters to the next one.
func (m *machine) notify(method string, params []byte) {
	if m.phase == up {
		m.output = fmt.Appendf(m.output, `{"v":%d,"method":%s,"params":%s}`+"\n",
			m.protocol.Version, wire.Quote(method), params)
	}
}

func (m *machine) handleConnected(token string) {
	if m.phase != down {
		return
	}
	hello := fmt.Appendf(nil, `{"token":%s,`, wire.Quote(token))
	if m.settings.Name != "" {
		hello = fmt.Appendf(hello, `"client_name":%s,`, wire.Quote(m.settings.Name))
	}
	if m.welcome.Exists() {
		hello = fmt.Appendf(hello, `"resume":%s}`, m.resume)
	} else {
		hello = append(hello, `"create_session":true}`...)
	}
	m.phase = greeting
	m.writeRequest(1, "sys.hello", hello)
}

// handleDisconnected is also for an attempt to connect that failed.
func (m *machine) handleDisconnected(cause error) {
	_, isBroken := cause.(*seamwire.ProtocolError)
	if m.phase == ended || isBroken || m.resume == nil || m.settings.ReconnectFor == 0 {
		m.end(cause)
		return
	}
	m.phase, m.cause, m.output = down, cause, nil
	if m.stopOutage == nil {
		m.stopOutage = m.after(m.settings.ReconnectFor, func() { m.end(m.cause) })
	}
	m.loseStreams()
}

func (m *machine) handleMessage(message codec.JSON) {
	var err error
	method, ok := message.Get("method"), message.Get("ok")
	switch {
	case m.phase == down || m.phase == ended:
	case method.IsString():
		err = m.handleNotification(method.Text(), message.Get("params").OrEmpty())
	case !ok.IsTrue() && !message.Get("error").Get("code").IsString():
		err = wire.Broken("it sent a line that is neither a response nor a notification")
	case m.phase == greeting:
		err = m.handleWelcome(message)
	default:
		err = m.handleResponse(message)
	}
	// Requests wait long before this, so only acknowledgements can bring the output here.
	if err == nil && int64(len(m.output))/4 > m.readLimit() {
		err = wire.Broken("it goes on sending, and reads nothing")
	}
	if err != nil {
		m.end(err)
	}
}

func (m *machine) handleWelcome(answer codec.JSON) error {
	if !answer.Get("ok").IsTrue() {
		fault := fault{answer.Get("error")}
		if version, _ := answer.Get("v").Uint(); fault.is("protocol.version_mismatch") {
			return &seamwire.VersionMismatchError{Client: m.protocol.Version, Server: uint32(version)}
		}
		return fault.refusal()
	}
	welcome := answer.Get("result")
	if _, err := m.protocol.Welcome.Decode(welcome); err != nil {
		return wire.Broken("its welcome is unfit: %v", err)
	}
	if !m.welcome.Exists() {
		m.keepWelcome(welcome)
		m.keepAlive()
	}
	m.phase, m.cause, m.wasWelcomed = up, nil, true
	stop(&m.stopOutage)
	serverNext, _ := welcome.Get("next_id").Uint()
	if err := m.resendAll(serverNext); err != nil {
		return err
	}
	for _, w := range slices.Clone(m.watches) {
		m.openStream(w)
	}
	return nil
}

func (m *machine) keepWelcome(welcome codec.JSON) {
	if credential := welcome.Get("resume_credential"); credential.Exists() {
		m.resume = fmt.Appendf(nil, `{"instance_id":%s,"session_id":%s,"resume_credential":%s}`,
			welcome.Get("instance_id").Raw, welcome.Get("session_id").Raw, credential.Raw)
	}
	if bytes, ok := welcome.Get("limits").Get("line_bytes").Uint(); ok {
		m.lineBytes = int64(min(bytes, math.MaxInt32))
	}
	if window, ok := welcome.Get("requests_in_flight").Uint(); ok {
		m.window = int(min(window, maxQueued))
	}
	m.isSeamwire = slices.ContainsFunc(welcome.Get("extensions").Items, func(name codec.JSON) bool {
		return name.Text() == "seamwire/1"
	})
	welcome.Items = slices.DeleteFunc(welcome.Items, func(j codec.JSON) bool { return j.Key == "resume_credential" })
	m.welcome = welcome
	close(m.welcomed)
}

func (m *machine) keepAlive() {
	m.after(keepaliveEvery, func() {
		if m.phase == up && len(m.output) == 0 {
			m.notify("sys.keepalive", []byte("{}"))
			m.nudgeStreams()
		}
		if m.phase != ended {
			m.keepAlive()
		}
	})
}

func (m *machine) handleNotification(method string, params codec.JSON) error {
	switch method {
	case "op.completed":
		return m.handleCompleted(params)
	case "op.item":
		return m.handleItem(params)
	case "sub.data":
		return m.handleRecord(params)
	case "sub.expired":
		m.handleStreamEnded(params)
	case "sys.shutdown":
		return seamwire.ErrShutdown
	default:
		m.inbox.Deliver(method, params)
	}
	return nil
}

// close ends the session on the server too, if the server can do that.
func (m *machine) close() {
	finish := func() { m.end(seamwire.ErrClosed) }
	switch {
	case m.isClosing || m.phase == ended:
	case m.isSeamwire:
		m.isClosing = true
		m.after(closeWait, finish)
		m.enqueue(&request{
			method:  "session.close",
			params:  []byte("{}"),
			isClose: true,
			deliver: func(codec.JSON, error) { finish() },
		})
	default:
		finish()
	}
}

func (m *machine) end(cause error) {
	if m.phase == ended {
		return
	}
	m.phase, m.cause, m.output = ended, cause, nil
	stop(&m.stopOutage)
	stop(&m.stopRetry)
	close(m.done)
	m.failRequests(cause)
	for _, w := range m.watches {
		w.fail(&seamwire.StreamLostError{Cause: cause})
	}
	m.inbox.End(cause)
}

// stop stops a timer, if it is set.
func stop(timer *func()) {
	if *timer != nil {
		(*timer)()
		*timer = nil
	}
}
