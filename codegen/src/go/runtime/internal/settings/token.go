package settings

import (
	"io"
	"os"
	"strings"
)

const maxTokenBytes = 4096

// ReadToken is called for each connection. With a restarted server's token, hello says that it has restarted.
func (s *Settings) ReadToken() (string, error) {
	switch {
	case s.Token != nil:
		return s.Token()
	case s.Dial != nil:
		return "", nil
	}
	// A server with a policy may have no token, or keep it from this user.
	return tokenBeside(s.Socket), nil
}

// TokenIn reads a file that the user has chosen.
func TokenIn(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return tokenFrom(file)
}

func tokenFrom(file io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxTokenBytes))
	return strings.TrimSpace(strings.ToValidUTF8(string(text), "\ufffd")), err
}
