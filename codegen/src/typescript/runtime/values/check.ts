// Checking what a user gives, who may have had no compiler's help.

import { buildStruct, buildVariant, unrecognizedShape } from "./building.js";
import { checkInt, checkItems, checkLimits, checkText } from "./constraints.js";
import { demand, descend, Invalid, within } from "./invalid.js";
import { fillIn } from "./read-json.js";
import { type Choice, isObject, type Shape, type Struct } from "./shapes.js";

/** Gives a copy with its defaults filled in, which a writer can trust. */
export function check(shape: Shape, value: unknown, depth = 0): unknown {
  switch (shape.kind) {
    case "bool":
      demand(typeof value === "boolean", "must be true or false");
      return value;
    case "int":
      checkInt(shape, value);
      return value;
    case "float":
      demand(typeof value === "number", "must be a number");
      return value;
    case "string":
      checkText(value);
      return value;
    case "bytes":
      demand(value instanceof Uint8Array, "must be a Uint8Array");
      return value;
    case "json":
      checkJson(value, 0);
      return value;
    case "nothing":
      return undefined;
    case "literal":
      demand(value === shape.value, `must be ${JSON.stringify(shape.value)}`);
      return value;
    case "list":
      checkItems(value, shape.length);
      return Array.from(value, (item, index) => within(index, () => check(shape.item, item, depth)));
    case "map":
      return checkMap(shape.item, value, depth);
    case "nullable":
      return value === null ? null : check(shape.item, value, depth);
    case "limited": {
      const checked = check(shape.item, value, depth);
      checkLimits(shape.limits, checked);
      return checked;
    }
    case "named":
      return check(shape.get(), value, descend(depth));
    case "struct":
      return checkStruct(shape, value, depth);
    case "enum":
    case "union":
      return checkChoice(shape, value, depth);
  }
}

function checkMap(item: Shape, value: unknown, depth: number): unknown {
  demand(value instanceof Map, "must be a Map");
  const checked = new Map<string, unknown>();
  for (const [key, entry] of value) {
    within("(a key)", () => checkText(key));
    checked.set(
      key,
      within(key, () => check(item, entry, depth)),
    );
  }
  return checked;
}

function checkStruct(struct: Struct, value: unknown, depth: number): unknown {
  demand(isObject(value), "must be an object");
  const names = struct.fields.map(({ name }) => name);
  const unknown = Object.keys(value).find((key) => !names.includes(key) && value[key] !== undefined);
  if (unknown !== undefined && !struct.open) {
    throw new Invalid(`is not a field; the fields are ${names.join(", ") || "none"}`, [unknown]);
  }
  return buildStruct(struct, (field) => {
    const given = value[field.name];
    const checkField = (): unknown => (given === undefined ? fillIn(field) : check(field.shape, given, depth));
    return within(field.name, checkField, field.secret);
  });
}

function checkChoice(choice: Choice, value: unknown, depth: number): unknown {
  const { kind, ...rest } = isObject(value) ? value : {};
  if (kind === null && choice.open !== undefined) {
    return { kind, json: within("json", () => check(unrecognizedShape(choice), rest.json)) };
  }
  const variant = choice.variants.find(({ name }) => name === (choice.kind === "enum" ? value : kind));
  if (!variant) {
    const names = choice.variants.map(({ name }) => `"${name}"`).join(", ");
    throw new Invalid(`must be one of ${names}`, choice.kind === "enum" ? [] : ["kind"]);
  }
  const { fields, value: carried, secret } = variant;
  if (fields) return buildVariant(choice, variant, checkStruct(fields, rest, depth));
  return buildVariant(choice, variant, carried && within("value", () => check(carried, rest.value, depth), secret));
}

/** Refuses what `JSON.stringify` would change or drop, but for a member that is `undefined`. */
function checkJson(value: unknown, depth: number): void {
  if (typeof value === "string") {
    checkText(value);
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) within(index, () => checkJson(item, descend(depth)));
  } else if (isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    for (const [key, item] of Object.entries(value)) {
      within("(a key)", () => checkText(key));
      if (item !== undefined) within(key, () => checkJson(item, descend(depth)));
    }
  } else {
    const isScalar = value === null || typeof value === "boolean" || Number.isFinite(value);
    demand(isScalar, "must be JSON: null, a boolean, a finite number, a string, an array or a plain object");
  }
}
