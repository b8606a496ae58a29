// Subscribes this browser to notifications, and submits the subscription. It builds on keepword.js.
"use strict";

const BROWSERS = { "Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "Safari": "Safari" };
const DEVICES = { "Android": "Android", "iPhone": "iPhone", "iPad": "iPad", "Windows": "Windows", "Mac": "Mac", "Linux": "Linux" };
const named = (names) => Object.entries(names).find(([sign]) => navigator.userAgent.includes(sign))?.[1];

async function subscribe({ worker, pushKey }) {
  const registration = await navigator.serviceWorker.register(worker);
  while (!registration.active) {
    const starting = registration.installing ?? registration.waiting;
    await new Promise((resolve) => starting.addEventListener("statechange", resolve, { once: true }));
  }
  // A new subscription each time, since the push service may have dropped the one that the browser remembers.
  await (await registration.pushManager.getSubscription())?.unsubscribe();
  return registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: pushKey });
}

on("submit", "[data-push-key]", async (form, event) => {
  event.preventDefault();
  if (!("serviceWorker" in navigator && "PushManager" in window)) return toast(form.dataset.unsupported, "bad");
  if ((await Notification.requestPermission()) !== "granted") return toast(form.dataset.blocked, "bad");
  try {
    const { endpoint, keys } = (await subscribe(form.dataset)).toJSON();
    const name = [named(BROWSERS), named(DEVICES)].filter(Boolean).join(", ");
    const values = { endpoint, browser_key: keys.p256dh, secret: keys.auth, name };
    for (const [field, value] of Object.entries(values)) form.elements[field].value = value;
    form.submit();
  } catch {
    toast(form.dataset.failed, "bad");
  }
});
