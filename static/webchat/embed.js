// Adds Keepword's web chat to a page: <script async src="…/embed.js" data-chat="ID"></script>
// It defines no global, and its styles stay within its own shadow root. The launcher appears only once the
// chat has loaded, so a site that is not allowed, or a chat that is switched off, shows nothing.
(() => {
  "use strict";

  const { src, dataset } = document.currentScript;
  const address = new URL(`/chat/${encodeURIComponent(dataset.chat)}/`, src);
  const STORE = `keepword ${dataset.chat}`;
  const SMALL = "(max-width: 520px), (max-height: 520px)";
  const BUBBLE = "M7.9 20A9 9 0 1 0 4 16.1L2 22Z";
  const CHEVRON = "m6 9 6 6 6-6";
  const STYLE = `
    :host { all: initial !important; }
    @media print { :host { display: none !important; } }
    button, iframe { position: fixed; z-index: 2147483000; right: 20px; box-sizing: border-box; border: 0; }
    button { bottom: 20px; display: grid; place-items: center; width: 56px; height: 56px; padding: 0; border-radius: 50%;
      background: #3e63dd; color: #fff; cursor: pointer; box-shadow: 0 2px 6px #0002, 0 8px 28px #0003; }
    button[hidden], span:empty { display: none; }
    button:hover { scale: 1.06; }
    button:focus-visible { outline: 2px solid #3e63dd; outline-offset: 2px; box-shadow: 0 0 0 2px #fff; }
    svg { width: 26px; height: 26px; fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
    span { position: absolute; top: -3px; right: -3px; min-width: 20px; border-radius: 10px; background: #ce2c31; font: 600 12px/20px system-ui, sans-serif; }
    iframe { bottom: 88px; width: 400px; height: min(704px, 100% - 108px); border-radius: 20px; box-shadow: 0 0 0 1px #8884, 0 12px 48px #0003;
      visibility: hidden; opacity: 0; scale: 0.96; transform-origin: bottom right; }
    iframe.shown { visibility: visible; opacity: 1; scale: none; }
    @media (prefers-reduced-motion: no-preference) { button, iframe { transition: opacity 0.16s, scale 0.16s; } }
    @media ${SMALL} {
      iframe { inset: 0; width: 100%; height: 100%; border-radius: 0; }
      button[aria-expanded="true"] { display: none; }
    }`;

  const [svg, path] = ["svg", "path"].map((name) => document.createElementNS("http://www.w3.org/2000/svg", name));
  const [element, frame, launcher, badge] = ["keepword-chat", "iframe", "button", "span"].map((name) => document.createElement(name));
  let [words, unread, isShown] = [{}, 0, false];

  function stored(storage, value) {
    try {
      if (value !== undefined) window[storage].setItem(STORE, JSON.stringify(value));
      return JSON.parse(window[storage].getItem(STORE));
    } catch {
      return null; // Storage is denied, so the chat lasts until the page closes.
    }
  }

  function draw() {
    frame.className = isShown ? "shown" : "";
    launcher.ariaExpanded = String(isShown);
    launcher.ariaLabel = isShown ? words.close : words.open + (unread ? `, ${unread} ${words.unread}` : "");
    badge.textContent = unread || "";
    path.setAttribute("d", isShown ? CHEVRON : BUBBLE);
  }

  function show(shown, takeFocus) {
    isShown = shown;
    draw();
    if (takeFocus) stored("sessionStorage", shown), (shown ? frame : launcher).focus();
    const message = { isShown, kept: stored("localStorage"), takeFocus: takeFocus && shown };
    frame.contentWindow.postMessage(message, address.origin);
  }

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== address.origin) return;
    if (data.kept) stored("localStorage", data.kept);
    if (data.close) show(false, true);
    if ("unread" in data) (unread = data.unread), draw();
    if (data.words) {
      const isFirst = launcher.hidden; // They come again when the chat changes its language.
      [words, frame.title, launcher.hidden] = [data.words, data.words.title, false];
      // It stays open from page to page, unless it would cover them.
      isFirst ? show(Boolean(stored("sessionStorage")) && !matchMedia(SMALL).matches, false) : draw();
    }
  });
  addEventListener("storage", ({ key }) => key === STORE && !launcher.hidden && show(isShown, false));
  launcher.addEventListener("click", () => show(!isShown, true));

  function start() {
    const root = element.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet(); // Unlike a style element, it needs nothing of the site's security policy.
    const lang = dataset.lang || document.documentElement.lang;
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    if (lang) address.searchParams.set("lang", lang);
    [frame.src, frame.referrerPolicy, launcher.hidden, svg.ariaHidden] = [address, "origin", true, "true"];
    svg.setAttribute("viewBox", "0 0 24 24");
    svg.append(path);
    launcher.append(svg, badge);
    root.append(launcher, frame);
    document.body.append(element);
  }

  // After the site's own load, which a slow chat must not hold up.
  document.readyState === "complete" ? start() : addEventListener("load", start);
})();
