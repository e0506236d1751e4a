// Ajv on generated documents. Each verb prints how many things it has checked.
//
//   jsonschema FILE…       each is JSON Schema 2020-12, and all its definitions compile
//   openrpc FILE…          each fits OpenRPC's meta-schema, and its references lead somewhere
//   values FILE TRAFFIC    each value fits its definition, or is refused, as TRAFFIC says

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";

const require = createRequire(import.meta.url);
const read = (path) => JSON.parse(readFileSync(path, "utf8"));

function load(path) {
  const ajv = new Ajv2020({ strictTypes: false }).addSchema(read(path), "document");
  const pointer = (name) => encodeURIComponent(name.replaceAll("~", "~0").replaceAll("/", "~1"));
  return (name) => ajv.getSchema(name ? `document#/$defs/${pointer(name)}` : "document") ?? assert.fail(name);
}

function jsonschema(...paths) {
  for (const path of paths) {
    ["", ...Object.keys(read(path).$defs)].forEach(load(path));
  }
  return paths.length;
}

function openrpc(...paths) {
  // Both meta-schemas name each other as their dialect, which is draft 7.
  const draft7 = ({ $schema, ...schema }) => schema;
  const dialect = draft7(require("@json-schema-tools/meta-schema").jsonSchema);
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(dialect);
  ajv.addSchema({ ...dialect, $id: undefined }, dialect.$id.replace(/\/$/, ""));
  const fits = ajv.compile(draft7(require("@open-rpc/meta-schema").openrpcDocument));
  for (const path of paths) {
    const document = read(path);
    assert(fits(document), `${path}: ${ajv.errorsText(fits.errors)}`);
    assert(!fits({ ...document, methods: [{ name: "has no params" }] }));
    const { methods, components } = document;
    const parts = methods.flatMap((method) => [...method.params, method.result ?? { schema: true }]);
    new Ajv({ strict: false }).compile({ allOf: [true, ...parts.map((part) => part.schema)], components });
  }
  return paths.length;
}

function values(path, trafficPath) {
  const [find, traffic] = [load(path), read(trafficPath)];
  for (const { name, value, fits } of traffic) {
    const validate = find(name);
    assert.equal(validate(value), fits, JSON.stringify({ name, errors: validate.errors, value }));
  }
  return traffic.length;
}

const [verb, ...paths] = process.argv.slice(2);
console.log({ jsonschema, openrpc, values }[verb](...paths));
