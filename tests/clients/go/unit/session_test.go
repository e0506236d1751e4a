package unit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"seamwire.local/counter"
	"seamwire.local/counter/seamwire"
)

func connectCounter(t *testing.T, dial dialer, options ...seamwire.Option) *counter.Client {
	c := must(counter.Connect(ctx, "", append(options, seamwire.WithDialer(dial))...))
	t.Cleanup(func() { c.Connection.Close() })
	return c
}

func add(ctx context.Context, c *counter.Client) error {
	return errorOf(c.CounterAdd(ctx, counter.CounterAddParams{}))
}

// listen serves a socket, and returns its path.
func listen(t *testing.T, answer func(request) string) string {
	// The folder of t.TempDir can make a path too long for a socket.
	folder := must(os.MkdirTemp("", "go"))
	listener := must(net.Listen("unix", filepath.Join(folder, "s")))
	t.Cleanup(func() {
		listener.Close()
		os.RemoveAll(folder)
	})
	go func() {
		for stream, err := listener.Accept(); err == nil; stream, err = listener.Accept() {
			go serve(stream, answer)
		}
	}()
	return listener.Addr().String()
}

// firstCall is the example in docs/go.md.
func firstCall(ctx context.Context, socket string) error {
	client, err := counter.Connect(ctx, socket)
	if err != nil {
		return err
	}
	defer client.Connection.Close()

	sum, err := client.CounterAdd(ctx, counter.CounterAddParams{By: seamwire.Ptr[uint32](5)})
	var overflow *counter.CounterOverflow
	if errors.As(err, &overflow) {
		return fmt.Errorf("it stops at %d", overflow.Limit)
	} else if err != nil {
		return err
	}
	fmt.Println(sum.Value)
	return nil
}

func TestTheExampleOfTheManual(t *testing.T) {
	socket := listen(t, func(r request) string {
		if r.Method == "sys.hello" {
			return r.success(welcome)
		}
		return `{"v":1,"id":"1","ok":false,"error":{"code":"counter.overflow","details":{"limit":"4"}}}`
	})
	if err := firstCall(ctx, socket); err == nil || err.Error() != "it stops at 4" {
		t.Errorf("got %v", err)
	}
}

func TestOnlyARegularFileBesideTheSocketIsAToken(t *testing.T) {
	tokens := make(chan string, 1)
	socket := listen(t, func(r request) string {
		var hello struct{ Token string }
		json.Unmarshal(r.Params, &hello)
		tokens <- hello.Token
		return r.success(welcome)
	})
	path, other := socket+".token", socket+".other"
	os.WriteFile(other, []byte("other\n"), 0o600)
	want := func(token string, prepared error, options ...seamwire.Option) {
		t.Helper()
		must(0, prepared)
		must(counter.Connect(ctx, socket, options...)).Connection.Close()
		if got := <-tokens; got != token {
			t.Errorf("wanted %.20q, got %.20q", token, got)
		}
		os.Remove(path)
	}
	want("", nil)
	want("mine", os.WriteFile(path, []byte(" mine\n"), 0o600))
	want(strings.Repeat("a", 4096), os.WriteFile(path, []byte(strings.Repeat("a", 5000)), 0o600))
	want("", os.Symlink(other, path))
	want("", syscall.Mkfifo(path, 0o600))
	want("other", os.Symlink(other, path), seamwire.WithTokenFile(path))
	if os.Geteuid() == 0 {
		want("", errors.Join(os.WriteFile(path, []byte("theirs"), 0o600), os.Chown(path, 12345, 12345)))
	}
	wantError[*seamwire.UnreachableError](t, errorOf(counter.Connect(ctx, socket, seamwire.WithTokenFile(path))), path)
}

func TestABusyServerGetsTheSameIDAgain(t *testing.T) {
	var ids []string
	c := connectCounter(t, sessionServer(func(r request) string {
		if ids = append(ids, r.ID); len(ids) < 3 {
			return `{"v":1,"id":"1","ok":false,"non_admitted":true,"error":{"code":"capacity.busy","retryable":true}}`
		}
		return r.success(`{"value":"1"}`)
	}))
	if err := errors.Join(add(ctx, c), add(ctx, c)); err != nil || !slices.Equal(ids, []string{"1", "1", "1", "2"}) {
		t.Errorf("got %v after %v", err, ids)
	}
}

