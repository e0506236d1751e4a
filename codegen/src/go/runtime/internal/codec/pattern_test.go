package codec

import (
	"strings"
	"testing"
)

// No test schema has the counts that package regexp reads differently, or refuses.
func TestCountsMeanWhatTheSchemaSays(t *testing.T) {
	a := func(count int) string { return strings.Repeat("a", count) }
	for _, c := range []struct{ pattern, fits, breaks string }{
		{`^a{02}$`, "aa", "a{02}"},
		{`^(a{50}){30}$`, a(1500), a(1450)},
		{`^(?:b|a{100}){11,12}$`, a(1100) + "b", a(1300)},
		{`^(a{100}){11,}$`, a(1500), a(1000)},
		{`^[)(\]{]{2}\{1\}(.)+$`, "({{1}🦀", "({{1}\n"},
	} {
		pattern := String.Pattern(c.pattern)
		if _, err := EncodeJSON(pattern, c.fits); err != nil {
			t.Errorf("%s: %s", c.pattern, err)
		}
		if _, err := EncodeJSON(pattern, c.breaks); err == nil {
			t.Errorf("%s matches %.20q", c.pattern, c.breaks)
		}
	}
}
