package codec

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

const maxSafeInteger = 1<<53 - 1

type check func(t *Type, value reflect.Value) *Invalid

func (t Type) with(c check) *Type {
	t.checks = append(slices.Clip(t.checks), c)
	return &t
}

// check holds a value to the constraints of this use of its type, but not to those of what it holds.
func (t *Type) check(value reflect.Value) *Invalid {
	if len(t.checks) == 0 {
		return nil
	}
	base := t.resolve()
	if base.kind == nullableKind {
		if value.IsNil() {
			return nil
		}
		base, value = base.inner.resolve(), reflect.Indirect(value)
	}
	for _, check := range t.checks {
		if err := check(base, value); err != nil {
			return err
		}
	}
	return nil
}

func require(holds bool, format string, args ...any) *Invalid {
	if holds {
		return nil
	}
	return invalid(format, args...)
}

// Min is the lower end of @range. A bound is text, because no Go type holds them all.
func (t *Type) Min(bound string) *Type { return t.bounded("at least", bound, 0, +1) }

// Max is the upper end of @range.
func (t *Type) Max(bound string) *Type { return t.bounded("at most", bound, -1, 0) }

// Above is @above.
func (t *Type) Above(bound string) *Type { return t.bounded("above", bound, +1) }

// Below is @below.
func (t *Type) Below(bound string) *Type { return t.bounded("below", bound, -1) }

func (t *Type) bounded(phrase, bound string, allowed ...int) *Type {
	// Only the reading that suits the value is used, and the schema's checker has made sure of that one.
	signed, _ := strconv.ParseInt(bound, 10, 64)
	unsigned, _ := strconv.ParseUint(bound, 10, 64)
	single, _ := strconv.ParseFloat(bound, 32)
	double, _ := strconv.ParseFloat(bound, 64)
	return t.with(func(_ *Type, value reflect.Value) *Invalid {
		var order int
		switch {
		case value.CanInt():
			order = cmp.Compare(value.Int(), signed)
		case value.CanUint():
			order = cmp.Compare(value.Uint(), unsigned)
		case math.IsNaN(value.Float()):
			return invalid("must be a number")
		case value.Kind() == reflect.Float32:
			order = cmp.Compare(value.Float(), single)
		default:
			order = cmp.Compare(value.Float(), double)
		}
		return require(slices.Contains(allowed, order), "must be %s %s", phrase, bound)
	})
}

func isSafe(_ *Type, value reflect.Value) *Invalid {
	const problem = "must be within ±(2^53-1)"
	if value.CanUint() {
		return require(value.Uint() <= maxSafeInteger, problem)
	}
	return require(-maxSafeInteger <= value.Int() && value.Int() <= maxSafeInteger, problem)
}

// MinLen is the lower end of @len.
func (t *Type) MinLen(least int64) *Type {
	return t.with(func(t *Type, value reflect.Value) *Invalid {
		count, unit := length(t, value)
		return require(count >= least, "must have at least %d %s, and has %d", least, unit, count)
	})
}

// MaxLen is the upper end of @len.
func (t *Type) MaxLen(most int64) *Type {
	return t.with(func(t *Type, value reflect.Value) *Invalid {
		count, unit := length(t, value)
		return require(count <= most, "must have at most %d %s, and has %d", most, unit, count)
	})
}

func length(t *Type, value reflect.Value) (count int64, unit string) {
	switch t.kind {
	case stringKind:
		return int64(utf8.RuneCountInString(value.String())), "characters"
	case bytesKind:
		return int64(value.Len()), "bytes"
	}
	return int64(value.Len()), "items"
}

// MaxBytes is @max_bytes.
func (t *Type) MaxBytes(most int64) *Type {
	return t.with(func(_ *Type, value reflect.Value) *Invalid {
		count := int64(value.Len())
		return require(count <= most, "must have at most %d bytes, and has %d", most, count)
	})
}

// Unique is @unique. Two items are the same if their JSON is.
func (t *Type) Unique() *Type {
	return t.with(func(t *Type, items reflect.Value) *Invalid {
		seen := map[string]bool{}
		for i := range items.Len() {
			w := jsonWriter{isChecked: true}
			if err := w.write(t.inner, items.Index(i)); err != nil {
				return err.inItem(i)
			}
			if seen[string(w.out)] {
				return invalid("must not repeat an item, and item %d does", i)
			}
			seen[string(w.out)] = true
		}
		return nil
	})
}
