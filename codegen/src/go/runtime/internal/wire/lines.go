package wire

import (
	"bufio"
	"bytes"
)

// ReadLine returns a line of its own memory, without its newline. If the stream fails first, it
// returns what there was of the line.
func ReadLine(stream *bufio.Reader, limit int64) ([]byte, error) {
	var line []byte
	for {
		part, err := stream.ReadSlice('\n')
		line = append(line, bytes.TrimSuffix(part, []byte("\n"))...)
		if int64(len(line)) > limit {
			return nil, Broken("it sent a line of more than %d bytes", limit)
		}
		if err != bufio.ErrBufferFull {
			return line, err
		}
	}
}
