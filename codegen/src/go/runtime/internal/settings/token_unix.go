//go:build unix

package settings

import (
	"os"
	"syscall"
)

// tokenBeside follows no link and waits on no pipe. Whoever can write to the socket's folder could
// otherwise have any of the caller's files sent to them, or make the caller wait for ever.
func tokenBeside(socket string) string {
	file, err := os.OpenFile(socket+".token", os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if owner(info) != uint32(os.Geteuid()) {
		if server, err := os.Stat(socket); err != nil || owner(info) != owner(server) {
			return ""
		}
	}
	token, _ := tokenFrom(file)
	return token
}

func owner(info os.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }
