// The console's script. Templates opt in with data attributes, since pages have no inline script.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const texts = document.getElementById("texts").dataset; // In the page's language.

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

let toastTimer;
function toast(text, tone = "plain") {
  const box = document.getElementById("toast");
  box.className = `toast notice ${tone}`;
  box.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), tone === "bad" ? 8000 : 2000);
}

// Live regions. An element with an id and data-live="topic …" is drawn again when the server
// announces one of its topics. Morphing keeps focus, scroll, typed text and open details.
// A region that has no topic can poll instead, with data-every="seconds".

let stream = null;
let refreshing = false;
let stale = false;

async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale) {
      stale = false;
      const address = location.href;
      const response = await fetch(address, { headers: { "X-Live": "true" } });
      if (response.redirected) return location.assign(response.url);
      const page = await response.text();
      if (address !== location.href) stale = true; // A search has moved on meanwhile.
      else if (response.ok) morph(new DOMParser().parseFromString(page, "text/html"));
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  } catch {
    // The server is unreachable. The stream reconnects, and its first event refreshes the page.
  } finally {
    refreshing = false;
  }
}

// A box with data-keeps-place="selector" that has been scrolled keeps the first such item in view where it is.
function rememberPlace(box) {
  const top = box.getBoundingClientRect().top;
  const inView = all(box.dataset.keepsPlace, box).filter((item) => item.getBoundingClientRect().bottom > top);
  const before = Math.abs(box.scrollTop) > 1 ? inView.map((item) => [item, item.getBoundingClientRect().top]) : [];
  return () => {
    // The median passes over an item that has itself moved, such as a row that went to the top.
    const shifts = before.slice(0, 3).filter(([item]) => item.isConnected).map(([item, was]) => item.getBoundingClientRect().top - was);
    if (shifts.length) box.scrollTop += shifts.sort((a, b) => a - b)[(shifts.length - 1) >> 1];
  };
}

