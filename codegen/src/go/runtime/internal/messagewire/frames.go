package messagewire

import (
	"encoding/binary"
	"fmt"
	"io"

	"seamwire.local/runtime/internal/codec"
	"seamwire.local/runtime/internal/wire"
	"seamwire.local/runtime/seamwire"
)

const countBytes = 4

// EncodeFrame writes a message of either union, after its count.
func EncodeFrame(p *Protocol, union *codec.Type, message any) ([]byte, error) {
	frame, invalid := codec.AppendPostcard(make([]byte, countBytes), union, message)
	if invalid != nil {
		return nil, wire.InvalidParams(invalid)
	}
	size := int64(len(frame) - countBytes)
	if size > p.FrameBytes {
		return nil, wire.Unsendable("makes a frame of %d bytes, over the %d of `frame_bytes`", size, p.FrameBytes)
	}
	binary.LittleEndian.PutUint32(frame, uint32(size))
	return frame, nil
}

// DecodeFrame reads one whole frame of either union.
func DecodeFrame[Union any](p *Protocol, union *codec.Type, frame []byte) (none Union, err error) {
	size := int64(len(frame) - countBytes)
	if size < 0 || size != int64(binary.LittleEndian.Uint32(frame)) || size > p.FrameBytes {
		problem := fmt.Sprintf("must be a count of 4 bytes and then that many more, up to %d", p.FrameBytes)
		return none, &seamwire.InvalidReplyError{Problem: problem}
	}
	return decode[Union](union, frame[countBytes:])
}

func decode[Union any](union *codec.Type, body []byte) (none Union, err error) {
	var message Union
	if invalid := codec.DecodePostcard(union, body, &message); invalid != nil {
		return none, wire.InvalidReply(invalid)
	}
	return message, nil
}

// readFrame returns io.EOF only if the stream has ended between two frames.
func readFrame(stream io.Reader, limit int64) ([]byte, error) {
	var size uint32
	if err := binary.Read(stream, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	if int64(size) > limit {
		return nil, wire.Broken("it sent a frame of %d bytes, where at most %d may come", size, limit)
	}
	return wire.ReadBody(stream, int64(size))
}

// handshake sends this side's number, and checks the server's.
func handshake(stream io.ReadWriter, ours uint32) error {
	// A stream with no buffer would block two sides that both write first. A server that has refused
	// this side and gone has still left its own number to be read, so a failure to write can wait.
	written := make(chan struct{})
	go func() {
		defer close(written)
		_ = binary.Write(stream, binary.LittleEndian, [2]uint32{countBytes, ours})
	}()
	number, err := readFrame(stream, countBytes)
	if _, isTooLong := err.(*seamwire.ProtocolError); isTooLong || err == nil && len(number) < countBytes {
		return wire.Broken("it sent no number first, so it may speak another protocol")
	}
	if err != nil {
		return err
	}
	if theirs := binary.LittleEndian.Uint32(number); theirs != ours {
		return &seamwire.VersionMismatchError{Client: ours, Server: theirs}
	}
	<-written
	return nil
}
