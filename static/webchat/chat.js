// The web chat's page. The server renders every message. This script sends, listens for changes and stores the visitor's token.
"use strict";

const [scroller, transcript, sending, trouble, composer, closer, chosen] =
  ["scroll", "transcript", "sending", "trouble", "composer", "close", "chosen"].map((id) => document.getElementById(id));
const box = composer.elements.text;
const words = document.querySelector("main").dataset;
const isFramed = parent !== window;
const STORE = `keepword ${location.pathname}`;
const RETRY_MS = 4000;
const PHOTO_SIDE = 1568;
const photoUrls = new Map(); // By hash. Null while it loads.

let kept = {}; // The visitor's token, and the time of the last reply that they saw.
let { lang } = document.documentElement;
let host = null; // The origin of the page that frames this one.
let isShown = !isFramed;
let listening = null;
let unsent = null;
let attached = null; // The photo that goes with the next message.
let queue = Promise.resolve();
let isRefreshDue = false;

// A frame may be denied all storage, so the page around it keeps the token.

function save(changes) {
  kept = { ...kept, ...changes };
  if (isFramed) return postToParent({ kept });
  try { localStorage.setItem(STORE, JSON.stringify(kept)); } catch { /* It lasts until the page closes. */ }
}

function stored() {
  try { return JSON.parse(localStorage.getItem(STORE)) ?? {}; } catch { return {}; }
}

function postToParent(message) {
  if (host) parent.postMessage(message, host);
}

// Requests go one at a time, so messages keep their order and an older transcript never replaces a newer one.

const enqueue = (job) => (queue = queue.then(job).catch(() => {}));

function request(path, { headers, ...options } = {}) {
  return fetch(`${path}?lang=${lang}`, {
    credentials: "omit",
    signal: AbortSignal.timeout(20000),
    headers: { Authorization: `Bearer ${kept.token ?? ""}`, ...headers },
    ...options,
  });
}

/** Posts, and returns the new transcript. On failure, shows the reason and returns null. */
async function post(path, options) {
  let reason = words.offline;
  try {
    const response = await request(path, { method: "POST", ...options });
    const [text, token] = [await response.text(), response.headers.get("Keepword-Visitor")];
    if (token) save({ token }), listen();
    trouble.textContent = "";
    await follow(response);
    if (response.ok) return text;
    if ([403, 409, 422, 429].includes(response.status)) reason = text;
  } catch { /* The connection is at fault. */ }
  trouble.textContent = reason;
  return null;
}

/** Puts the frame in the language of a transcript, with the words of the page in that language. */
async function follow(response) {
  const wanted = response.headers.get("Content-Language");
  if (!wanted || wanted === lang) return;
  try {
    const html = await (await fetch(`?lang=${wanted}`, { credentials: "omit", signal: AbortSignal.timeout(5000) })).text();
    const page = new DOMParser().parseFromString(html, "text/html");
    if (!page.getElementById("composer")) return;
    const fresh = page.querySelectorAll("[data-worded]");
    document.querySelectorAll("[data-worded]").forEach((element, position) => {
      const { ariaLabel, placeholder, textContent } = fresh[position];
      Object.assign(element, ariaLabel ? { ariaLabel, placeholder } : { textContent });
    });
    Object.assign(words, page.querySelector("main").dataset);
    lang = document.documentElement.lang = page.documentElement.lang;
    postToParent({ words: { ...words, title: document.title } });
  } catch { /* The frame stays as it is until the next transcript. */ }
}

function refresh() {
  if (isRefreshDue || !kept.token) return;
  isRefreshDue = true;
  enqueue(async () => {
    isRefreshDue = false;
    const response = await request("history");
    await follow(response);
    if (response.ok) draw(await response.text());
    else if (response.status === 403) trouble.textContent = await response.text();
    transcript.ariaLive = "polite"; // Only now, so that the history is not read out.
  });
}

/** Listens for changes, and polls if the stream fails. It uses fetch, as EventSource would put the token in the URL. */
async function listen() {
  listening?.abort();
  if (!kept.token || document.hidden) return;
  const { signal } = (listening = new AbortController());
  while (!signal.aborted) {
    try {
      const response = await request("events", { signal });
      if ([204, 403, 404].includes(response.status)) return refresh(); // The visitor, or the chat, is gone.
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let read; !(read = await reader.read()).done; ) if (read.value.includes("data")) refresh();
    } catch { /* Tried again below. */ }
    if (!signal.aborted) refresh();
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

// The scroller is a reversed column, so it stays at the latest message unless the visitor has scrolled.

function draw(html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  for (const time of fresh.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const day = at.toDateString() === new Date().toDateString() ? {} : { day: "numeric", month: "short" };
    time.textContent = at.toLocaleString(lang, { ...day, hour: "numeric", minute: "2-digit" });
  }
  showPhotos(fresh);
  Idiomorph.morph(transcript, [...fresh.children], { morphStyle: "innerHTML" });
  countUnread();
}

/** Gives photos their addresses. They are fetched, as an image's own request would not carry the token. */
function showPhotos(within) {
  for (const image of within.querySelectorAll("[data-photo]")) {
    const hash = image.dataset.photo;
    if (photoUrls.get(hash)) image.src = photoUrls.get(hash);
    else if (!photoUrls.has(hash)) loadPhoto(hash).catch(() => photoUrls.delete(hash));
  }
}

async function loadPhoto(hash) {
  photoUrls.set(hash, null);
  const response = await request(`photos/${hash}`);
  if (!response.ok) throw new Error(response.statusText);
  photoUrls.set(hash, URL.createObjectURL(await response.blob()));
  showPhotos(transcript);
}

/** Scales a picture down to a JPEG, which is quick to send and no longer says where it was taken. */
async function scaled(file) {
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, PHOTO_SIDE / Math.max(picture.width, picture.height));
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, width, height);
  context.drawImage(picture, 0, 0, width, height);
  const base64 = canvas.toDataURL("image/jpeg", 0.9).split(",")[1];
  return { base64, url: URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (each) => each.charCodeAt())])) };
}

