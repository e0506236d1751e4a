package unit

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"

	"seamwire.local/talk"
	"seamwire.local/talk/seamwire"
)

func frame(body string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(body)))) + body
}

// reciting reads a request of two bytes, sends these replies and closes.
func reciting(replies string) *talk.Client {
	return talk.NewClient("", seamwire.WithDialer(piped(func(stream net.Conn) {
		defer stream.Close()
		io.WriteString(stream, frame("\x07\x00\x00\x00"))
		io.CopyN(io.Discard, stream, 8+6)
		io.WriteString(stream, replies)
	})))
}

func TestAConversationThatIsCutShortFails(t *testing.T) {
	ending := func(replies string) (last error) {
		for _, last = range reciting(replies).Count(ctx, 1) {
		}
		return last
	}
	line := frame("\x00\x01a")
	if err := ending(line + frame("\x01")); err != nil {
		t.Error(err)
	}
	wantError[*seamwire.OutcomeUnknownError](t, ending(""), "closed")
	wantError[*seamwire.StreamLostError](t, ending(line+line[:5]), "closed")
	wantError[*seamwire.ProtocolError](t, ending("\xff\xff\xff\xff"), "at most 1024")
	wantError[*seamwire.ProtocolError](t, ending(frame("\x04")), "`Stray`")
}

func TestAnUnfitFrameIsRefused(t *testing.T) {
	for body, problem := range map[string]string{
		"":                              "cut short",
		"\x09":                          "no variant at position 9",
		"\xff\xff\xff\xff\x7f":          "too large",
		"\x00\x05ab":                    "`Line` is cut short",
		"\x00\x01\xff":                  "`Line` is not UTF-8",
		"\x02\x01\x02":                  "`Send.self` has a flag",
		"\x03\xff\xff\xff\x07":          "`Match[0]` is cut short",
		"\x03\xff\xff\xff\xff\x7f":      "too many items",
		strings.Repeat("\x03\x01", 200): "more than 128 levels",
	} {
		wantError[*seamwire.InvalidReplyError](t, errorOf(talk.DecodeServerFrame([]byte(frame(body)))), problem)
	}
	wantError[*seamwire.InvalidParamsError](t, errorOf(talk.EncodeClientFrame(nil)), "must be set")
	wantError[*seamwire.InvalidParamsError](t, errorOf(talk.EncodeClientFrame(talk.Ask_Clone{Value: make([]byte, 1024)})), "frame_bytes")
}
