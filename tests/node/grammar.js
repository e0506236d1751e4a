// grammar.js SCHEMA…: reads schemas with the TextMate grammar, in the engine that VS Code uses.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")));
const source = JSON.parse(readFileSync(new URL("../../editors/seam.tmLanguage.json", import.meta.url), "utf8"));
const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => source });
const grammar = await registry.loadGrammar("source.seam");

/** Each token that has a scope, as `text=scope`. */
function read(text) {
  let stack = textmate.INITIAL;
  const found = text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
    stack = ruleStack;
    const scoped = tokens.filter(({ scopes }) => scopes.length > 1);
    return scoped.map((token) => `${line.slice(token.startIndex, token.endIndex)}=${token.scopes.at(-1).slice(0, -5)}`);
  });
  assert.equal(stack.depth, 1, "a bracket or a string is left open");
  return found;
}

assert.deepEqual(read('/// Adds.\nmethod a.error(type?: u32 = 1 @name("/{/\\n"), k: Kind) requires read // why'), [
  "/// Adds.=comment.line.documentation",
  "method=storage.type",
  "a.error=entity.name.function",
  "type=variable.other.property",
  "?=keyword.operator",
  "u32=support.type",
  "==keyword.operator",
  "1=constant.numeric",
  "@name=entity.other.attribute-name",
  '"=string.quoted.double',
  "/{/=string.quoted.double",
  "\\n=constant.character.escape",
  '"=string.quoted.double',
  "k=variable.other.property",
  "Kind=entity.name.type",
  "requires=keyword.other",
  "// why=comment.line.double-slash",
]);

for (const file of process.argv.slice(2)) {
  const text = readFileSync(file, "utf8");
  const tokens = read(text);
  assert(!tokens.some((token) => token.endsWith("=invalid.illegal")), file);
  for (const [, keyword, name] of text.matchAll(/^(method|operation|event|struct|enum|union|type) ([\w.]+)/gm)) {
    const scope = ["method", "operation", "event"].includes(keyword) ? "function" : "type";
    assert(tokens.includes(`${name}=entity.name.${scope}`), `${file}: ${name}`);
  }
}
console.log("read");
