import { loadSharpener } from "./sharpener.js";

const [file, amount, status, canvas] = ["file", "amount", "status", "canvas"].map((id) =>
  document.getElementById(id),
);
const context = canvas.getContext("2d");
const loading = loadSharpener("halide.wasm");
let hasPicture = false;

async function open() {
  if (file.files.length === 0) return;
  const [sharpener, bitmap] = await Promise.all([loading, createImageBitmap(file.files[0])]);
  [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  context.drawImage(bitmap, 0, 0);
  sharpener.setPicture(context.getImageData(0, 0, canvas.width, canvas.height));
  hasPicture = true;
  await draw();
}

async function draw() {
  if (!hasPicture) return;
  const sharpener = await loading;
  const start = performance.now();
  const picture = sharpener.sharpen(amount.valueAsNumber);
  const time = (performance.now() - start).toFixed(1);
  context.putImageData(picture, 0, 0);
  status.textContent = `${canvas.width} x ${canvas.height} pixels in ${time} ms`;
}

function report(error) {
  status.textContent = `That did not work: ${error.message}`;
}

loading.catch(report);
file.addEventListener("change", () => open().catch(report));
amount.addEventListener("input", () => draw().catch(report));
