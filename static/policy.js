// The policy editor. The form holds the draft, and the server renders a preview of its effects.
// `on`, `all` and `moveFocus` come from keepword.js.
"use strict";

const SEPARATORS = /[\s,;]+/;
const MAX_OPTIONS = 8;
const review = document.getElementById("review");
const spoken = document.getElementById("spoken");
let leaving = false;

const announce = (text, names) => (spoken.textContent = text.replace("{names}", () => names));
const edited = () => htmx.trigger("#preview", "edited");
const isUnpublished = () => Boolean(document.querySelector("[data-unpublished]"));

on("input", "#draft [name]", edited);

// Only derived regions are redrawn, never controls, so a slow response cannot undo what was typed meanwhile.
on("htmx:afterRequest", "#preview", (_preview, { detail }) => {
  if (!detail.successful) return;
  const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
  for (const region of all("[data-derived]")) {
    const fresh = page.getElementById(region.id);
    if (fresh) Idiomorph.morph(region, fresh);
  }
});

on("htmx:confirm", "[name=preset]", (_button, event) => {
  if (isUnpublished() && !confirm(spoken.dataset.askPreset)) event.preventDefault();
});

// The review, and leaving with a draft.

on("htmx:afterSwap", "#review", (_dialog, { target }) => {
  if (target !== review) return; // Only its comparison was drawn again.
  if (!review.open) review.showModal();
  // After a warning, a second Enter must not publish what has not been read.
  const start = review.querySelector("[role=alert]") ? "h2" : "[name=reason]";
  (review.querySelector(start) ?? review.querySelector("h2")).focus();
});
on("click", "[data-close]", () => review.close());
on("htmx:beforeOnLoad", "#review", (_dialog, { detail }) => (leaving ||= !!detail.xhr.getResponseHeader("HX-Redirect")));
on("click", "[data-discard]", (_link, event) => {
  leaving = confirm(spoken.dataset.askDiscard);
  if (!leaving) event.preventDefault();
});
addEventListener("beforeunload", (event) => isUnpublished() && !leaving && event.preventDefault());

// Items: a tool's limits, a list's chips and the rules for tools that are not installed.

function addItem(owner) {
  const template = owner.querySelector("template");
  const item = template.content.firstElementChild.cloneNode(true);
  template.before(item);
  return item;
}

on("click", "[data-add]", (button) => addItem(button.closest("[data-items]")).querySelector("select").focus());

on("click", "[data-remove]", (button) => {
  const item = button.closest("[data-item]");
  item.closest("[data-items]").querySelector("[role=combobox], summary").focus();
  const name = item.querySelector("code")?.textContent;
  announce(name ? spoken.dataset.removed : spoken.dataset.removedLimit, name);
  item.remove();
  edited();
});

// Chips, and their completion.

const entriesOf = (box) => all("[type=hidden]", box.parentElement).map((each) => each.value);
const optionsOf = (box) => document.getElementById(box.getAttribute("aria-controls"));

function addChips(box, text) {
  const typed = text.split(SEPARATORS).map((each) => each.replace(/^["'“‘`[]+|["'”’`\]]+$/g, ""));
  const present = new Set(entriesOf(box));
  const names = [...new Set(typed)].filter((name) => name && !present.has(name));
  for (const name of names) {
    const chip = addItem(box.parentElement);
    chip.querySelector("input").value = chip.querySelector("code").textContent = name;
    chip.querySelector("button").ariaLabel += name;
  }
  box.value = "";
  showOptions(box, []);
  if (!names.length) return;
  announce(spoken.dataset.added, names.join(", "));
  edited();
}

function complete(box) {
  const typed = box.value.trim().toLowerCase();
  const present = new Set(entriesOf(box));
  const known = [...document.getElementById(box.dataset.names).options];
  const matching = known.filter(({ value }) => value.includes(typed) && !present.has(value));
  matching.sort((a, b) => b.value.startsWith(typed) - a.value.startsWith(typed));
  showOptions(box, matching.slice(0, MAX_OPTIONS));
}

function showOptions(box, names) {
  const list = optionsOf(box);
  const options = names.map(({ value, text }, index) => {
    const option = Object.assign(document.createElement("li"), { id: `${list.id}-${index}`, role: "option" });
    option.append(Object.assign(document.createElement("code"), { textContent: value }), ` ${text}`);
    return option;
  });
  list.replaceChildren(...options);
  list.hidden = !options.length;
  box.ariaExpanded = !list.hidden;
  box.removeAttribute("aria-activedescendant");
  list.scrollIntoView({ block: "nearest" });
}

function highlight(box, step) {
  if (optionsOf(box).hidden) complete(box);
  const options = [...optionsOf(box).children];
  const now = options.findIndex((option) => option.ariaSelected === "true");
  const next = options.at((Math.max(now, -step) + step) % options.length);
  for (const option of options) option.ariaSelected = option === next;
  if (next) box.setAttribute("aria-activedescendant", next.id);
}

on("input", ".chips [role=combobox]", (box, event) => {
  if (SEPARATORS.test(box.value) && !event.isComposing) addChips(box, box.value);
  else complete(box);
});

on("paste", ".chips [role=combobox]", (box, event) => {
  const pasted = event.clipboardData.getData("text");
  if (!SEPARATORS.test(pasted)) return;
  event.preventDefault();
  addChips(box, box.value + pasted);
});

on("keydown", ".chips [role=combobox]", (box, event) => {
  if (event.isComposing) return;
  const chosen = optionsOf(box).querySelector("[aria-selected=true] code")?.textContent;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) highlight(box, step);
  else if (event.key === "Enter" || (event.key === "Tab" && chosen)) addChips(box, chosen ?? box.value);
  else if (event.key === "Escape") showOptions(box, []);
  else if (["ArrowLeft", "Backspace"].includes(event.key) && !box.value) all("button", box.parentElement).at(-1)?.focus();
  else return;
  event.preventDefault();
});

on("keydown", ".chips button", (button, event) => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (step) moveFocus(all("button, [role=combobox]", button.closest(".chips")), step, event);
  if (["Delete", "Backspace"].includes(event.key) && !event.repeat) button.click();
});

// Leaving the input adds the typed name, unless it is the whole window that lost focus.
on("focusout", ".chips [role=combobox]", (box) => document.activeElement === box || addChips(box, box.value));

on("mousedown", ".chips", (chips, event) => {
  const box = chips.querySelector("[role=combobox]");
  if (event.target.closest("input, button")) return;
  event.preventDefault();
  box.focus();
  const option = event.target.closest("[role=option]");
  if (option) addChips(box, option.firstChild.textContent);
});
