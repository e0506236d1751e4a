package unit

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"seamwire.local/calc"
	"seamwire.local/calc/seamwire"
)

func connectCalc(t *testing.T, answer func(request) string, options ...seamwire.Option) *calc.Client {
	c := must(calc.Connect(ctx, "", append(options, seamwire.WithDialer(lineServer(answer)))...))
	t.Cleanup(func() { c.Connection.Close() })
	return c
}

func TestAnErrorWithNoCodeIsKnownByItsName(t *testing.T) {
	divide := func(message string) error {
		return errorOf(connectCalc(t, func(r request) string {
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"error":{"code":-32000,"message":%q}}`, r.ID, message)
		}).Divide(ctx, calc.DivideParams{}))
	}
	wantError[*calc.Tired](t, divide("tired: very"), "tired: very (-32000)")
	if err := wantError[*seamwire.RPCError](t, divide("tiredness"), ""); err.Declared != nil {
		t.Errorf("got %v", err.Declared)
	}
}

func TestRubbishEndsTheConnection(t *testing.T) {
	for _, line := range []string{"rubbish", `{"id":"1","result":{}}`, `{"jsonrpc":"2.0","id":"1"}`,
		`{"jsonrpc":"2.0","id":"2","result":{}}`, strings.Repeat("1", 5<<20)} {
		c := connectCalc(t, func(request) string { return line })
		wantError[*seamwire.OutcomeUnknownError](t, c.Wait(ctx), "broke the protocol")
		wantError[*seamwire.NotSentError](t, c.Wait(ctx), "broke the protocol")
	}
}

func TestACallTimesOut(t *testing.T) {
	c := connectCalc(t, func(request) string { return "" }, seamwire.WithTimeout(20*time.Millisecond))
	if err := c.Wait(ctx); !errors.Is(err, seamwire.ErrTimedOut) {
		t.Errorf("got %v", err)
	}
}

func TestAReaderIsToldOfWhatItLost(t *testing.T) {
	for _, isEarly := range []bool{true, false} {
		c := connectCalc(t, func(r request) (lines string) {
			for to := range 1030 {
				lines += fmt.Sprintf(`{"jsonrpc":"2.0","method":"changed","params":{"to":%d}}`+"\n", to)
			}
			return lines + `{"jsonrpc":"2.0","id":"1","result":{}}`
		})
		if !isEarly {
			must(0, c.Open(ctx))
		}
		events := c.Connection.WatchChanged(ctx)
		if isEarly {
			must(0, c.Open(ctx))
		}
		c.Connection.Close()
		var got []error
		next := int32(6)
		for event, err := range events {
			if err != nil {
				got = append(got, err)
			} else if len(got) == 1 && event.To == next {
				next++
			}
		}
		if next != 1030 || len(got) != 2 || !errors.Is(got[0], seamwire.ErrFellBehind) || !errors.Is(got[1], seamwire.ErrClosed) {
			t.Errorf("got to %d, with %v", next, got)
		}
	}
}
