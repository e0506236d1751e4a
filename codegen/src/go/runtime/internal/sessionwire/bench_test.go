package sessionwire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/settings"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

// A bench runs a machine on a simulated clock, and plays its server.
type bench struct {
	machine
	t      *testing.T
	now    time.Duration
	timers []*timer
}

type timer struct {
	at  time.Duration
	act func()
}

type outcome struct {
	isKnown bool
	err     error
}

func connecting(t *testing.T) *bench {
	b := &bench{t: t}
	b.protocol = &Protocol{Version: 1, Urgent: []string{"op.cancel"}}
	b.protocol.Welcome = wire.Data{Type: codec.AnyJSON, GoType: reflect.TypeFor[json.RawMessage]()}
	b.settings = settings.New[seamwire.Option]("", nil)
	b.after = func(delay time.Duration, act func()) func() {
		set := &timer{b.now + delay, act}
		b.timers = append(b.timers, set)
		return func() { set.act = func() {} }
	}
	b.start()
	b.handleConnected("")
	b.wantSent("1 sys.hello")
	return b
}

const ofSeamwire = `"extensions":["seamwire/1"]`

// welcomed takes one more member for the welcome.
func welcomed(t *testing.T, member string) *bench {
	b := connecting(t)
	b.succeed(1, `{"instance_id":"i","session_id":"s","resume_credential":"c","next_id":"1",`+member+`}`)
	return b
}

func (b *bench) reconnect(serverNext int) {
	b.handleDisconnected(seamwire.ErrDropped)
	b.handleConnected("")
	b.wantSent("1 sys.hello")
	b.succeed(1, fmt.Sprintf(`{"next_id":"%d"}`, serverNext))
}

func (b *bench) advance(by time.Duration) {
	until := b.now + by
	for {
		slices.SortStableFunc(b.timers, func(x, y *timer) int { return cmp.Compare(x.at, y.at) })
		if len(b.timers) == 0 || b.timers[0].at > until {
			b.now = until
			return
		}
		due := b.timers[0]
		b.now, b.timers = due.at, b.timers[1:]
		due.act()
		b.sendRequests()
	}
}

func (b *bench) call(method string) *outcome {
	o := new(outcome)
	deliver := func(_ codec.JSON, err error) { *o = outcome{true, err} }
	b.submit(&request{method: method, params: []byte("{}"), mayBeOperation: method == "climb", deliver: deliver})
	b.sendRequests()
	return o
}

func (b *bench) receive(format string, args ...any) {
	message, invalid := codec.Parse(fmt.Appendf(nil, format, args...))
	if invalid != nil {
		b.t.Fatal(invalid)
	}
	b.handleMessage(message)
	b.sendRequests()
}

func (b *bench) succeed(id int, result string) {
	b.receive(`{"id":"%d","ok":true,"result":%s}`, id, result)
}

func (b *bench) turnAway(id int) {
	b.receive(`{"id":"%d","ok":false,"non_admitted":true,"error":{"code":"capacity.busy"}}`, id)
}

// wantSent takes the output, and compares the ID and the method of each line.
func (b *bench) wantSent(wanted ...string) {
	b.t.Helper()
	b.sendRequests()
	var got []string
	for _, line := range strings.Fields(string(b.output)) {
		message, _ := codec.Parse([]byte(line))
		got = append(got, strings.TrimSpace(message.Get("id").Text()+" "+message.Get("method").Text()))
	}
	if b.output = nil; !slices.Equal(got, wanted) {
		b.t.Fatalf("wanted %q to be sent, got %q", wanted, got)
	}
}

func (b *bench) wantPending(o *outcome) {
	b.t.Helper()
	if o.isKnown {
		b.t.Fatalf("it has ended, with %v", o.err)
	}
}

func (b *bench) wantSuccess(o *outcome) {
	b.t.Helper()
	if !o.isKnown || o.err != nil {
		b.t.Fatalf("wanted a success, got %+v", *o)
	}
}

// wantFailure passes over the cause if that is nil.
func wantFailure[E error](t *testing.T, o *outcome, cause error) {
	t.Helper()
	if _, ok := o.err.(E); !ok || cause != nil && !errors.Is(o.err, cause) {
		t.Fatalf("wanted a %T for %v, got %+v", *new(E), cause, *o)
	}
}
