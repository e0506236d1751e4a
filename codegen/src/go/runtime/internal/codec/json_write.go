package codec

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// EncodeJSON writes a value on one line.
func EncodeJSON(t *Type, value any) ([]byte, *Invalid) {
	var w jsonWriter
	err := w.write(t, valueOf(value))
	return w.out, err
}

// valueOf lets a nil interface through, for its union to refuse.
func valueOf(value any) reflect.Value {
	if value == nil {
		return reflect.ValueOf(&value).Elem()
	}
	return reflect.ValueOf(value)
}

type jsonWriter struct {
	pass
	out []byte
	// isChecked says that the constraints are known to hold.
	isChecked bool
}

func (w *jsonWriter) write(t *Type, value reflect.Value) *Invalid {
	defer w.leave(t)
	if err := w.enter(t); err != nil {
		return err
	}
	if err := w.writeShape(t, value); err != nil || w.isChecked {
		return err
	}
	return t.check(value)
}

func (w *jsonWriter) writeShape(t *Type, value reflect.Value) *Invalid {
	switch t.kind {
	case boolKind:
		w.out = strconv.AppendBool(w.out, value.Bool())
	case integerKind:
		w.out = appendInteger(w.out, value)
	case decimalKind:
		w.out = append(appendInteger(append(w.out, '"'), value), '"')
	case floatKind:
		return w.writeFloat(value)
	case stringKind:
		return w.writeString(value.String())
	case bytesKind:
		w.out = append(base64.StdEncoding.AppendEncode(append(w.out, '"'), value.Bytes()), '"')
	case jsonKind:
		text, err := compact(value.Bytes())
		w.out = append(w.out, text...)
		return err
	case literalKind:
		w.out = append(w.out, t.literal.Raw...)
	case listKind, arrayKind:
		return w.writeItems(t.inner, value)
	case mapKind:
		return w.writeMap(t.inner, value)
	case nullableKind:
		if !value.IsNil() {
			return w.write(t.inner, reflect.Indirect(value))
		}
		w.out = append(w.out, "null"...)
	case namedKind:
		return w.write(t.inner, value)
	case structKind:
		w.out = append(w.out, '{')
		return w.finishStruct(t, value)
	case enumKind:
		if _, err := t.positionOf(value); err != nil {
			return err
		}
		return w.write(carrier(value), value)
	case unionKind:
		return w.writeUnion(t, value)
	}
	return nil
}

func appendInteger(out []byte, value reflect.Value) []byte {
	if value.CanInt() {
		return strconv.AppendInt(out, value.Int(), 10)
	}
	return strconv.AppendUint(out, value.Uint(), 10)
}

func (w *jsonWriter) writeFloat(value reflect.Value) *Invalid {
	if math.IsNaN(value.Float()) || math.IsInf(value.Float(), 0) {
		return invalid("is not finite, and JSON cannot carry that")
	}
	text := strconv.FormatFloat(value.Float(), 'g', -1, value.Type().Bits())
	// An untagged union would take "1" for an integer.
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	w.out = append(w.out, text...)
	return nil
}

func (w *jsonWriter) writeString(text string) *Invalid {
	w.out = AppendString(w.out, text)
	return checkUTF8(text)
}

func checkUTF8(text string) *Invalid { return require(utf8.ValidString(text), "is not UTF-8") }

// AppendString appends text as a JSON string.
func AppendString(out []byte, text string) []byte {
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

// compact checks a user's own JSON, and puts it on one line. No text at all stands for null.
func compact(text []byte) ([]byte, *Invalid) {
	if len(text) == 0 {
		return []byte("null"), nil
	}
	parsed, err := Parse(text)
	if err == nil {
		err = parsed.checkSurrogates()
	}
	if err == nil {
		err = parsed.checkPortable()
	}
	var out bytes.Buffer
	if err == nil && json.Compact(&out, text) != nil {
		err = invalid("is not JSON")
	}
	return out.Bytes(), err
}

func (w *jsonWriter) separate() {
	if last := w.out[len(w.out)-1]; last != '[' && last != '{' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) writeMember(key string, t *Type, value reflect.Value) *Invalid {
	w.separate()
	if err := w.writeString(key); err != nil {
		return err
	}
	w.out = append(w.out, ':')
	return w.write(t, value)
}

func (w *jsonWriter) writeItems(item *Type, items reflect.Value) *Invalid {
	w.out = append(w.out, '[')
	for i := range items.Len() {
		w.separate()
		if err := w.write(item, items.Index(i)); err != nil {
			return err.inItem(i)
		}
	}
	w.out = append(w.out, ']')
	return nil
}

func sortedKeys(entries reflect.Value) []reflect.Value {
	keys := entries.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

func (w *jsonWriter) writeMap(item *Type, entries reflect.Value) *Invalid {
	w.out = append(w.out, '{')
	for _, key := range sortedKeys(entries) {
		if err := w.writeMember(key.String(), item, entries.MapIndex(key)); err != nil {
			return err.inEntry(key.String(), &w.pass)
		}
	}
	w.out = append(w.out, '}')
	return nil
}

// finishStruct writes the fields into an object that is open, and closes it.
func (w *jsonWriter) finishStruct(t *Type, record reflect.Value) *Invalid {
	for i := range t.fields {
		field := &t.fields[i]
		if value, isThere := field.outgoing(record); isThere {
			if err := w.writeMember(field.name, field.typ, value); err != nil {
				return err.inField(field.name)
			}
		}
	}
	w.out = append(w.out, '}')
	return t.checkRules(record)
}

func (w *jsonWriter) writeUnion(t *Type, union reflect.Value) *Invalid {
	position, value, err := t.variantOf(union)
	if err != nil {
		return err
	}
	variant := &t.variants[position]
	payload := variant.payloadOf(value)
	switch {
	case t.untagged || variant.isUnrecognized:
		return w.write(variant.payload, payload)
	case t.tag != "":
		w.out = append(AppendString(append(w.out, '{'), t.tag), ':')
		w.out = AppendString(w.out, variant.name)
		return w.finishStruct(variant.record(), payload)
	case variant.payload == nil:
		return w.writeString(variant.name)
	}
	w.out = append(w.out, '{')
	err = w.writeMember(variant.name, variant.payload, payload)
	w.out = append(w.out, '}')
	return err.inField(variant.name)
}
