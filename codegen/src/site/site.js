// @ts-check
// Search, the theme, the menu and the choice of language. The pages can be read without it.

/** @typedef {{ name: string, title: string, page: string, url: string, text: string }} Entry */

const RESULTS = 30;
const root = document.documentElement;

/**
 * Reads a setting, or with a value saves it. A browser may refuse storage to a page in a folder.
 * @param {string} name
 * @param {string} [value]
 * @returns {string | undefined}
 */
function setting(name, value) {
  try {
    if (value) localStorage.setItem(`seamwire.${name}`, value);
    return localStorage.getItem(`seamwire.${name}`) ?? undefined;
  } catch {
    return value;
  }
}

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(selector) {
  return [...document.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);
}

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * Lower is better.
 * @param {Entry} entry
 * @param {string[]} words
 * @returns {number}
 */
function rank(entry, words) {
  const [name, title] = [entry.name.toLowerCase(), entry.title.toLowerCase()];
  if (name === words.join(" ")) return 0;
  if (words.every((word) => title.includes(word))) return name.startsWith(words[0] ?? "") ? 1 : 2;
  const whole = `${title} ${entry.text.toLowerCase()}`;
  return words.every((word) => whole.includes(word)) ? 3 : Infinity;
}

/**
 * @param {Entry} entry
 * @param {string} word
 * @returns {HTMLElement}
 */
function result(entry, word) {
  const start = Math.max(0, entry.text.toLowerCase().indexOf(word) - 30);
  const excerpt = `${start > 0 ? "…" : ""}${entry.text.slice(start, start + 160)}`;
  const link = element("a", element("b", entry.title), " ", element("small", entry.page), element("span", excerpt));
  link.setAttribute("href", root.dataset.root + entry.url);
  return element("li", link);
}

/**
 * @param {HTMLInputElement} input
 * @param {HTMLElement} results
 */
function startSearch(input, results) {
  const show = () => {
    /** @type {Entry[]} */
    const index = Reflect.get(globalThis, "searchIndex") ?? [];
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = index.map((entry) => ({ entry, rank: rank(entry, words) })).filter((each) => each.rank < Infinity);
    const best = found.sort((a, b) => a.rank - b.rank).slice(0, RESULTS);
    results.replaceChildren(...best.map(({ entry }) => result(entry, words[0] ?? "")));
    if (best.length === 0) results.append(element("li", element("p", "Nothing matches.")));
    results.hidden = words.length === 0;
  };
  input.addEventListener("input", show);
  input.addEventListener("focus", show);
  document.addEventListener("click", (event) => {
    if (event.target !== input) results.hidden = true;
  });
  document.addEventListener("keydown", (event) => {
    const links = results.hidden ? [] : [...results.querySelectorAll("a")];
    const stops = [input, ...links];
    const at = stops.findIndex((stop) => stop.matches(":focus"));
    if (event.key === "/" && at !== 0) input.focus();
    else if (event.key === "Escape") results.hidden = true;
    else if (event.key === "Enter" && at === 0) links[0]?.click();
    else if (event.key === "ArrowDown" && at >= 0) stops[at + 1]?.focus();
    else if (event.key === "ArrowUp" && at >= 0) stops[at - 1]?.focus();
    else return;
    event.preventDefault();
  });
}

/** @param {string} language */
function showLanguage(language) {
  for (const code of all(".calls pre")) code.hidden = code.dataset.language !== language;
  for (const tab of all(".calls button")) tab.setAttribute("aria-pressed", `${tab.textContent === language}`);
}

function startLanguages() {
  for (const calls of all(".calls")) {
    const tabs = [...calls.querySelectorAll("pre")].map(({ dataset: { language = "" } }) => {
      const tab = element("button", language);
      tab.addEventListener("click", () => {
        // The calls above change their heights too, which would move this one away.
        const before = tab.getBoundingClientRect().top;
        showLanguage(setting("language", language) ?? language);
        scrollBy(0, tab.getBoundingClientRect().top - before);
      });
      return tab;
    });
    calls.prepend(element("div", ...tabs));
  }
  showLanguage(setting("language") ?? "Rust");
}

function startButtons() {
  document.querySelector(".theme")?.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = setting("theme", (root.dataset.theme || system) === "dark" ? "light" : "dark");
  });
  const menu = document.querySelector(".menu");
  /** @param {boolean} [isOpen] */
  const toggle = (isOpen) => menu?.setAttribute("aria-expanded", `${root.classList.toggle("menu-open", isOpen)}`);
  menu?.addEventListener("click", () => toggle());
  for (const link of all("nav a, .results")) link.addEventListener("click", () => toggle(false));
}

// Before the first paint, so that nothing flashes.
root.classList.add("scripted");
root.dataset.theme = setting("theme") ?? "";

document.addEventListener("DOMContentLoaded", () => {
  const [input, results] = [document.querySelector("input"), all(".results")[0]];
  if (input && results) startSearch(input, results);
  startLanguages();
  startButtons();
  document.querySelector("nav details")?.setAttribute("open", "");
  document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest" });
  document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
});
