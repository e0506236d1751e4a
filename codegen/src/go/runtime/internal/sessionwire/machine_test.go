package sessionwire

import (
	"strings"
	"testing"
	"time"

	"seamwire.local/runtime/seamwire"
)

func TestAServerThatSaysNothingIsGivenUpOn(t *testing.T) {
	b := connecting(t)
	if b.advance(29 * time.Second); b.phase != greeting {
		t.Fatalf("it gave up early, with %v", b.cause)
	}
	if b.advance(time.Second); b.phase != ended || b.cause != seamwire.ErrTimedOut {
		t.Fatalf("got %v", b.cause)
	}
}

func TestKeepalivesComeEveryTwoSecondsAndDoNotPileUp(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	b.advance(time.Second)
	b.wantSent()
	b.advance(time.Second)
	b.wantSent("sys.keepalive")
	b.advance(time.Minute)
	b.wantSent("sys.keepalive")
}

func TestABusyServerGetsTheSameIDAgain(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	first := b.call("add")
	b.wantSent("1 add")
	b.turnAway(1)
	b.call("add")
	b.wantSent()
	b.advance(busyPause)
	b.wantSent("1 add", "2 add")
	b.succeed(1, "{}")
	b.wantSuccess(first)
}

func TestAnAdmittedCallThatStaysBusyIsUnknown(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	call := b.call("add")
	b.reconnect(2)
	for range busyRetries + 1 {
		b.wantPending(call)
		b.wantSent("1 add")
		b.turnAway(1)
		b.advance(busyPause)
	}
	wantFailure[*seamwire.OutcomeUnknownError](t, call, nil)
}

func TestOnlyACallThatHasAnIDMayHaveRun(t *testing.T) {
	b := welcomed(t, `"requests_in_flight":1`)
	sent, waiting := b.call("add"), b.call("add")
	b.wantSent("1 add")
	b.advance(30 * time.Second)
	wantFailure[*seamwire.OutcomeUnknownError](t, sent, seamwire.ErrTimedOut)
	wantFailure[*seamwire.NotSentError](t, waiting, seamwire.ErrTimedOut)
	// The call that timed out is still sent again, since IDs may have no gap.
	b.reconnect(1)
	b.wantSent("1 add")
}

func TestAnAcceptedOperationHasNoTimeout(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	accepted, silent := b.call("climb"), b.call("climb")
	b.wantSent("1 climb", "2 climb")
	b.succeed(1, `{"state":"accepted","operation_id":"i/s/1"}`)
	b.advance(time.Hour)
	wantFailure[*seamwire.OutcomeUnknownError](t, silent, seamwire.ErrTimedOut)
	b.wantSent("sys.keepalive", "3 op.cancel")
	b.wantPending(accepted)
	b.receive(`{"method":"op.completed","params":{"operation_id":"i/s/1","outcome":{"result":{}}}}`)
	b.wantSuccess(accepted)
}

func TestReconnectingHasOneDeadlineForEachOutage(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	sent := b.call("add")
	b.handleDisconnected(seamwire.ErrDropped)
	b.advance(4 * time.Second)
	b.reconnect(2)
	b.wantSent("1 add")
	for range 5 {
		b.wantPending(sent)
		b.handleDisconnected(seamwire.ErrDropped)
		b.advance(time.Second)
	}
	wantFailure[*seamwire.OutcomeUnknownError](t, sent, seamwire.ErrDropped)
	wantFailure[*seamwire.NotSentError](t, b.call("add"), seamwire.ErrDropped)
}

func TestClosingWaitsASecondAtMost(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	call := b.call("add")
	b.close()
	b.wantSent("1 add", "2 session.close")
	wantFailure[*seamwire.NotSentError](t, b.call("add"), seamwire.ErrClosed)
	b.wantPending(call)
	b.advance(closeWait)
	wantFailure[*seamwire.OutcomeUnknownError](t, call, seamwire.ErrClosed)
}

const openStream = `{"stream_id":"s1","position":"0","bounds":{"retained_head":"0"}}`

func (b *bench) watchAll() <-chan error {
	started := make(chan error, 1)
	b.watch(&watch{filter: []byte("{}"), started: started})
	b.wantSent("1 sub.watch")
	return started
}

func TestAStreamThatOpensTooLateIsCancelled(t *testing.T) {
	b := welcomed(t, ofSeamwire)
	started := b.watchAll()
	b.advance(30 * time.Second)
	wantFailure[*seamwire.StreamLostError](t, &outcome{true, <-started}, seamwire.ErrTimedOut)
	b.succeed(1, openStream)
	b.wantSent("sys.keepalive", "2 sub.cancel")
}

func TestAnotherServersIdleStreamGetsItsCreditBack(t *testing.T) {
	b := welcomed(t, `"extensions":[]`)
	b.watchAll()
	b.succeed(1, openStream)
	b.advance(keepaliveEvery)
	b.wantSent("sys.keepalive", "2 sub.state")
	b.succeed(2, `{"stream_id":"s1","sent":"8"}`)
	if !strings.Contains(string(b.output), `"sub.ack","params":{"stream_id":"s1","position":"8"}`) {
		t.Errorf("got %s", b.output)
	}
}
