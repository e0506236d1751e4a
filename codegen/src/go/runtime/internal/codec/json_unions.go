package codec

import "reflect"

// record is the struct whose fields stand beside the tag of a tagged union.
func (v *Variant) record() *Type {
	if v.payload == nil {
		return Empty
	}
	return v.payload.resolve()
}

func (t *Type) variantNamed(name string) *Variant {
	for i := range t.variants {
		if variant := &t.variants[i]; variant.isDeclared() && variant.name == name {
			return variant
		}
	}
	return nil
}

// build makes a variant's struct, has its payload read, and puts it in the union.
func (v *Variant) build(union reflect.Value, read func(payload reflect.Value) *Invalid) *Invalid {
	value := reflect.New(v.goType).Elem()
	err := read(v.payloadOf(value))
	if err == nil {
		union.Set(value)
	}
	return err
}

func (r *jsonReader) readUnion(t *Type, json *JSON, target reflect.Value) *Invalid {
	var name string
	switch {
	case t.untagged:
		return r.readUntagged(t, json, target)
	case t.tag != "" && json.Get(t.tag).IsString():
		name = json.Get(t.tag).Text()
	case t.tag != "":
		return invalid("must name a variant").inField(t.tag)
	case json.IsString():
		name = json.Text()
	case json.IsObject() && len(json.Items) == 1:
		name = json.Items[0].Key
	default:
		return invalid("must be a variant's name, or an object with that as its one key")
	}
	variant := t.variantNamed(name)
	if variant == nil {
		return r.keepUnrecognized(t, json, target, invalid("has a variant that the schema lacks"))
	}
	return variant.build(target, func(payload reflect.Value) *Invalid {
		switch {
		case t.tag != "":
			return r.readStruct(variant.record(), json, payload, t.tag)
		case variant.payload == nil:
			return require(json.IsString(), "carries nothing, so it must be a bare name").inField(name)
		case json.IsString():
			return invalid("must carry a value").inField(name)
		}
		return r.read(variant.payload, &json.Items[0], payload).inField(name)
	})
}

// keepUnrecognized returns the refusal unless the union is open.
func (r *jsonReader) keepUnrecognized(t *Type, json *JSON, target reflect.Value, refusal *Invalid) *Invalid {
	last := &t.variants[len(t.variants)-1]
	if !last.isUnrecognized {
		return refusal
	}
	return last.build(target, func(payload reflect.Value) *Invalid { return r.read(AnyJSON, json, payload) })
}

// A guess is the reading of one value as one untagged union. Each is made once, since nested unions
// would otherwise take exponential time.
type guess struct {
	union   *Type
	json    *JSON
	isExact bool
}

type guessed struct {
	variant reflect.Value
	err     *Invalid
}

func (r *jsonReader) readUntagged(t *Type, json *JSON, target reflect.Value) *Invalid {
	key := guess{t, json, r.isExact}
	if known, ok := r.guesses[key]; ok {
		if known.err == nil {
			target.Set(known.variant)
		}
		return known.err
	}
	if r.guesses == nil {
		r.guesses = map[guess]guessed{}
		defer func() { r.guesses = nil }()
	}
	// A variant that is the union itself meets this, and so is passed over.
	r.guesses[key] = guessed{err: invalid("holds nothing but itself")}
	err := r.tryVariants(t, json, target)
	r.guesses[key] = guessed{target.Elem(), err}
	return err
}

// tryVariants takes the first that fits exactly, or else the first that fits but for unknown fields.
func (r *jsonReader) tryVariants(t *Type, json *JSON, target reflect.Value) *Invalid {
	rounds := []bool{true, false}
	if r.isExact {
		rounds = rounds[:1]
	}
	defer func(wasExact bool) { r.isExact = wasExact }(r.isExact)
	var nearest *Invalid
	for _, r.isExact = range rounds {
		nearest = nil
		for i := range t.variants {
			variant := &t.variants[i]
			if !variant.isDeclared() {
				continue
			}
			err := variant.build(target, func(payload reflect.Value) *Invalid {
				return r.read(variant.payload, json, payload)
			})
			if err == nil || r.isTooDeep {
				return err
			}
			if err = err.inField(variant.name); nearest == nil || err.steps > nearest.steps {
				nearest = err
			}
		}
	}
	return r.keepUnrecognized(t, json, target, invalid("fits no variant; the nearest is %.256s", nearest))
}
