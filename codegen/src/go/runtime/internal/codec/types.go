// Package codec writes and reads Go values as their schema says, and holds them to its constraints.
//
// Generated code describes each type once, with the functions of this file, while its package is
// initialised. Descriptions never change after that, so any goroutine may use them.
package codec

import (
	"reflect"
	"slices"
)

type kind int

const (
	boolKind kind = iota
	integerKind
	decimalKind
	floatKind
	stringKind
	bytesKind
	jsonKind
	literalKind
	listKind
	arrayKind
	mapKind
	nullableKind
	namedKind
	structKind
	enumKind
	unionKind
)

// A Type describes one use of a schema's type. The width of a number, and the length of an array,
// are those of the Go value that goes with it.
type Type struct {
	kind kind
	// inner is what a container holds, or what a name stands for.
	inner   *Type
	literal JSON
	checks  []check
	secret  bool
	open    bool

	fields []Field
	rules  []rule

	variants []Variant
	tag      string
	untagged bool
}

// The types that hold no other.
var (
	Bool    = &Type{kind: boolKind}
	Integer = &Type{kind: integerKind}
	Float   = &Type{kind: floatKind}
	String  = &Type{kind: stringKind}
	Bytes   = &Type{kind: bytesKind}
	AnyJSON = &Type{kind: jsonKind}
	Empty   = Struct()

	// Decimal is a 64-bit integer, which JSON carries as a string.
	Decimal = &Type{kind: decimalKind}
	// SafeInteger is a 64-bit integer marked @number.
	SafeInteger = Integer.with(isSafe)
)

// definitions can be global because every generated module has its own copy of this package.
var definitions = map[string]*Type{}

// Named refers to a type that is given to [Define], earlier or later.
func Named(name string) *Type {
	if definitions[name] == nil {
		definitions[name] = new(Type)
	}
	return &Type{kind: namedKind, inner: definitions[name]}
}

// Define gives a type its name.
func Define(name string, t *Type) { *Named(name).inner = *t }

// Literal has the one value that this JSON spells.
func Literal(json string) *Type { return &Type{kind: literalKind, literal: mustParse(json)} }

// List is held in a slice.
func List(item *Type) *Type { return &Type{kind: listKind, inner: item} }

// Array is held in an array.
func Array(item *Type) *Type { return &Type{kind: arrayKind, inner: item} }

// Map is held in a map from strings.
func Map(item *Type) *Type { return &Type{kind: mapKind, inner: item} }

// Nullable is held in a pointer, unless the inner type has a nil of its own.
func Nullable(inner *Type) *Type { return &Type{kind: nullableKind, inner: inner} }

// Struct is held in a struct that has its fields in the same order, less those with only one value.
func Struct(fields ...Field) *Type {
	stored := 0
	for i := range fields {
		if fields[i].isStored() {
			fields[i].index = stored
			stored++
		}
	}
	return &Type{kind: structKind, fields: fields}
}

// Enum is held in a string or an int32. Each variant stands at its position.
func Enum(variants ...Variant) *Type { return &Type{kind: enumKind, variants: variants} }

// Union is held in an interface. Each variant stands at its position.
func Union(variants ...Variant) *Type { return &Type{kind: unionKind, variants: variants} }

// Open marks a struct that may have other fields, or an enum that may have other values.
func (t Type) Open() *Type { t.open = true; return &t }

// Secret keeps the value out of [Show].
func (t Type) Secret() *Type { t.secret = true; return &t }

// Tagged makes JSON name a union's variant in this field.
func (t Type) Tagged(field string) *Type { t.tag = field; return &t }

// Untagged makes JSON tell a union's variants apart by their shapes.
func (t Type) Untagged() *Type { t.untagged = true; return &t }

func (t *Type) resolve() *Type {
	for t.kind == namedKind {
		t = t.inner
	}
	return t
}

// A Variant is one alternative of an enum or a union.
type Variant struct {
	name string
	// constant is an enum's string or int64.
	constant any
	goType   reflect.Type
	// payload is nil if the variant carries nothing.
	payload *Type
	// isWrapped says that the payload is the only field of the Go struct, and not the struct itself.
	isWrapped      bool
	isUnrecognized bool
}

// Reserved holds the position of a variant that was removed.
var Reserved Variant

// Name is a variant of an enum that travels as a string.
func Name(name string) Variant { return Variant{name: name, constant: name} }

// Number is a variant of an enum that travels as a number.
func Number(number int64) Variant { return Variant{constant: number} }

// Bare is a variant that carries nothing.
func Bare[T any](name string) Variant { return Variant{name: name, goType: reflect.TypeFor[T]()} }

// Holding is a variant whose payload T itself holds.
func Holding[T any](name string, payload *Type) Variant {
	return Variant{name: name, goType: reflect.TypeFor[T](), payload: payload}
}

// Wrapping is a variant whose payload is the only field of T.
func Wrapping[T any](name string, payload *Type) Variant {
	return Variant{name: name, goType: reflect.TypeFor[T](), payload: payload, isWrapped: true}
}

// Unrecognized ends an open union. The only field of T keeps the JSON of any other variant.
func Unrecognized[T any]() Variant {
	variant := Wrapping[T]("", AnyJSON)
	variant.isUnrecognized = true
	return variant
}

func (v *Variant) isDeclared() bool { return v.goType != nil && !v.isUnrecognized }

func (v *Variant) payloadOf(value reflect.Value) reflect.Value {
	if v.isWrapped {
		return value.Field(0)
	}
	return value
}

// variantOf finds the position and the struct of what a union holds, which may be a pointer to it.
func (t *Type) variantOf(union reflect.Value) (int, reflect.Value, *Invalid) {
	if union.Kind() == reflect.Interface {
		union = union.Elem()
	}
	if value := reflect.Indirect(union); value.IsValid() {
		isHeld := func(v Variant) bool { return v.goType == value.Type() }
		if position := slices.IndexFunc(t.variants, isHeld); position >= 0 {
			return position, value, nil
		}
	}
	return 0, union, invalid("must be set to one of its variants")
}

// VariantName returns the name of a union's variant, or "" for one that the schema lacks.
func (t *Type) VariantName(variant any) string {
	position, _, err := t.resolve().variantOf(valueOf(variant))
	if err != nil {
		return ""
	}
	return t.resolve().variants[position].name
}

// positionOf finds an enum's value. One that an open enum does not know follows the last.
func (t *Type) positionOf(enum reflect.Value) (int, *Invalid) {
	var constant any
	if enum.CanInt() {
		constant = enum.Int()
	} else {
		constant = enum.String()
	}
	position := slices.IndexFunc(t.variants, func(v Variant) bool { return v.constant == constant })
	switch {
	case position >= 0:
		return position, nil
	case t.open:
		return len(t.variants), nil
	}
	var allowed []any
	for _, variant := range t.variants {
		if variant.constant != nil {
			allowed = append(allowed, variant.constant)
		}
	}
	return 0, invalid("must be one of %v", allowed)
}

// carrier is the type that an enum's value travels as.
func carrier(enum reflect.Value) *Type {
	if enum.CanInt() {
		return Integer
	}
	return String
}