func TestRubbishEndsTheSession(t *testing.T) {
	for _, line := range []string{"rubbish", "\xff", "[]", `{"ok":false}`, `{"method":"op.completed"}`,
		strings.Repeat("[", 100_000), strings.Repeat(" ", 5<<20)} {
		c := connectCounter(t, sessionServer(func(request) string { return line }))
		err := add(ctx, c)
		wantError[*seamwire.OutcomeUnknownError](t, err, "")
		wantError[*seamwire.ProtocolError](t, err, "")
		<-c.Connection.Done()
		wantError[*seamwire.NotSentError](t, add(ctx, c), "broke the protocol")
	}
}

func TestControlCharactersOfAServerAreReplaced(t *testing.T) {
	c := connectCounter(t, sessionServer(func(request) string {
		return `{"v":1,"id":"1","ok":false,"error":{"code":"odd","detail":"a\u001b[2J\n"}}`
	}))
	wantError[*seamwire.ServerError](t, add(ctx, c), "odd: a\ufffd[2J\ufffd")
}

func TestACallThatWaitsForTheWindowIsNotSent(t *testing.T) {
	arrived := make(chan struct{})
	c := connectCounter(t, lineServer(func(r request) string {
		if r.Method == "sys.hello" {
			return r.success(strings.TrimSuffix(welcome, "}") + `,"requests_in_flight":1}`)
		}
		close(arrived)
		return ""
	}))
	go add(ctx, c)
	<-arrived
	brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	if err := wantError[*seamwire.NotSentError](t, add(brief, c), ""); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestAnAcceptedOperationHasNoTimeout(t *testing.T) {
	const operation = `"operation_id":"` + instance + `/c0ffee00c0ffee00/1"`
	accepted := make(chan struct{})
	c := connectCounter(t, sessionServer(func(r request) string {
		switch r.Method {
		case "counter.climb":
			close(accepted)
			return r.success(`{"state":"accepted",` + operation + `}`)
		case "session.state":
			return `{"method":"op.completed","params":{` + operation + `,"outcome":{"result":{"value":"9"}}}}` + "\n" + r.success("{}")
		}
		return ""
	}), seamwire.WithTimeout(500*time.Millisecond))
	climbed := make(chan error)
	go func() { climbed <- errorOf(c.CounterClimb(ctx, counter.CounterClimbParams{Steps: 1})) }()
	<-accepted
	if err := wantError[*seamwire.OutcomeUnknownError](t, add(ctx, c), "in time"); !strings.HasSuffix(err.OperationID, "/2") {
		t.Errorf("got %q", err.OperationID)
	}
	must(c.Connection.Call(ctx, "session.state", nil))
	if err := <-climbed; err != nil {
		t.Error(err)
	}
}

func TestAServerThatSaysNothingIsGivenUpOn(t *testing.T) {
	silent := seamwire.WithDialer(lineServer(func(request) string { return "" }))
	if _, err := counter.Connect(ctx, "", silent, seamwire.WithTimeout(20*time.Millisecond)); !errors.Is(err, seamwire.ErrTimedOut) {
		t.Errorf("got %v", err)
	}
}

func TestASubscriptionEndsWithItsContext(t *testing.T) {
	methods := make(chan string, 2)
	c := connectCounter(t, sessionServer(func(r request) string {
		methods <- r.Method
		return r.success(`{"stream_id":"s1","position":"0","bounds":{"retained_head":"0"}}`)
	}))
	watching, cancel := context.WithCancel(ctx)
	events := must(c.Connection.WatchCounterChanged(watching))
	cancel()
	var last error
	for _, last = range events {
	}
	if got := <-methods + " " + <-methods; got != "sub.watch sub.cancel" || !errors.Is(last, context.Canceled) {
		t.Errorf("got %v after %s", last, got)
	}
}
