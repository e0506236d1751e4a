package codec

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxRepeats is what package regexp allows as the product of counts that lie inside one another.
const maxRepeats = 1000

// Pattern is @pattern. It is compiled on first use.
func (t *Type) Pattern(source string) *Type {
	compile := sync.OnceValues(func() (*regexp.Regexp, error) {
		rest := source
		translated, _ := translate(&rest)
		return regexp.Compile(translated)
	})
	return t.with(func(_ *Type, value reflect.Value) *Invalid {
		pattern, err := compile()
		if err != nil {
			return invalid("cannot be checked, because Go refuses the pattern `%s`; simplify it", source)
		}
		return require(pattern.MatchString(value.String()), "must match `%s`", source)
	})
}

var (
	leadingAtom  = regexp.MustCompile(`^(?s:\\.|\[(?:\\.|[^\]])*\]|\(\?:|.)`)
	leadingCount = regexp.MustCompile(`^\{(\d+)(,?)(\d*)\}`)
)

// translate takes a pattern from rest, up to the end of its group, and also returns its largest product
// of counts. A pattern means to package regexp what it means to a schema, except in its counts.
func translate(rest *string) (string, int) {
	var out strings.Builder
	largest := 1
	for *rest != "" {
		atom, repeats := leadingAtom.FindString(*rest), 1
		*rest = (*rest)[len(atom):]
		if atom == ")" {
			break
		}
		if atom[0] == '(' {
			atom, repeats = translate(rest)
			atom = "(?:" + atom + ")"
		}
		if count := leadingCount.FindStringSubmatch(*rest); count != nil {
			*rest = (*rest)[len(count[0]):]
			atom, repeats = repeat(atom, repeats, count[1], count[2] != "", count[3])
		}
		out.WriteString(atom)
		largest = max(largest, repeats)
	}
	return out.String(), largest
}

// repeat writes a count without leading zeros, or spells it out if its product would be too large.
func repeat(atom string, repeats int, from string, isRange bool, to string) (string, int) {
	least, _ := strconv.Atoi(from)
	most, _ := strconv.Atoi(to)
	most = max(least, most)
	tail := ""
	if isRange && to == "" {
		tail = atom + "*"
	}
	if repeats*most > maxRepeats {
		return strings.Repeat(atom, least) + strings.Repeat(atom+"?", most-least) + tail, repeats
	}
	return fmt.Sprintf("%s{%d,%d}%s", atom, least, most, tail), repeats * max(most, 1)
}
