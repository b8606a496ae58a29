// The Inbox's keys, saved replies and memory of where one was. It builds on keepword.js.
"use strict";

// A key presses the control whose data-key it is. Those that change something take Alt, so that typing
// outside the text box by mistake resolves nothing.

const searchBox = document.querySelector(".queue [type=search]");
const isTyping = (element) => element.matches("textarea, select, input:not([type=radio], [type=checkbox])");

function focusOpenRow() {
  document.querySelector(".queue .row-link[aria-current]")?.focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") {
    document.getElementById("assign")?.removeAttribute("open");
    event.target.blur();
    return focusOpenRow();
  }
  if (event.target === searchBox && event.key === "ArrowDown") return moveFocus(all(".queue .row-link"), 1, event);
  if (isTyping(event.target) || event.repeat) return;
  const key = event.altKey ? event.code.replace("Key", "Alt+") : event.key;
  const control = key === "/" ? searchBox : all("[data-key]").find((each) => each.dataset.key === key);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
});

on("click", "[data-shortcuts]", () => document.getElementById("shortcuts").showModal());
on("click", "[data-opens]", (choice) => document.getElementById(choice.dataset.opens).elements.text.focus());

on("keydown", "#assign", (menu, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && menu.open) moveFocus(all("button", menu), step, event);
});
on("htmx:beforeSend", "#assign", (menu) => {
  menu.open = false;
  focusOpenRow();
});
on("click", "body", (_body, { target }) => target.closest("#assign") || document.getElementById("assign")?.removeAttribute("open"));

// Saved replies. A reply that starts with a slash lists those whose name has what follows.

const savedReplies = document.getElementById("saved-replies");
const replyBox = document.getElementById("staff-reply")?.elements.text;
const offered = () => all("li:not([hidden])", savedReplies);

function highlight(option) {
  for (const each of all("li", savedReplies)) each.setAttribute("aria-selected", each === option);
  savedReplies.hidden = !option;
  if (option) replyBox.setAttribute("aria-activedescendant", option.id);
  else replyBox.removeAttribute("aria-activedescendant");
  option?.scrollIntoView({ block: "nearest" });
}

function offer(sought) {
  for (const each of all("li", savedReplies)) {
    each.hidden = !unaccented(each.querySelector("strong")?.textContent ?? "").includes(unaccented(sought));
  }
  highlight(offered()[0]);
}

function insert({ dataset }) {
  if (dataset.address) return location.assign(dataset.address);
  if (replyBox.value.startsWith("/")) replyBox.value = "";
  replyBox.setRangeText(dataset.text, replyBox.selectionStart, replyBox.selectionEnd, "end");
  fill(replyBox, replyBox.value);
  highlight(null);
}

replyBox?.addEventListener("input", () => (replyBox.value.startsWith("/") ? offer(replyBox.value.slice(1)) : highlight(null)));
replyBox?.addEventListener("blur", () => highlight(null));
replyBox?.addEventListener("keydown", (event) => {
  if (savedReplies.hidden || event.isComposing) return;
  const options = offered();
  const at = options.findIndex((each) => each.getAttribute("aria-selected") === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) highlight(options.at((at + step) % options.length));
  else if (event.key === "Enter" || event.key === "Tab") insert(options[at]);
  else if (event.key === "Escape") highlight(null);
  else return;
  event.preventDefault();
  event.stopPropagation(); // Or Enter would send the reply too.
});

on("mousedown", "#saved-replies", (_list, event) => event.preventDefault()); // The reply keeps the focus.
on("click", "#saved-replies li", insert);
on("click", "[data-saved-replies]", () => {
  replyBox.focus();
  offer("");
});

// Opening a conversation loads a page, so the list's position and the other choices are kept here.

const rows = () => document.getElementById("rows");
const place = JSON.parse(sessionStorage.getItem("inbox list"));
if (place?.list === rows().dataset.list) rows().scrollTop = place.top;
addEventListener("pagehide", () => {
  if (rows().offsetParent) sessionStorage.setItem("inbox list", JSON.stringify({ list: rows().dataset.list, top: rows().scrollTop }));
});
focusOpenRow();

const showTrace = document.getElementById("show-trace");
if (showTrace) showTrace.checked = localStorage.getItem("inbox trace") === "true";
on("change", "#show-trace", (box) => localStorage.setItem("inbox trace", box.checked));

if (document.getElementById("note")?.elements.text.value) document.querySelector("[data-opens=note]").checked = true;