function morph(page) {
  const focused = document.activeElement;
  const places = all("[data-keeps-place]").map(rememberPlace);
  for (const region of all("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh) continue;
    const beforeAttributeUpdated = (name, element) => name !== "open" && !isUnsavedInput(name, element);
    const ignoreActiveValue = document.activeElement.matches("input, textarea");
    Idiomorph.morph(region, fresh, { ignoreActiveValue, callbacks: { beforeAttributeUpdated } });
    htmx.process(region);
  }
  if (document.activeElement !== focused && focused.isConnected) focused.focus({ preventScroll: true });
  for (const restore of places) restore();
  restoreDrafts();
  showUnread();
  drawnAt = performance.now();
  if (!stream?.url.endsWith(`?${topics()}`)) listen();
}

for (const region of all("[data-every]")) {
  setInterval(() => document.hidden || refresh(), region.dataset.every * 1000);
}

// Container readings are marked stale by a local timer, so they turn grey even if the server stops sending.
let drawnAt = performance.now();
setInterval(() => {
  for (const each of all("[data-fresh-for]")) {
    each.toggleAttribute("data-stale", performance.now() - drawnAt >= each.dataset.freshFor * 1000);
  }
}, 500);

function topics() {
  const names = new Set(all("[data-live]").flatMap((region) => region.dataset.live.match(/\S+/g) ?? []));
  return names.size ? String(new URLSearchParams([...[...names].map((name) => ["topic", name]), ...shopScope()])) : "";
}

const shopScope = () => [...new URLSearchParams(location.search)].filter(([name]) => name === "shops");

// The unread count, in the navigation and the tab's title. It is asked for, since a hidden tab has no stream.

const UNREAD_SECONDS = 10;
const plainTitle = document.title;
const unread = document.getElementById("unread");

function showUnread() {
  document.title = unread?.textContent ? `(${unread.textContent}) ${plainTitle}` : plainTitle;
}

async function countUnread() {
  const response = await fetch(`${unread.dataset.from}?${new URLSearchParams(shopScope())}`, { redirect: "error" });
  if (response.ok) unread.textContent = await response.text();
  showUnread();
}

showUnread();
if (unread) setInterval(() => countUnread().catch(() => {}), UNREAD_SECONDS * 1000);

function listen() {
  stream?.close();
  if (document.hidden || !topics()) return;
  stream = new EventSource(`${document.body.dataset.events}?${topics()}`);
  stream.onmessage = refresh;
  // The browser reconnects after a lost connection, but gives up after an error page.
  stream.onerror = ({ target }) => target.readyState === EventSource.CLOSED && setTimeout(listen, 3000);
}

document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", () => stream?.close());
addEventListener("pageshow", listen);

// A button with data-confirm asks first.
on("submit", "form", (_form, event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Drafts. What is typed into a form stays in this tab until the form is saved, so no link, other
// button, reload or expired session loses it. Secrets are never stored, so leaving asks first.
// A form with autocomplete="off" keeps no draft.

const FORMS = "#main :is(form[method=post], form.composer)";
const SECRETS = "[type=password], [autocomplete=off]";
const editedForms = new WeakSet();
let submittedForm = null;

const isCheckable = (field) => field.type === "checkbox" || field.type === "radio";
const nameOf = (field) => (isCheckable(field) ? `${field.name}=${field.value}` : field.name);
const contentOf = (field) => (isCheckable(field) ? field.checked : field.value);
const keepsDraft = (form) => form?.matches(FORMS) && form.getAttribute("autocomplete") !== "off";
const readDraft = (key) => JSON.parse(sessionStorage.getItem(key)) ?? {};

function draftKey(form) {
  const address = new URL(form.getAttribute("action") ?? form.getAttribute("hx-post") ?? "", location.href);
  return `draft ${document.getElementById("main").dataset.user} ${address.pathname} ${draftFields(form)[0]?.name}`;
}

// A box that confirms something has to be ticked anew each time.
function draftFields(form) {
  const left = `${SECRETS}, [type=hidden], [type=file], [type=checkbox][required]`;
  return all(":is(input, textarea, select)[name]", form).filter((field) => !field.matches(left));
}

function isUnsavedInput(attribute, element) {
  const isField = element.matches("textarea, option, input:not([type=hidden])");
  return isField && editedForms.has(element.form) && ["value", "checked", "selected"].includes(attribute);
}

function fill(field, text) {
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

on("input", FORMS, (form, { target }) => {
  editedForms.add(form);
  submittedForm = null;
  if (!keepsDraft(form)) return;
  const draft = readDraft(draftKey(form));
  for (const field of draftFields(form)) if (field.name === target.name) draft[nameOf(field)] = contentOf(field);
  // Keep the revision that was edited, so that saving a restored draft detects other people's changes.
  draft.revision = form.elements.revision?.value;
  sessionStorage.setItem(draftKey(form), JSON.stringify(draft));
});

on("reset", FORMS, (form) => sessionStorage.removeItem(draftKey(form)));

on("submit", FORMS, (form, event) => {
  submittedForm = form;
  if (!event.defaultPrevented) sessionStorage.setItem("submitted", draftKey(form));
});

on("submit", "[data-sign-out]", () => sessionStorage.clear());

on("click", "[data-discard-draft]", (button) => {
  button.form.reset();
  location.assign(location.pathname + location.search);
});

addEventListener("beforeunload", (event) => {
  const unsent = all(FORMS).filter((form) => editedForms.has(form) && form !== submittedForm);
  const secrets = unsent.flatMap((form) => all(`:is(${SECRETS})[name]:not([autocomplete=current-password])`, form));
  if (secrets.some((field) => field.value !== field.defaultValue)) event.preventDefault();
});

function restoreDrafts() {
  for (const form of all(FORMS).filter((form) => keepsDraft(form) && !editedForms.has(form))) {
    const draft = readDraft(draftKey(form));
    const changed = draftFields(form).filter((field) => (draft[nameOf(field)] ?? contentOf(field)) !== contentOf(field));
    if (!changed.length) continue;
    editedForms.add(form);
    for (const field of changed) field[isCheckable(field) ? "checked" : "value"] = draft[nameOf(field)];
    if (draft.revision) form.elements.revision.value = draft.revision;
    if (form.matches(".composer")) continue;
    (form.querySelector(":scope > .body") ?? form).prepend(document.getElementById("draft-notice").content.cloneNode(true));
    form.closest("details")?.setAttribute("open", "");
  }
}

// A form was saved if the page after it is one of the console's, and shows no error.
const submittedKey = sessionStorage.getItem("submitted");
const shownAgain = all(FORMS).find((form) => draftKey(form) === submittedKey);
const isRefused = document.querySelector(".errorlist, .notices .bad, form .notice.bad, [data-refused]");
sessionStorage.removeItem("submitted");
if (document.getElementById("main") && !isRefused) sessionStorage.removeItem(submittedKey);
else if (shownAgain?.querySelector(".errorlist, .notice.bad")) editedForms.add(shownAgain); // The server has refilled it.
restoreDrafts();

// A long list of boxes to tick, with a filter, buttons for all that are shown, and a count.

const unaccented = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("đ", "d");

function countTicked() {
  for (const count of all("[data-ticked]")) count.textContent = all(".pick :checked", count.closest("form")).length;
}

on("input", "[data-filter]", (box) => {
  for (const row of all(".pick", box.form)) row.hidden = !unaccented(row.textContent).includes(unaccented(box.value.trim()));
});
on("keydown", "[data-filter]", (_box, event) => event.key === "Enter" && event.preventDefault());
on("click", "[data-tick]", (button) => {
  for (const box of all(".pick:not([hidden]) [type=checkbox]", button.form)) box.checked = button.dataset.tick === "all";
  countTicked();
});
on("change", ".pick", countTicked);

// Small conveniences.

for (const tab of all(".tabs [aria-current=page]")) tab.scrollIntoView({ block: "nearest", inline: "nearest" });

on("click", "[data-copy]", (button) =>
  navigator.clipboard.writeText(button.dataset.copy).then(
    () => toast(texts.copied),
    () => toast(texts.notCopied, "bad"),
  ),
);

on("click", "[data-set-theme]", (button) => {
  document.documentElement.dataset.theme = button.dataset.setTheme;
  document.cookie = `keepword_theme=${button.dataset.setTheme}; path=/; max-age=31536000; samesite=lax`;
  for (const each of all("[data-set-theme]")) each.setAttribute("aria-pressed", each === button);
});

on("change", "input[data-max-bytes]", (input) => {
  const limit = Number(input.dataset.maxBytes);
  const tooLarge = [...input.files].some((file) => file.size > limit);
  input.setCustomValidity(tooLarge ? texts.tooLarge.replace("{size}", Math.round(limit / 2 ** 20)) : "");
  input.reportValidity();
});

on("change", "select[data-fills]", (list) => list.value && fill(list.form.elements[list.dataset.fills], list.value));

// Choosing in the last of a field's lists adds an empty one after it.
on("change", "select[data-another]:last-of-type", (list) => {
  if (!list.value) return;
  const another = list.cloneNode(true);
  another.removeAttribute("id");
  another.ariaLabel = list.parentElement.querySelector("label").textContent;
  another.options[0].text = list.dataset.another;
  another.value = "";
  list.after(another);
});

// Clear a model's test result or model list when the provider, address or key changes.
on("input", "[name=provider], [name=model_url], [name=model_key]", () => document.getElementById("model-checked")?.replaceChildren());

on("keydown", ".composer textarea", (box, event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  box.form.requestSubmit();
});

// The box empties at once, so that the next message can be typed, and gets its text back if sending fails.
on("htmx:beforeSend", ".composer", (form) => form.reset());
on("htmx:afterRequest", ".composer", (form, { detail }) => {
  const box = form.elements.text;
  if (!detail.successful) fill(box, [detail.requestConfig.parameters.text, box.value].filter(Boolean).join("\n"));
});

document.addEventListener("htmx:sendError", () => toast(texts.noAnswer, "bad"));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast(explained ? xhr.responseText : texts.failed, "bad");
});

// Keyboard shortcuts: Ctrl-K opens the quick search. j and k, or the arrows in that search, move through a list.

const finder = document.getElementById("finder");
on("click", "[data-find]", () => finder.showModal());
on("click", "#finder", (dialog, event) => event.target === dialog && dialog.close());

function moveFocus(items, step, event) {
  event.preventDefault();
  const next = items.indexOf(document.activeElement) + step;
  items[Math.max(0, Math.min(items.length - 1, next))]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (event.key !== "k" || !finder) return;
    event.preventDefault();
    finder.showModal();
  } else if (finder?.open) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) moveFocus(all("input, a", finder), step, event);
    if (event.key === "Enter" && event.target.matches("input")) finder.querySelector("a")?.click();
  } else if (!event.target.matches("input, textarea, select")) {
    const step = { j: 1, k: -1 }[event.key];
    if (step) moveFocus(all(".row-link"), step, event);
  }
});
