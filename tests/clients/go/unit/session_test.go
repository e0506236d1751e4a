package unit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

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

func TestTheEndOfAContextSaysWhetherTheCallWasSent(t *testing.T) {
	calling, cancel := context.WithCancel(ctx)
	c := connectCounter(t, sessionServer(func(request) string {
		cancel()
		return ""
	}))
	sent := wantError[*seamwire.OutcomeUnknownError](t, add(calling, c), "")
	kept := wantError[*seamwire.NotSentError](t, add(calling, c), "")
	if !errors.Is(sent, context.Canceled) || !errors.Is(kept, context.Canceled) || !strings.HasSuffix(sent.OperationID, "/1") {
		t.Errorf("got %v for %s, and %v", sent, sent.OperationID, kept)
	}
}

func TestClosingLeavesNoGoroutine(t *testing.T) {
	c := connectCounter(t, returning(`{"stream_id":"s1","position":"0","bounds":{"retained_head":"0"}}`))
	must(c.Connection.WatchCounterChanged(ctx))
	c.Connection.Close()
	stacks := make([]byte, 1<<20)
	// If one is left, the timeout of go test ends this and shows it.
	for bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("counter/internal/")) {
		runtime.Gosched()
	}
}
