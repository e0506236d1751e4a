// Turning parsed JSON into a schema's values.

import { buildStruct, buildVariant, payloadShape, unrecognizedShape } from "./building.js";
import { checkFinite, checkInt, checkItems, checkLimits, checkText } from "./constraints.js";
import { demand, descend, Invalid, within } from "./invalid.js";
import { type Choice, type Field, isObject, member, type Shape, type Struct, type Variant } from "./shapes.js";

interface Pass {
  depth: number;
  /** Unknown fields are refused, as on an untagged union's first try. */
  isExact: boolean;
  /** What untagged unions have made of each value. Without it, nested ones would take exponential time. */
  tried?: Map<unknown, Attempt[]>;
}

interface Attempt {
  choice: Choice;
  isExact: boolean;
  outcome: unknown;
}

export function readJson(shape: Shape, json: unknown): unknown {
  return read(shape, json, { depth: 0, isExact: false });
}

/** The value of a field that was left out. */
export function fillIn(field: Field): unknown {
  if (field.default !== undefined) return readJson(field.shape, JSON.parse(field.default));
  demand(field.optional === true, "is missing");
  return undefined;
}

function read(shape: Shape, json: unknown, pass: Pass): unknown {
  switch (shape.kind) {
    case "bool":
      demand(typeof json === "boolean", "must be true or false");
      return json;
    case "int": {
      const value = shape.isBig ? readDecimal(json) : json;
      checkInt(shape, value);
      return value;
    }
    case "float":
      demand(typeof json === "number", "must be a number");
      checkFinite(shape.bits, json);
      return json;
    case "string":
      checkText(json);
      return json;
    case "bytes": {
      const bytes = Buffer.from(typeof json === "string" ? json : "", "base64");
      demand(bytes.toString("base64") === json, "must be padded standard base64");
      return new Uint8Array(bytes);
    }
    case "json":
      return json;
    case "nothing":
      demand(isObject(json), "must be an object");
      return undefined;
    case "literal":
      demand(json === shape.value, `must be ${JSON.stringify(shape.value)}`);
      return json;
    case "list":
      checkItems(json, shape.length);
      return json.map((item, index) => within(index, () => read(shape.item, item, pass)));
    case "map":
      demand(isObject(json), "must be an object");
      return new Map(Object.keys(json).map((key) => [key, within(key, () => read(shape.item, json[key], pass))]));
    case "nullable":
      return json === null ? null : read(shape.item, json, pass);
    case "limited": {
      const value = read(shape.item, json, pass);
      checkLimits(shape.limits, value);
      return value;
    }
    case "named":
      return read(shape.get(), json, { ...pass, depth: descend(pass.depth) });
    case "struct":
      return readStruct(shape, json, pass);
    case "enum":
    case "union":
      if (shape.untagged) return readUntagged(shape, json, pass);
      return shape.tag === undefined ? readNamed(shape, json, pass) : readTagged(shape, shape.tag, json, pass);
  }
}

function readDecimal(json: unknown): bigint {
  demand(typeof json === "string" && /^(0|-?[1-9]\d{0,19})$/.test(json), 'must be a decimal string, such as "42"');
  return BigInt(json);
}

function readStruct(struct: Struct, json: unknown, pass: Pass): unknown {
  demand(isObject(json), "must be an object");
  if (pass.isExact && !struct.open) {
    const unknown = Object.keys(json).find((key) => !struct.fields.some(({ wire }) => wire === key));
    if (unknown !== undefined) throw new Invalid("is not a field", [unknown]);
  }
  return buildStruct(struct, (field) => {
    const given = member(json, field.wire);
    const readField = (): unknown => (given === undefined ? fillIn(field) : read(field.shape, given, pass));
    return within(field.name, readField, field.secret);
  });
}

function readVariant(choice: Choice, variant: Variant, json: unknown, pass: Pass): unknown {
  const shape = payloadShape(variant);
  return buildVariant(choice, variant, shape && within(variant.name, () => read(shape, json, pass), variant.secret));
}

function unrecognized(choice: Choice, json: unknown): unknown {
  demand(choice.open !== undefined, "is a variant that this client does not know");
  return { kind: null, json: readJson(unrecognizedShape(choice), json) };
}

/** `"name"`, `{"name": payload}`, or a numeric enum's number. */
function readNamed(choice: Choice, json: unknown, pass: Pass): unknown {
  const entries = isObject(json) ? Object.entries(json) : [[json, undefined]];
  const [key, payload] = entries[0] ?? [];
  demand(entries.length === 1 && typeof key === typeof choice.variants[0]?.wire, "must name one variant");
  const variant = choice.variants.find(({ wire }) => wire === key);
  if (!variant) return unrecognized(choice, json);
  const carries = payloadShape(variant) !== undefined;
  demand(carries === (payload !== undefined), carries ? "must carry a value" : "must carry nothing");
  return readVariant(choice, variant, payload, pass);
}

function readTagged(choice: Choice, tag: string, json: unknown, pass: Pass): unknown {
  demand(isObject(json), "must be an object");
  const name = member(json, tag);
  if (typeof name !== "string") throw new Invalid("must name a variant", [tag]);
  const variant = choice.variants.find(({ wire }) => wire === name);
  if (!variant) return unrecognized(choice, json);
  const { [tag]: _, ...fields } = json;
  demand(!pass.isExact || payloadShape(variant) !== undefined || Object.keys(fields).length === 0, "has no fields");
  return readVariant(choice, variant, fields, pass);
}

function readUntagged(choice: Choice, json: unknown, pass: Pass): unknown {
  const tried = pass.tried ?? new Map<unknown, Attempt[]>();
  const attempts = tried.get(json) ?? [];
  tried.set(json, attempts);
  let attempt = attempts.find((each) => each.choice === choice && each.isExact === pass.isExact);
  if (!attempt) {
    // A union that is its own variant finds this, and moves on to the next.
    attempt = { choice, isExact: pass.isExact, outcome: new Invalid("fits no variant") };
    attempts.push(attempt);
    attempt.outcome = firstFit(choice, json, { ...pass, tried });
  }
  if (attempt.outcome instanceof Invalid) throw attempt.outcome;
  // Equal numbers or strings in two places must not become one object.
  if (typeof json !== "object" || json === null) attempts.splice(attempts.indexOf(attempt), 1);
  return attempt.outcome;
}

/** The value, or an `Invalid`. */
function firstFit(choice: Choice, json: unknown, pass: Pass): unknown {
  let nearest: Invalid | undefined;
  for (const isExact of pass.isExact ? [true] : [true, false]) {
    for (const variant of choice.variants) {
      try {
        return readVariant(choice, variant, json, { ...pass, isExact });
      } catch (thrown) {
        if (!(thrown instanceof Invalid)) throw thrown;
        if (!nearest || thrown.path.length > nearest.path.length) nearest = thrown;
      }
    }
  }
  if (choice.open !== undefined) return unrecognized(choice, json);
  return nearest && nearest.path.length > 1 ? nearest : new Invalid("fits no variant");
}
