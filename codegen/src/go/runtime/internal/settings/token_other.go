//go:build !unix

package settings

// tokenBeside finds none, since it cannot tell whose the file is.
func tokenBeside(string) string { return "" }
