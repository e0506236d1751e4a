package codec

import (
	"encoding/binary"
	"math"
	"reflect"
)

// AppendPostcard appends a value in postcard 1.x.
func AppendPostcard(out []byte, t *Type, value any) ([]byte, *Invalid) {
	w := postcardWriter{out: out}
	err := w.write(t, valueOf(value))
	return w.out, err
}

type postcardWriter struct {
	pass
	out []byte
}

func (w *postcardWriter) write(t *Type, value reflect.Value) *Invalid {
	defer w.leave(t)
	if err := w.enter(t); err != nil {
		return err
	}
	if err := w.writeShape(t, value); err != nil {
		return err
	}
	return t.check(value)
}

func (w *postcardWriter) writeShape(t *Type, value reflect.Value) *Invalid {
	switch t.kind {
	case boolKind:
		w.writeFlag(value.Bool())
	case integerKind, decimalKind, floatKind:
		w.writeNumber(value)
	case stringKind:
		return w.writeString(value.String())
	case bytesKind:
		w.writeCount(value.Len())
		w.out = append(w.out, value.Bytes()...)
	case jsonKind:
		text, err := compact(value.Bytes())
		w.writeCount(len(text))
		w.out = append(w.out, text...)
		return err
	case listKind:
		w.writeCount(value.Len())
		return w.writeItems(t.inner, value)
	case arrayKind:
		return w.writeItems(t.inner, value)
	case mapKind:
		return w.writeMap(t.inner, value)
	case nullableKind:
		if w.writeFlag(!value.IsNil()); !value.IsNil() {
			return w.write(t.inner, reflect.Indirect(value))
		}
	case namedKind:
		return w.write(t.inner, value)
	case structKind:
		return w.writeStruct(t, value)
	case enumKind:
		position, err := t.positionOf(value)
		if w.writeCount(position); position == len(t.variants) {
			return w.write(carrier(value), value)
		}
		return err
	case unionKind:
		position, held, err := t.variantOf(value)
		w.writeCount(position)
		if variant := &t.variants[position]; err == nil && variant.payload != nil {
			return w.write(variant.payload, variant.payloadOf(held)).inField(variant.name)
		}
		return err
	}
	return nil
}

func (w *postcardWriter) writeFlag(flag bool) {
	if flag {
		w.out = append(w.out, 1)
	} else {
		w.out = append(w.out, 0)
	}
}

func (w *postcardWriter) writeCount(count int) { w.out = binary.AppendUvarint(w.out, uint64(count)) }

func (w *postcardWriter) writeNumber(value reflect.Value) {
	switch value.Kind() {
	case reflect.Uint8:
		w.out = append(w.out, byte(value.Uint()))
	case reflect.Int8:
		w.out = append(w.out, byte(value.Int()))
	case reflect.Uint16, reflect.Uint32, reflect.Uint64:
		w.out = binary.AppendUvarint(w.out, value.Uint())
	case reflect.Float32:
		w.out = binary.LittleEndian.AppendUint32(w.out, math.Float32bits(float32(value.Float())))
	case reflect.Float64:
		w.out = binary.LittleEndian.AppendUint64(w.out, math.Float64bits(value.Float()))
	default:
		w.out = binary.AppendVarint(w.out, value.Int())
	}
}

func (w *postcardWriter) writeString(text string) *Invalid {
	w.writeCount(len(text))
	w.out = append(w.out, text...)
	return checkUTF8(text)
}

func (w *postcardWriter) writeItems(item *Type, items reflect.Value) *Invalid {
	for i := range items.Len() {
		if err := w.write(item, items.Index(i)); err != nil {
			return err.inItem(i)
		}
	}
	return nil
}

func (w *postcardWriter) writeMap(item *Type, entries reflect.Value) *Invalid {
	w.writeCount(entries.Len())
	for _, key := range sortedKeys(entries) {
		err := w.writeString(key.String())
		if err == nil {
			err = w.write(item, entries.MapIndex(key))
		}
		if err != nil {
			return err.inEntry(key.String(), &w.pass)
		}
	}
	return nil
}

func (w *postcardWriter) writeStruct(t *Type, record reflect.Value) *Invalid {
	for i := range t.fields {
		field := &t.fields[i]
		value, isThere := field.outgoing(record)
		if field.isOptional {
			w.writeFlag(isThere)
		}
		if isThere {
			if err := w.write(field.typ, value); err != nil {
				return err.inField(field.name)
			}
		}
	}
	return t.checkRules(record)
}
