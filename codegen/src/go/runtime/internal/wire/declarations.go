package wire

import (
	"encoding/json"
	"reflect"
	"unicode/utf8"

	"seamwire.local/runtime/internal/codec"
)

// Declarations are those of a protocol, by their names on the wire. Generated code fills them in.
type Declarations struct {
	Methods map[string]*Method
	// Messages are the notifications, either way, and on the JSON-RPC wire the events too.
	Messages map[string]Data
	Events   map[string]Data
	Errors   map[string]Data
	// Exports have the type of their whole value, which for a collection is a list.
	Exports map[string]*codec.Type
}

// A Method is also an operation.
type Method struct {
	Params, Result *codec.Type
	IsOperation    bool
	// Item is nil unless it yields.
	Item   *codec.Type
	Throws []string
}

// Declare adds an entry to a table, which may be nil.
func Declare[T any](table *map[string]T, name string, entry T) {
	if *table == nil {
		*table = map[string]T{}
	}
	(*table)[name] = entry
}

// Method declares a method.
func (d *Declarations) Method(name string, params, result *codec.Type, throws ...string) {
	Declare(&d.Methods, name, &Method{Params: params, Result: result, Throws: throws})
}

// Operation declares an operation.
func (d *Declarations) Operation(name string, params, item, result *codec.Type, throws ...string) {
	Declare(&d.Methods, name, &Method{Params: params, Result: result, IsOperation: true, Item: item, Throws: throws})
}

// Message declares one of the Messages.
func (d *Declarations) Message(name string, params Data) { Declare(&d.Messages, name, params) }

// Event declares an event of the session wire.
func (d *Declarations) Event(name string, payload Data) { Declare(&d.Events, name, payload) }

// Failure declares an error.
func (d *Declarations) Failure(name string, fields Data) { Declare(&d.Errors, name, fields) }

// Export declares an export.
func (d *Declarations) Export(name string, value *codec.Type) { Declare(&d.Exports, name, value) }

// Data is a type whose Go type the runtime must know, because no caller names it.
type Data struct {
	Type   *codec.Type
	GoType reflect.Type
}

// DataOf pairs T with the name of its description.
func DataOf[T any](name string) Data { return Data{codec.Named(name), reflect.TypeFor[T]()} }

// Decode returns a value of its Go type.
func (d Data) Decode(json codec.JSON) (any, error) {
	value := reflect.New(d.GoType)
	if invalid := codec.DecodeJSON(d.Type, json.OrEmpty(), value.Interface()); invalid != nil {
		return nil, InvalidReply(invalid)
	}
	return value.Elem().Interface(), nil
}

// DecodeError returns a declared error, or nil if these are not its fields.
func (d Data) DecodeError(fields codec.JSON) error {
	value := reflect.New(d.GoType).Interface()
	if codec.DecodeJSON(d.Type, fields.OrEmpty(), value) != nil {
		return nil
	}
	return value.(error)
}

// Decode reads what the server sent.
func Decode[T any](t *codec.Type, json codec.JSON) (T, error) {
	var value, none T
	if invalid := codec.DecodeJSON(t, json, &value); invalid != nil {
		return none, InvalidReply(invalid)
	}
	return value, nil
}

// Encode writes parameters.
func Encode(t *codec.Type, params any) ([]byte, error) {
	text, invalid := codec.EncodeJSON(t, params)
	return text, InvalidParams(invalid)
}

// EncodeRaw writes the parameters of a call by name. None at all stand for an empty object.
func EncodeRaw(method string, params json.RawMessage) ([]byte, error) {
	if method == "" || len(method) > 128 || !utf8.ValidString(method) {
		return nil, Unsendable("is for no method: a name has from 1 to 128 bytes of UTF-8")
	}
	if len(params) == 0 {
		return []byte("{}"), nil
	}
	return Encode(codec.AnyJSON, params)
}

// Quote writes a JSON string.
func Quote(text string) []byte { return codec.AppendString(nil, text) }
