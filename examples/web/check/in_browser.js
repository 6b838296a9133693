// Uses the page as a person would, times each module, and posts what it saw to run.mjs.
import { loadSharpener } from "/sharpener.js";

/** Opaque, since a canvas keeps translucent pixels only roughly. */
function noise(width, height) {
  const picture = new ImageData(width, height);
  let state = 1;
  for (let index = 0; index < picture.data.length; index++) {
    state = Math.imul(state, 1664525) + 1013904223;
    picture.data[index] = index % 4 === 3 ? 255 : 64 + (state >>> 25);
  }
  return picture;
}

function result(name, input, amount, output) {
  const [before, after] = [input, output].map((it) => Array.from(it.data));
  return { name, width: input.width, amount, input: before, output: after };
}

async function usePage() {
  const frame = document.body.appendChild(document.createElement("iframe"));
  await new Promise((onload) => Object.assign(frame, { onload, src: "/index.html" }));
  const element = (id) => frame.contentDocument.getElementById(id);
  const send = (id, event) =>
    new Promise((resolve) => {
      new MutationObserver(resolve).observe(element("status"), { childList: true });
      element(id).dispatchEvent(new Event(event));
    });
  const pick = (blob) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([blob], "picture.png"));
    element("file").files = transfer.files;
    return send("file", "change");
  };

  await pick("no picture");
  if (!element("status").textContent.includes("did not work")) throw new Error("no error shown");

  const picture = noise(333, 77);
  const source = new OffscreenCanvas(picture.width, picture.height);
  source.getContext("2d").putImageData(picture, 0, 0);
  const shown = () => {
    const context = element("canvas").getContext("2d");
    const pixels = context.getImageData(0, 0, picture.width, picture.height);
    return result("the page", picture, element("amount").valueAsNumber, pixels);
  };
  await pick(await source.convertToBlob());
  const first = shown();
  element("amount").value = 90;
  await send("amount", "input");
  return [first, shown()];
}

/** The least time of many calls, in milliseconds. The first ones run before V8 has optimised. */
function time(sharpener, picture) {
  sharpener.setPicture(picture);
  let least = Infinity;
  for (let round = 0; round < 12; round++) {
    const start = performance.now();
    for (let call = 0; call < 4; call++) sharpener.sharpen(32);
    least = Math.min(least, (performance.now() - start) / 4);
  }
  return least;
}

async function check() {
  const results = await usePage();
  const times = {};
  for (const name of await (await fetch("/modules")).json()) {
    const sharpener = await loadSharpener(`/${name}`);
    for (const picture of [noise(1, 1), noise(3, 2), noise(67, 35)]) {
      sharpener.setPicture(picture);
      results.push(result(name, picture, 127, sharpener.sharpen(127)));
    }
    times[name] = time(sharpener, noise(1920, 1080));
  }
  return { results, times };
}

const report = await check().catch((error) => ({ error: error.stack }));
await fetch("/report", { method: "POST", body: JSON.stringify(report) });