function attach(photo) {
  [attached, chosen.hidden] = [photo, !photo];
  if (photo) chosen.querySelector("img").src = photo.url;
}

async function choose(file) {
  try {
    attach(await scaled(file));
    trouble.textContent = "";
  } catch {
    trouble.textContent = words.badPhoto;
  }
  composer.elements.photo.value = "";
  box.focus();
}

function countUnread() {
  const unread = [...transcript.querySelectorAll("[data-at]")].filter((each) => each.dataset.at > (kept.seen ?? ""));
  if (isShown && unread.length) save({ seen: unread.at(-1).dataset.at });
  postToParent({ unread: isShown ? 0 : unread.length });
}

function send(text, photo) {
  // A message that failed may have arrived all the same, so it keeps its id.
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const id = unsent?.text === text && unsent.photo === photo ? unsent.id : [...bytes].map((n) => n.toString(16).padStart(2, "0")).join("");
  const bubbles = [
    photo && Object.assign(document.createElement("img"), { className: "photo", src: photo.url, alt: "" }),
    text && Object.assign(document.createElement("p"), { className: "bubble mine", textContent: text }),
  ].filter(Boolean);
  unsent = null;
  sending.append(...bubbles);
  scroller.scrollTop = 0;
  transcript.ariaLive = "polite";
  enqueue(async () => {
    const body = JSON.stringify({ id, text, photo: photo?.base64 });
    const html = await post("send", { body, headers: { "Content-Type": "application/json" } });
    for (const bubble of bubbles) bubble.remove();
    if (html !== null) return draw(html);
    unsent = { id, text, photo };
    attach(attached ?? photo);
    box.value = [text, box.value].filter(Boolean).join("\n");
  });
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.trim() || attached) send(box.value.trim(), attached);
  attach(null);
  box.value = "";
  box.focus();
});

composer.elements.attach.addEventListener("click", () => composer.elements.photo.click());
composer.elements.photo.addEventListener("change", ({ target }) => target.files.length && choose(target.files[0]));
chosen.querySelector("button").addEventListener("click", () => (attach(null), box.focus()));

box.addEventListener("paste", (event) => {
  const [file] = event.clipboardData.files;
  if (file && !event.clipboardData.getData("text")) choose(file); // A spreadsheet copies a picture of its text too.
});

box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});

transcript.addEventListener("click", (event) => {
  const button = event.target.closest(".choices button");
  if (!button) return;
  const buttons = [...button.parentElement.children];
  (event.detail ? scroller : box).focus(); // These buttons are about to go. A tap must not raise the keyboard.
  for (const each of buttons) each.disabled = true;
  const [path, body] = [`answer/${button.value}`, new URLSearchParams({ [button.name]: "" })];
  enqueue(async () => {
    const html = await post(path, { body });
    for (const each of buttons) each.disabled = false;
    html === null ? refresh() : draw(html);
  });
});

/** Catches up, using any token that another tab stored. No stream is opened until the chat is. */
function resume(fromStore) {
  kept = { ...kept, ...fromStore };
  isShown || listening ? listen() : refresh();
  countUnread();
}

document.addEventListener("visibilitychange", () => resume());

if (isFramed) {
  document.documentElement.classList.add("framed");
  // Only an allowed site can be the parent: the browser enforces `frame-ancestors`.
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent || typeof data?.isShown !== "boolean") return;
    [host, isShown, closer.hidden] = [origin, data.isShown, false];
    resume(data.kept);
    if (data.takeFocus) (matchMedia("(pointer: coarse)").matches ? scroller : box).focus();
  });
  closer.addEventListener("click", () => postToParent({ close: true }));
  addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && postToParent({ close: true }));
  parent.postMessage({ words: { ...words, title: document.title } }, "*");
} else {
  addEventListener("storage", () => stored().token !== kept.token && resume(stored()));
  resume(stored());
  if (!matchMedia("(pointer: coarse)").matches) box.focus();
}
