package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
)

// maxItems bounds a list. An item can take no bytes, so it also bounds such items over a whole value.
const maxItems = 1 << 24

// DecodePostcard reads a value into what target points to. Bytes after the value are ignored.
func DecodePostcard(t *Type, data []byte, target any) *Invalid {
	return (&postcardReader{rest: data}).read(t, reflect.ValueOf(target).Elem())
}

type postcardReader struct {
	pass
	rest       []byte
	emptyItems int
	// err is the first failure to take bytes. Everything reads as zero after it.
	err *Invalid
}

func (r *postcardReader) read(t *Type, target reflect.Value) *Invalid {
	defer r.leave(t)
	if err := r.enter(t); err != nil {
		return err
	}
	if err := r.readShape(t, target); err != nil {
		return err
	}
	if r.err != nil {
		return r.err
	}
	return t.check(target)
}

func (r *postcardReader) readShape(t *Type, target reflect.Value) *Invalid {
	switch t.kind {
	case boolKind:
		target.SetBool(r.flag())
	case integerKind, decimalKind, floatKind:
		r.readNumber(target)
	case stringKind:
		target.SetString(r.text())
	case bytesKind:
		target.SetBytes(append([]byte{}, r.counted()...))
	case jsonKind:
		target.SetBytes(bytes.Clone(r.counted()))
		if _, err := Parse(target.Bytes()); err != nil {
			r.fail(err.Problem)
		}
	case listKind:
		target.Set(reflect.MakeSlice(target.Type(), 0, 0))
		return r.readItems(t, r.count(), target)
	case arrayKind:
		return r.readItems(t, target.Len(), target)
	case mapKind:
		return r.readMap(t.inner, target)
	case nullableKind:
		if r.flag() {
			return r.read(t.inner, allocate(target))
		}
	case namedKind:
		return r.read(t.inner, target)
	case structKind:
		return r.readStruct(t, target)
	case enumKind, unionKind:
		return r.readVariant(t, target)
	}
	return nil
}

func (r *postcardReader) fail(problem string) {
	if r.err == nil {
		r.err, r.rest = &Invalid{Problem: problem}, nil
	}
}

func (r *postcardReader) fixed(size int) []byte {
	if len(r.rest) < size {
		r.fail("is cut short")
		return make([]byte, size)
	}
	taken := r.rest[:size]
	r.rest = r.rest[size:]
	return taken
}

func (r *postcardReader) flag() bool {
	flag := r.fixed(1)[0]
	if flag > 1 {
		r.fail("has a flag that is neither 0 nor 1")
	}
	return flag == 1
}

func (r *postcardReader) varint(bits int) uint64 {
	number, size := binary.Uvarint(r.rest)
	switch {
	case size == 0:
		r.fail("is cut short")
	case size < 0 || size > (bits+6)/7 || number>>bits != 0:
		r.fail("has a number that is too large")
	default:
		r.rest = r.rest[size:]
		return number
	}
	return 0
}

func (r *postcardReader) count() int {
	count := r.varint(64)
	if count > maxItems {
		r.fail("has too many items")
		return 0
	}
	return int(count)
}

func (r *postcardReader) counted() []byte {
	size := r.varint(64)
	if size > uint64(len(r.rest)) {
		r.fail("is cut short")
		return nil
	}
	return r.fixed(int(size))
}

func (r *postcardReader) text() string {
	text := string(r.counted())
	if err := checkUTF8(text); err != nil {
		r.fail(err.Problem)
	}
	return text
}

func (r *postcardReader) readNumber(target reflect.Value) {
	switch target.Kind() {
	case reflect.Uint8:
		target.SetUint(uint64(r.fixed(1)[0]))
	case reflect.Int8:
		target.SetInt(int64(int8(r.fixed(1)[0])))
	case reflect.Uint16, reflect.Uint32, reflect.Uint64:
		target.SetUint(r.varint(target.Type().Bits()))
	case reflect.Float32:
		target.SetFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(r.fixed(4)))))
	case reflect.Float64:
		target.SetFloat(math.Float64frombits(binary.LittleEndian.Uint64(r.fixed(8))))
	default:
		zigzag := r.varint(target.Type().Bits())
		target.SetInt(int64(zigzag>>1) ^ -int64(zigzag&1))
	}
}

func (r *postcardReader) readItems(t *Type, count int, target reflect.Value) *Invalid {
	for i := range count {
		if t.kind == listKind {
			extend(target)
		}
		before := len(r.rest)
		if err := r.read(t.inner, target.Index(i)); err != nil {
			return err.inItem(i)
		}
		if len(r.rest) == before {
			r.emptyItems++
		}
		if r.emptyItems > maxItems {
			return invalid("has too many items")
		}
	}
	return nil
}

func (r *postcardReader) readMap(item *Type, target reflect.Value) *Invalid {
	target.Set(reflect.MakeMap(target.Type()))
	for range r.count() {
		key := r.text()
		if r.err != nil {
			return r.err
		}
		err := putEntry(target, key, func(value reflect.Value) *Invalid { return r.read(item, value) })
		if err != nil {
			return err.inEntry(key, &r.pass)
		}
	}
	return nil
}

func (r *postcardReader) readStruct(t *Type, target reflect.Value) *Invalid {
	for i := range t.fields {
		field := &t.fields[i]
		if !field.isOptional || r.flag() {
			if err := r.read(field.typ, field.set(target)); err != nil {
				return err.inField(field.name)
			}
		}
		if r.err != nil {
			return r.err.inField(field.name)
		}
	}
	return t.checkRules(target)
}

func (r *postcardReader) readVariant(t *Type, target reflect.Value) *Invalid {
	position, known := r.varint(32), uint64(len(t.variants))
	variant := &Reserved
	if position < known {
		variant = &t.variants[position]
	}
	switch {
	case r.err != nil:
		return r.err
	case t.open && position == known:
		return r.read(carrier(target), target)
	case variant.constant != nil:
		target.Set(reflect.ValueOf(variant.constant).Convert(target.Type()))
		return nil
	case variant.goType == nil:
		return invalid("has no variant at position %d", position)
	}
	return variant.build(target, func(payload reflect.Value) *Invalid {
		if variant.payload == nil {
			return nil
		}
		return r.read(variant.payload, payload).inField(variant.name)
	})
}
