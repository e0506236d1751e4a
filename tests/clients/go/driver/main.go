// Driver takes the steps of one of the cases in tests/clients/cases.txt, as a user of the generated packages.
package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"reflect"
	"strings"
)

var (
	ctx    = context.Background()
	socket string
)

func main() {
	cases := maps.Clone(otherCases)
	maps.Copy(cases, connectingCases)
	for _, group := range []map[string]rigCase{valueCases, sessionCases, streamCases} {
		for name, steps := range group {
			cases[name] = steps.run
		}
	}
	socket = os.Args[2]
	cases[os.Args[1]]()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func first[T any](values iter.Seq2[T, error]) T {
	for value, err := range values {
		return must(value, err)
	}
	panic("it ended with no value")
}

// inBackground starts a call, and returns what waits for its error.
func inBackground(call func() error) (wait func() error) {
	ended := make(chan error, 1)
	go func() { ended <- call() }()
	return func() error { return <-ended }
}

func mentions(err error, text any) bool { return strings.Contains(err.Error(), fmt.Sprint(text)) }

func as[E error](err error) (found E, ok bool) { return found, errors.As(err, &found) }

// failure names an error by the outermost type that a runtime declares. Every module has its own copy of
// those types, so this goes by their names where a user of one module would use errors.As.
func failure(err error) string {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		fields := reflect.Indirect(reflect.ValueOf(cause))
		switch fields.Type().Name() {
		case "ServerError", "RPCError":
			if declared := errors.Unwrap(cause); declared != nil {
				return "thrown " + declared.Error()
			}
			return fmt.Sprint("failed ", fields.FieldByName("Code"))
		case "RefusedError":
			return fmt.Sprint("refused ", fields.FieldByName("Code"))
		case "InvalidParamsError":
			return "invalid"
		case "NotSentError":
			return "not_sent"
		case "OutcomeUnknownError":
			return "unknown"
		case "StreamLostError":
			return "lost"
		case "UnreachableError":
			return "unreachable"
		case "VersionMismatchError":
			return "mismatch"
		case "ProtocolError":
			return "broken"
		}
	}
	return fmt.Sprint("no kind of failure: ", err)
}
