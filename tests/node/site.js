// site.js LDP HOSTILE MANUAL: tries three generated sites in Chromium, straight from their folders.
// With SCREENSHOTS set to a folder, it saves pictures there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [ldp, hostile, manual] = process.argv.slice(2);
const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const browser = await chromium.launch({ executablePath, args });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, colorScheme: "light" });
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => faults.push(message.text()));
page.on("dialog", (dialog) => faults.push(dialog.message()));
page.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));

const open = (folder, file = "index.html") => page.goto(pathToFileURL(`${folder}/${file}`).href);
const target = () => page.locator(":target").textContent();
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
const picture = (name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });

/** Every link and picture of every page leads somewhere. It gives how many there are. */
async function checkLinks(folder) {
  const [places, links] = [new Set(), []];
  for (const file of readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".html"))) {
    await open(folder, file);
    const ids = await page.$$eval("[id]", (all) => all.map(({ id }) => id));
    assert.equal(new Set(ids).size, ids.length, `${file} repeats an ID`);
    for (const id of ids) places.add(`${page.url()}#${id}`);
    links.push(...(await page.$$eval("a, img", (all) => all.map((each) => each.href ?? each.src))));
  }
  const root = pathToFileURL(`${folder}/`).href;
  links.push(...(await page.evaluate(() => searchIndex.map(({ url }) => url))).map((url) => root + url));
  for (const link of links.filter((link) => !link.startsWith("https://"))) {
    const { hash } = new URL(link);
    assert(link.startsWith(root) && (hash ? places.has(link) : existsSync(fileURLToPath(link))), link);
  }
  return links.length;
}

assert((await checkLinks(ldp)) > 500);
await picture("wide-top");

await page.keyboard.press("/");
await page.keyboard.type("input.click");
assert.equal(await page.locator(".results b").first().textContent(), "operation input.click");
await picture("wide-search");
await page.keyboard.press("Enter");
assert.equal(await target(), "operation input.click");
assert(await page.locator(".results").isHidden());
await page.getByRole("searchbox").fill("EXACT version");
assert((await page.locator(".results b").allTextContents()).includes("struct Execute"), "it searches the docs too");
await page.getByRole("searchbox").fill("no such words");
assert.equal(await page.locator(".results").textContent(), "Nothing matches.");
await page.getByRole("searchbox").fill("");

const calls = page.locator(":target ~ .calls").first();
for (const [language, call] of [
  ["Rust", ".input_click("],
  ["TypeScript", "client.inputClick("],
  ["Go", "client.InputClick(ctx"],
  ["Python", "client.input_click("],
]) {
  await calls.getByRole("button", { name: language }).click();
  assert((await calls.innerText()).includes(call), language);
  assert.equal(await calls.locator("pre:visible").count(), 1);
}
await picture("wide-light");
await page.locator(":target ~ .table a", { hasText: "Locator" }).first().click();
assert.equal(await target(), "struct Locator");

const light = await background();
await page.emulateMedia({ colorScheme: "dark" });
assert.notEqual(await background(), light);
await picture("wide-dark");
await page.getByRole("button", { name: "Theme" }).click();
await page.reload();
assert.equal(await background(), light, "the reader's choice outlasts the page");
assert.equal(await page.locator(".calls pre:visible").first().getAttribute("data-language"), "Python");

await page.setViewportSize({ width: 375, height: 740 });
assert(!(await overflows()) && (await page.locator("nav").isHidden()));
await page.getByRole("button", { name: "Menu" }).click();
await picture("narrow-menu");
await page.locator("nav").getByRole("link", { name: "tree.dump" }).click();
assert.equal(await target(), "method tree.dump");
assert(await page.locator("nav").isHidden());
await picture("narrow");

await checkLinks(hostile);
await page.getByRole("searchbox").fill("injected");
assert((await page.locator(".results a").count()) > 3);
assert.equal(await page.locator("body :is(script, img, iframe, style, marquee, [onerror], [onclick])").count(), 0);
assert.equal(await page.locator("#injected, [href^='javascript']").count(), 0);
assert((await page.locator("main").innerText()).includes("<script>alert('injected')</script>"));

assert((await checkLinks(manual)) > 2000);
await open(manual);
assert(!(await overflows()));
await page.setViewportSize({ width: 1280, height: 900 });
await page.getByRole("searchbox").fill("testing a gui");
await page.keyboard.press("Enter");
await page.waitForURL(/docs\/python.html#testing-a-gui$/);
await picture("manual");

assert.deepEqual(faults, []);
await browser.close();
console.log("sound");
