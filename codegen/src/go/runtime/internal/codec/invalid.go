package codec

import (
	"fmt"
	"strings"
)

// maxDepth is how many named types may lie inside one another. It also stops a value that holds itself.
const maxDepth = 128

// Invalid says where a value breaks its schema, and how. It never quotes the value.
type Invalid struct {
	Problem string
	// The path is a list from the outside in, so that several failures can share its end.
	step   string
	inside *Invalid
	steps  int
}

func invalid(format string, args ...any) *Invalid {
	return &Invalid{Problem: fmt.Sprintf(format, args...)}
}

func (e *Invalid) within(step string) *Invalid {
	if e == nil {
		return nil
	}
	return &Invalid{Problem: e.Problem, step: step, inside: e, steps: e.steps + 1}
}

func (e *Invalid) inField(name string) *Invalid {
	if e == nil {
		return nil
	}
	return e.within(fmt.Sprintf(".%.64s", name))
}

func (e *Invalid) inItem(index int) *Invalid { return e.within(fmt.Sprintf("[%d]", index)) }

// inEntry leaves out a key that is part of a secret.
func (e *Invalid) inEntry(key string, p *pass) *Invalid {
	if p.secrets > 0 {
		key = hidden
	}
	return e.inField(key)
}

// Path is such as "items[2].name", or empty for the whole value.
func (e *Invalid) Path() string {
	var path strings.Builder
	for ; e.inside != nil; e = e.inside {
		path.WriteString(e.step)
	}
	return strings.TrimPrefix(path.String(), ".")
}

// String gives the path and the problem.
func (e *Invalid) String() string { return strings.TrimSpace(e.Path() + " " + e.Problem) }

// A pass is what every reader and writer knows of the types that it is inside.
type pass struct {
	depth, secrets int
	isTooDeep      bool
}

// enter must be followed by leave, even if it fails.
func (p *pass) enter(t *Type) *Invalid {
	p.move(t, 1)
	if p.depth > maxDepth {
		p.isTooDeep = true
		return invalid("nests more than %d levels deep", maxDepth)
	}
	return nil
}

func (p *pass) leave(t *Type) { p.move(t, -1) }

func (p *pass) move(t *Type, by int) {
	if t.kind == namedKind {
		p.depth += by
	}
	if t.secret {
		p.secrets += by
	}
}
