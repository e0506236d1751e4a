package codec

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// JSON is a parsed value. Unlike an any from encoding/json, it keeps numbers, order and repeated keys
// as they were written. The zero value stands for one that is absent.
type JSON struct {
	// Raw is its text.
	Raw []byte
	// Key is its name in the object that holds it.
	Key string
	// Items are those of an array, or the members of an object.
	Items []JSON
}

// Parse reads one value, which goes on referring to text. encoding/json bounds its depth.
func Parse(text []byte) (JSON, *Invalid) {
	if !utf8.Valid(text) {
		return JSON{}, invalid("is not UTF-8")
	}
	if !json.Valid(text) {
		return JSON{}, invalid("is not JSON")
	}
	return (&splitter{text: text}).value(), nil
}

func mustParse(text string) JSON {
	parsed, err := Parse([]byte(text))
	if err != nil {
		panic("seamwire: a generated constant " + err.Problem)
	}
	return parsed
}

// A splitter finds the values in text that is known to be valid.
type splitter struct {
	text []byte
	at   int
}

func isGap(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func isEnd(c byte) bool { return c == ']' || c == '}' }

func (s *splitter) peek() byte {
	for isGap(s.text[s.at]) {
		s.at++
	}
	return s.text[s.at]
}

func (s *splitter) value() (value JSON) {
	first := s.peek()
	start := s.at
	s.at++
	switch first {
	case '[', '{':
		for !isEnd(s.peek()) {
			item := s.value()
			if first == '{' {
				key := item.Text()
				item = s.value()
				item.Key = key
			}
			value.Items = append(value.Items, item)
		}
		s.at++
	case '"':
		for ; s.text[s.at] != '"'; s.at++ {
			if s.text[s.at] == '\\' {
				s.at++
			}
		}
		s.at++
	default:
		for s.at < len(s.text) && !isGap(s.text[s.at]) && !isEnd(s.text[s.at]) {
			s.at++
		}
	}
	value.Raw = s.text[start:s.at:s.at]
	return value
}

func (j JSON) startsWith(c byte) bool { return j.Exists() && j.Raw[0] == c }

func (j JSON) isNumber() bool {
	return j.startsWith('-') || j.Exists() && '0' <= j.Raw[0] && j.Raw[0] <= '9'
}

// Exists reports whether there is a value, even a null one.
func (j JSON) Exists() bool { return len(j.Raw) > 0 }

// IsObject reports whether it is an object.
func (j JSON) IsObject() bool { return j.startsWith('{') }

// IsArray reports whether it is an array.
func (j JSON) IsArray() bool { return j.startsWith('[') }

// IsString reports whether it is a string.
func (j JSON) IsString() bool { return j.startsWith('"') }

// IsTrue reports whether it is true.
func (j JSON) IsTrue() bool { return j.startsWith('t') }

// IsNull reports whether it is null.
func (j JSON) IsNull() bool { return j.startsWith('n') }

// Get returns an object's member, which may be absent.
func (j JSON) Get(key string) JSON {
	if j.IsObject() {
		for _, member := range j.Items {
			if member.Key == key {
				return member
			}
		}
	}
	return JSON{}
}

// OrEmpty returns an empty object in place of a value that is absent or null.
func (j JSON) OrEmpty() JSON {
	if !j.Exists() || j.IsNull() {
		return JSON{Raw: []byte("{}")}
	}
	return j
}

// Text returns a string's contents, or "" for any other value.
func (j JSON) Text() (text string) {
	if j.IsString() && bytes.IndexByte(j.Raw, '\\') < 0 {
		return string(j.Raw[1 : len(j.Raw)-1])
	}
	if j.IsString() && json.Unmarshal(j.Raw, &text) == nil {
		return text
	}
	return ""
}

// Uint reads a whole number, with or without quotes.
func (j JSON) Uint() (uint64, bool) {
	number, err := strconv.ParseUint(string(bytes.Trim(j.Raw, `"`)), 10, 64)
	return number, err == nil
}

func (j JSON) equalsLiteral(literal JSON) bool {
	switch {
	case literal.IsString():
		return j.IsString() && j.Text() == literal.Text()
	case !literal.IsArray():
		return bytes.Equal(j.Raw, literal.Raw)
	case !j.IsArray() || len(j.Items) != len(literal.Items):
		return false
	}
	for i, item := range j.Items {
		if !item.equalsLiteral(literal.Items[i]) {
			return false
		}
	}
	return true
}

// escapes matches each escape in turn. Its group has half a surrogate pair.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f])|\\.`)

func (j JSON) checkSurrogates() *Invalid {
	if bytes.Contains(j.Raw, []byte(`\u`)) {
		for _, match := range escapes.FindAllSubmatchIndex(j.Raw, -1) {
			if match[2] >= 0 {
				return invalid("has half of a surrogate pair")
			}
		}
	}
	return nil
}

// checkPortable refuses what readers disagree about, since a server would refuse the whole message.
func (j JSON) checkPortable() *Invalid {
	if j.isNumber() {
		_, err := strconv.ParseFloat(string(j.Raw), 64)
		return require(err == nil, "has a number beyond f64")
	}
	seen := map[string]bool{}
	for _, item := range j.Items {
		if j.IsObject() && seen[item.Key] {
			return invalid("has a key twice")
		}
		seen[item.Key] = true
		if err := item.checkPortable(); err != nil {
			return err
		}
	}
	return nil
}

// Nesting measures valid JSON: how many arrays and objects lie inside one another, and how many lie
// round the deepest value. They differ by the innermost container, if that is empty.
func Nesting(text []byte) (containers, levels int) {
	depth, isQuoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isQuoted && c == '\\':
			i++
		case isQuoted:
			isQuoted = c != '"'
		case isEnd(c):
			depth--
		case !isGap(c):
			levels, isQuoted = max(levels, depth), c == '"'
			if c == '[' || c == '{' {
				depth++
				containers = max(containers, depth)
			}
		}
	}
	return containers, levels
}
