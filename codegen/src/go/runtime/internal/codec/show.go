package codec

import (
	"fmt"
	"reflect"
	"strings"
)

const hidden = "<secret>"

// Show formats a value of a named type much as %+v does, with its secrets hidden.
func Show(name string, value any) string {
	var s shower
	s.show(definitions[name], valueOf(value))
	return s.String()
}

type shower struct {
	pass
	strings.Builder
}

func (s *shower) show(t *Type, value reflect.Value) {
	defer s.leave(t)
	switch {
	case s.enter(t) != nil || s.isTooDeep:
		s.WriteString("…")
	case t.secret:
		s.WriteString(hidden)
	default:
		s.showShape(t, value)
	}
}

// showShape formats no composite through fmt, which would call the String method that led here.
func (s *shower) showShape(t *Type, value reflect.Value) {
	switch t.kind {
	case bytesKind:
		fmt.Fprintf(s, "<%d bytes>", value.Len())
	case jsonKind:
		s.Write(value.Bytes())
	case literalKind:
		s.Write(t.literal.Raw)
	case namedKind:
		s.show(t.inner, value)
	case nullableKind:
		if value.IsNil() {
			s.WriteString("<nil>")
		} else {
			s.show(t.inner, reflect.Indirect(value))
		}
	case listKind, arrayKind:
		s.showEach("[", value.Len(), func(i int) { s.show(t.inner, value.Index(i)) }, "]")
	case mapKind:
		keys := sortedKeys(value)
		s.showEach("map[", len(keys), func(i int) {
			fmt.Fprintf(s, "%q:", keys[i])
			s.show(t.inner, value.MapIndex(keys[i]))
		}, "]")
	case structKind:
		s.showStruct(t, value)
	case unionKind:
		position, held, err := t.variantOf(value)
		if err != nil {
			s.WriteString("<nil>")
			return
		}
		s.WriteString(held.Type().Name())
		if variant := &t.variants[position]; variant.payload != nil {
			s.showEach("(", 1, func(int) { s.show(variant.payload, variant.payloadOf(held)) }, ")")
		}
	default:
		if value.Kind() == reflect.String {
			fmt.Fprintf(s, "%q", value.String())
		} else {
			fmt.Fprint(s, value)
		}
	}
}

func (s *shower) showEach(opening string, count int, show func(int), closing string) {
	s.WriteString(opening)
	for i := range count {
		if i > 0 {
			s.WriteByte(' ')
		}
		show(i)
	}
	s.WriteString(closing)
}

func (s *shower) showStruct(t *Type, record reflect.Value) {
	var given []*Field
	for i := range t.fields {
		if _, isGiven := t.fields[i].get(record); isGiven && t.fields[i].isStored() {
			given = append(given, &t.fields[i])
		}
	}
	s.showEach("{", len(given), func(i int) {
		value, _ := given[i].get(record)
		s.WriteString(record.Type().Field(given[i].index).Name + ":")
		s.show(given[i].typ, value)
	}, "}")
}
