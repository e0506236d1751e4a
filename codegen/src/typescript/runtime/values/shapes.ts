// A schema's types as data. The generated code builds these, and each encoding reads them.

/** Any JSON value. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A variant of an open enum or union that this client does not know. It can be sent back as it is. */
export interface Unrecognized {
  kind: null;
  json: Json;
}

export interface Int {
  kind: "int";
  bits: number;
  min: bigint;
  max: bigint;
  /** It is a `bigint`, and a decimal string in JSON. */
  isBig: boolean;
}

export interface Field {
  name: string;
  wire: string;
  shape: Shape;
  optional?: true;
  /** As JSON text. */
  default?: string;
  secret?: true;
}

export interface Rule {
  text: string;
  least: number;
  most: number;
  groups: string[][];
}

export interface Struct {
  kind: "struct";
  fields: Field[];
  open?: true;
  rules?: Rule[];
}

export interface Variant {
  name: string;
  /** Its name, or its number in a numeric enum. */
  wire: string | number;
  position: number;
  /** What it carries in `value`. */
  value?: Shape;
  /** What it carries beside `kind`. */
  fields?: Struct;
  secret?: true;
}

export interface Choice {
  /** An enum's values are its variants' names, and a union's are objects. */
  kind: "enum" | "union";
  variants: Variant[];
  /** If it is open, the position at which an unknown variant travels. */
  open?: number;
  tag?: string;
  untagged?: true;
}

export interface Limits {
  min?: number | bigint;
  max?: number | bigint;
  above?: number;
  below?: number;
  /** The value and the bounds are compared as `f32`. */
  single?: true;
  minLen?: number;
  maxLen?: number;
  maxBytes?: number;
  pattern?: string;
  unique?: true;
}

export type Shape =
  | { kind: "bool" | "string" | "bytes" | "json" | "nothing" }
  | Int
  | { kind: "float"; bits: 32 | 64 }
  | { kind: "literal"; value: null | boolean | number | string }
  | { kind: "list"; item: Shape; length?: number }
  | { kind: "map" | "nullable"; item: Shape }
  | { kind: "limited"; item: Shape; limits: Limits }
  | { kind: "named"; get(): Shape }
  | Struct
  | Choice;

/** A shape whose values are `T`. */
export type Type<T> = Shape & { readonly native?: T };

function int(bits: number, isSigned: boolean): Int {
  const count = 1n << BigInt(bits);
  const min = isSigned ? -count / 2n : 0n;
  return { kind: "int", bits, min, max: min + count - 1n, isBig: bits === 64 };
}

const SAFE = BigInt(Number.MAX_SAFE_INTEGER);

export const u8: Shape = int(8, false);
export const u16: Shape = int(16, false);
export const u32: Shape = int(32, false);
export const u64: Shape = int(64, false);
export const i8: Shape = int(8, true);
export const i16: Shape = int(16, true);
export const i32: Shape = int(32, true);
export const i64: Shape = int(64, true);
export const u64Number: Shape = { kind: "int", bits: 64, min: 0n, max: SAFE, isBig: false };
export const i64Number: Shape = { kind: "int", bits: 64, min: -SAFE, max: SAFE, isBig: false };
export const f32: Shape = { kind: "float", bits: 32 };
export const f64: Shape = { kind: "float", bits: 64 };
export const bool: Shape = { kind: "bool" };
export const string: Shape = { kind: "string" };
export const bytes: Shape = { kind: "bytes" };
export const json: Shape = { kind: "json" };
/** No parameters or no result: `undefined` here, and `{}` on the wire. */
export const nothing: Shape = { kind: "nothing" };

export const literal = (value: null | boolean | number | string): Shape => ({ kind: "literal", value });
export const list = (item: Shape): Shape => ({ kind: "list", item });
export const array = (item: Shape, length: number): Shape => ({ kind: "list", item, length });
export const map = (item: Shape): Shape => ({ kind: "map", item });
export const nullable = (item: Shape): Shape => ({ kind: "nullable", item });
export const limited = (item: Shape, limits: Limits): Shape => ({ kind: "limited", item, limits });

/** It is defined on first use, so types may refer to each other in any order. */
export function named<T>(define: () => Shape): Type<T> {
  let shape: Shape | undefined;
  return { kind: "named", get: () => (shape ??= define()) };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A member of a peer's object, and never one that it inherits. */
export function member(object: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}
