// The objects that readers hand to the user.

import { inspect } from "node:util";
import { checkRules } from "./constraints.js";
import { type Choice, type Field, i32, json, type Shape, type Struct, string, type Variant } from "./shapes.js";

type Fields = Record<string, unknown>;

const HIDDEN = { [inspect.custom]: () => "[secret]" };

/** Makes `console.log` and `util.inspect` leave out these members. */
function hide(object: Fields, names: string[]): Fields {
  if (names.length === 0) return object;
  const shown = (): Fields =>
    Object.fromEntries(Object.entries(object).map(([name, value]) => [name, names.includes(name) ? HIDDEN : value]));
  return Object.defineProperty(object, inspect.custom, { value: shown });
}

function secrets({ fields }: Struct): string[] {
  return fields.filter((field) => field.secret).map((field) => field.name);
}

/** `read` gives `undefined` for a field that is absent. */
export function buildStruct(struct: Struct, read: (field: Field) => unknown): Fields {
  const object: Fields = {};
  for (const field of struct.fields) {
    const value = read(field);
    if (value !== undefined) object[field.name] = value;
  }
  checkRules(struct, object);
  return hide(object, secrets(struct));
}

export function buildVariant(choice: Choice, { name, value, fields, secret }: Variant, payload?: unknown): unknown {
  if (choice.kind === "enum") return name;
  if (fields) return hide({ kind: name, ...(payload as Fields) }, secrets(fields));
  return value ? hide({ kind: name, value: payload }, secret ? ["value"] : []) : { kind: name };
}

export function payloadShape(variant: Variant): Shape | undefined {
  return variant.fields ?? variant.value;
}

/** The shape of the `json` of a variant that is not known. */
export function unrecognizedShape({ kind, variants }: Choice): Shape {
  if (kind === "union") return json;
  return typeof variants[0]?.wire === "number" ? i32 : string;
}

/** The variant of a value that has been checked, and what it carries. An unrecognized one carries its JSON. */
export function takeApart(choice: Choice, value: unknown): [Variant | undefined, unknown] {
  const object: Fields = typeof value === "string" ? { kind: value } : (value as Fields);
  const variant = choice.variants.find(({ name }) => name === object.kind);
  if (!variant) return [undefined, object.json];
  return [variant, variant.fields ? object : object.value];
}
