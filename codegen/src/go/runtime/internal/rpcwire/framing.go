package rpcwire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"seamwire.local/runtime/internal/wire"
)

const maxHeaderBytes = 1024

// A Framing says where one message ends and the next begins.
type Framing int

// The values of the schema's option.
const (
	Lines Framing = iota
	LengthPrefix
	ContentLength
)

func (f Framing) frame(body []byte) []byte {
	switch f {
	case LengthPrefix:
		return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	case ContentLength:
		return fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	return append(body, '\n')
}

func (f Framing) read(stream *bufio.Reader, limit int64) ([]byte, error) {
	if f == Lines {
		return readLine(stream, limit)
	}
	readSize := readPrefix
	if f == ContentLength {
		readSize = readHeaders
	}
	size, err := readSize(stream)
	if err != nil {
		return nil, err
	}
	if size < 1 || size > limit {
		return nil, wire.Broken("a frame must have from 1 to %d bytes, by `frame_bytes`", limit)
	}
	return wire.ReadBody(stream, size)
}

// readLine passes over blank lines. The last line needs no newline.
func readLine(stream *bufio.Reader, limit int64) ([]byte, error) {
	for {
		line, err := wire.ReadLine(stream, limit)
		isBlank := len(bytes.TrimSpace(line)) == 0
		switch {
		case err == io.EOF && json.Valid(line), err == nil && !isBlank:
			return line, nil
		case err != nil:
			return nil, err
		}
	}
}

func readPrefix(stream *bufio.Reader) (int64, error) {
	var size uint32
	err := binary.Read(stream, binary.BigEndian, &size)
	return int64(size), err
}

func readHeaders(stream *bufio.Reader) (int64, error) {
	var header []byte
	for !bytes.HasSuffix(header, []byte("\r\n\r\n")) {
		if len(header) == maxHeaderBytes {
			return 0, wire.Broken("a header is over %d bytes", maxHeaderBytes)
		}
		c, err := stream.ReadByte()
		if err != nil {
			return 0, err
		}
		header = append(header, c)
	}
	var lengths []string
	for _, line := range strings.Split(string(header), "\n") {
		if name, value, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Content-Length") {
			lengths = append(lengths, strings.TrimSpace(value))
		}
	}
	size, err := strconv.ParseInt(strings.Join(lengths, ","), 10, 64)
	if err != nil {
		return 0, wire.Broken("a header must have one `Content-Length`, with a number")
	}
	return size, nil
}
