// Package unit tests what the shared cases cannot reach, against servers that say what a test wants.
package unit

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
)

var ctx = context.Background()

const (
	instance = "5eaf00d5eaf00d5eaf00d5eaf00d5eaf"
	welcome  = `{"instance_id":"` + instance + `","session_id":"c0ffee00c0ffee00","resume_credential":"hush-hush",` +
		`"connection_generation":"1","next_id":"1","grants":["read"],"schema_digest":"","export_schema_digest":"","limits":{}}`
)

type request struct {
	ID, Method string
	Params     json.RawMessage
}

func (r request) success(result string) string {
	return fmt.Sprintf(`{"v":1,"id":%q,"ok":true,"result":%s}`, r.ID, result)
}

// serve answers each request with the lines that answer returns, if any.
func serve(stream io.ReadWriteCloser, answer func(request) string) {
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, 8<<20)
	for lines.Scan() {
		var r request
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			return
		}
		if r.ID == "" {
			continue
		}
		if text := answer(r); text != "" {
			io.WriteString(stream, text+"\n")
		}
	}
}

type dialer = func(context.Context) (io.ReadWriteCloser, error)

func piped(server func(net.Conn)) dialer {
	return func(context.Context) (io.ReadWriteCloser, error) {
		ours, theirs := net.Pipe()
		go server(theirs)
		return ours, nil
	}
}

// lineServer is one of any wire that has a message on each line.
func lineServer(answer func(request) string) dialer {
	return piped(func(stream net.Conn) { serve(stream, answer) })
}

func sessionServer(answer func(request) string) dialer {
	return lineServer(func(r request) string {
		if r.Method == "sys.hello" {
			return r.success(welcome)
		}
		return answer(r)
	})
}

func returning(result string) dialer {
	return sessionServer(func(r request) string { return r.success(result) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// wantError fails the test unless err is an E whose message has this text.
func wantError[E error](t *testing.T, err error, text string) (found E) {
	t.Helper()
	if !errors.As(err, &found) || !strings.Contains(err.Error(), text) {
		t.Fatalf("wanted a %T with %q, got %T: %v", found, text, err, err)
	}
	return found
}
