package codec

import (
	"reflect"
	"slices"
	"strings"
)

// A Field is one field of a [Struct].
type Field struct {
	name       string
	typ        *Type
	isOptional bool
	fallback   JSON
	index      int
}

// Required is a field that is always there.
func Required(name string, t *Type) Field { return Field{name: name, typ: t} }

// Optional is a field that may be absent.
func Optional(name string, t *Type) Field { return Field{name: name, typ: t, isOptional: true} }

// Default is a field that has the value of this JSON when it is left out.
func Default(name string, t *Type, json string) Field {
	return Field{name: name, typ: t, fallback: mustParse(json)}
}

func (f *Field) isRequired() bool { return !f.isOptional && !f.fallback.Exists() }

func (f *Field) isStored() bool { return f.isOptional || f.typ.kind != literalKind }

// The fields of a seamwire.Nullable, which holds what can be absent as well as null.
const (
	presentField = iota
	valueField
)

// get returns the field's value in a struct, and whether it was given.
func (f *Field) get(record reflect.Value) (reflect.Value, bool) {
	if !f.isStored() {
		return reflect.Value{}, true
	}
	slot := record.Field(f.index)
	switch {
	case f.isRequired():
		return slot, true
	case f.typ.kind == literalKind:
		return slot, slot.Bool()
	case f.typ.resolve().kind == nullableKind:
		value := slot.Field(valueField)
		return value, slot.Field(presentField).Bool() || !value.IsNil()
	case slot.CanInt(), slot.CanUint(), slot.CanFloat(), slot.Kind() == reflect.Bool, slot.Kind() == reflect.String:
		// Its default is Go's zero value.
		return slot, true
	}
	return reflect.Indirect(slot), !slot.IsNil()
}

// set marks the field as given in a struct, and returns the place for its value.
func (f *Field) set(record reflect.Value) reflect.Value {
	if !f.isStored() {
		return reflect.Value{}
	}
	slot := record.Field(f.index)
	switch {
	case f.isRequired():
		return slot
	case f.typ.kind == literalKind:
		slot.SetBool(true)
		return slot
	case f.typ.resolve().kind == nullableKind:
		slot.Field(presentField).SetBool(true)
		return slot.Field(valueField)
	}
	return allocate(slot)
}

// outgoing is like get, with the default in place of a field that was left out.
func (f *Field) outgoing(record reflect.Value) (reflect.Value, bool) {
	value, isGiven := f.get(record)
	if isGiven || f.isOptional {
		return value, isGiven
	}
	value = f.set(reflect.New(record.Type()).Elem())
	return value, new(jsonReader).read(f.typ, &f.fallback, value) == nil
}

// allocate returns the place for a value that is held either directly or through a pointer.
func allocate(slot reflect.Value) reflect.Value {
	if slot.Kind() != reflect.Pointer {
		return slot
	}
	slot.Set(reflect.New(slot.Type().Elem()))
	return slot.Elem()
}

func (t *Type) fieldIndex(name string) int {
	return slices.IndexFunc(t.fields, func(f Field) bool { return f.name == name })
}

// A rule says how many groups of optional fields may be there.
type rule struct {
	phrase      string
	least, most int
	groups      [][]string
}

// ExactlyOne adds a rule to a struct. The fields of a group come together or not at all.
func (t *Type) ExactlyOne(groups ...[]string) *Type { return t.ruled(rule{"exactly", 1, 1, groups}) }

// AtMostOne is like [Type.ExactlyOne].
func (t *Type) AtMostOne(groups ...[]string) *Type { return t.ruled(rule{"at most", 0, 1, groups}) }

// AtLeastOne is like [Type.ExactlyOne].
func (t *Type) AtLeastOne(groups ...[]string) *Type {
	return t.ruled(rule{"at least", 1, len(groups), groups})
}

func (t Type) ruled(r rule) *Type {
	t.rules = append(slices.Clip(t.rules), r)
	return &t
}

func (t *Type) checkRules(record reflect.Value) *Invalid {
	isGiven := func(name string) bool {
		_, isGiven := t.fields[t.fieldIndex(name)].get(record)
		return isGiven
	}
	for _, rule := range t.rules {
		if !rule.holds(isGiven) {
			var groups []string
			for _, group := range rule.groups {
				groups = append(groups, strings.Join(group, " + "))
			}
			return invalid("must have %s one of (%s)", rule.phrase, strings.Join(groups, ", "))
		}
	}
	return nil
}

func (r rule) holds(isGiven func(string) bool) bool {
	started := 0
	for _, group := range r.groups {
		if slices.ContainsFunc(group, isGiven) {
			if slices.ContainsFunc(group, func(name string) bool { return !isGiven(name) }) {
				return false
			}
			started++
		}
	}
	return r.least <= started && started <= r.most
}
