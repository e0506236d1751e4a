package codec

import (
	"bytes"
	"encoding/base64"
	"reflect"
	"strconv"
	"strings"
)

// DecodeJSON reads a value into what target points to. It ignores fields that the schema lacks.
func DecodeJSON(t *Type, json JSON, target any) *Invalid {
	return new(jsonReader).read(t, &json, reflect.ValueOf(target).Elem())
}

type jsonReader struct {
	pass
	// isExact refuses unknown fields, while an untagged union looks for a variant that fits exactly.
	isExact bool
	guesses map[guess]guessed
}

func (r *jsonReader) read(t *Type, json *JSON, target reflect.Value) *Invalid {
	defer r.leave(t)
	if err := r.enter(t); err != nil {
		return err
	}
	if !json.Exists() {
		return invalid("is missing")
	}
	if err := r.readShape(t, json, target); err != nil {
		return err
	}
	return t.check(target)
}

func (r *jsonReader) readShape(t *Type, json *JSON, target reflect.Value) *Invalid {
	switch t.kind {
	case boolKind:
		target.SetBool(json.IsTrue())
		return require(json.IsTrue() || json.startsWith('f'), "must be true or false")
	case integerKind:
		fits := json.isNumber() && setInteger(target, string(json.Raw))
		return require(fits, "must be a whole number that fits %s", target.Kind())
	case decimalKind:
		text := json.Text()
		fits := setInteger(target, text) && text == string(appendInteger(nil, target))
		return require(fits, `must be a decimal string that fits %s, such as "42"`, target.Kind())
	case floatKind:
		if !json.isNumber() {
			return invalid("must be a number")
		}
		number, err := strconv.ParseFloat(string(json.Raw), target.Type().Bits())
		target.SetFloat(number)
		return require(err == nil, "is too large for %s", target.Kind())
	case stringKind:
		if !json.IsString() {
			return invalid("must be a string")
		}
		target.SetString(json.Text())
		return json.checkSurrogates()
	case bytesKind:
		text := json.Text()
		decoded, err := base64.StdEncoding.Strict().DecodeString(text)
		target.SetBytes(decoded)
		fits := json.IsString() && err == nil && !strings.ContainsAny(text, "\r\n")
		return require(fits, "must be padded standard base64")
	case jsonKind:
		target.SetBytes(bytes.Clone(json.Raw))
	case literalKind:
		return require(json.equalsLiteral(t.literal), "must be %s", t.literal.Raw)
	case listKind, arrayKind:
		return r.readItems(t, json, target)
	case mapKind:
		return r.readMap(t.inner, json, target)
	case nullableKind:
		if !json.IsNull() {
			return r.read(t.inner, json, allocate(target))
		}
	case namedKind:
		return r.read(t.inner, json, target)
	case structKind:
		return r.readStruct(t, json, target, "")
	case enumKind:
		if err := r.read(carrier(target), json, target); err != nil {
			return err
		}
		_, err := t.positionOf(target)
		return err
	case unionKind:
		return r.readUnion(t, json, target)
	}
	return nil
}

func setInteger(target reflect.Value, text string) bool {
	if target.CanInt() {
		number, err := strconv.ParseInt(text, 10, target.Type().Bits())
		target.SetInt(number)
		return err == nil
	}
	number, err := strconv.ParseUint(text, 10, target.Type().Bits())
	target.SetUint(number)
	return err == nil
}

// extend adds an item to a slice, which so takes no memory for items that turn out not to be there.
func extend(slice reflect.Value) {
	slice.Grow(1)
	slice.SetLen(slice.Len() + 1)
}

func (r *jsonReader) readItems(t *Type, json *JSON, target reflect.Value) *Invalid {
	switch {
	case !json.IsArray():
		return invalid("must be an array")
	case t.kind == listKind:
		target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	case len(json.Items) != target.Len():
		return invalid("must have %d items, and has %d", target.Len(), len(json.Items))
	}
	for i := range json.Items {
		if t.kind == listKind {
			extend(target)
		}
		if err := r.read(t.inner, &json.Items[i], target.Index(i)); err != nil {
			return err.inItem(i)
		}
	}
	return nil
}

func (r *jsonReader) readMap(item *Type, json *JSON, target reflect.Value) *Invalid {
	if !json.IsObject() {
		return invalid("must be an object")
	}
	target.Set(reflect.MakeMap(target.Type()))
	for i := range json.Items {
		member := &json.Items[i]
		err := putEntry(target, member.Key, func(value reflect.Value) *Invalid {
			return r.read(item, member, value)
		})
		if err != nil {
			return err.inEntry(member.Key, &r.pass)
		}
	}
	return nil
}

func putEntry(entries reflect.Value, key string, read func(reflect.Value) *Invalid) *Invalid {
	if entries.MapIndex(reflect.ValueOf(key)).IsValid() {
		return invalid("is given twice")
	}
	value := reflect.New(entries.Type().Elem()).Elem()
	err := read(value)
	entries.SetMapIndex(reflect.ValueOf(key), value)
	return err
}

// readStruct passes over tag, which is the field that names a union's variant.
func (r *jsonReader) readStruct(t *Type, json *JSON, target reflect.Value, tag string) *Invalid {
	if !json.IsObject() {
		return invalid("must be an object")
	}
	given := make([]*JSON, len(t.fields))
	for i := range json.Items {
		member := &json.Items[i]
		switch index := t.fieldIndex(member.Key); {
		case index >= 0 && given[index] != nil:
			return invalid("is given twice").inField(member.Key)
		case index >= 0:
			given[index] = member
		case r.isExact && !t.open && (tag == "" || member.Key != tag):
			return invalid("has a field that the schema lacks")
		}
	}
	for i, member := range given {
		field := &t.fields[i]
		if member == nil && field.isOptional {
			continue
		}
		reader := r
		if member == nil {
			// Values must not share a default's memory, as they would through the guesses.
			reader, member = new(jsonReader), &field.fallback
		}
		if err := reader.read(field.typ, member, field.set(target)); err != nil {
			return err.inField(field.name)
		}
	}
	return t.checkRules(target)
}
