// Package seamwire has what the generated client shares with every other: its options, its kinds of
// failure, and helpers for fields that may be left out.
package seamwire

// Ptr returns a pointer to value, for a field that is optional, nullable or has a default.
func Ptr[T any](value T) *T { return &value }

// Nullable is a field with three states: absent, null and set. Its zero value is absent.
type Nullable[T any] struct {
	// Present says that the field is there. One that has a Value is sent either way.
	Present bool
	// Value is nil if the field is absent or null.
	Value *T
}

// Set returns a field that has this value.
func Set[T any](value T) Nullable[T] { return Nullable[T]{Present: true, Value: &value} }

// Null returns a field that is null.
func Null[T any]() Nullable[T] { return Nullable[T]{Present: true} }
