// Runs the page in headless Chromium, and compares its pixels with those of the native program
// whose path it is given. CHROMIUM names another browser than the `chromium` on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const TIME_LIMIT_MS = 90_000;
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
const FLAGS = `--headless --disable-gpu --disable-quic --no-first-run --disable-sync
  --disable-background-networking --disable-component-update`.split(/\s+/);

const page = new URL("../page/", import.meta.url);
const files = new Map(readdirSync(page).map((it) => [`/${it}`, readFileSync(new URL(it, page))]));
const modules = readdirSync(page).filter((name) => name.endsWith(".wasm"));
files.set("/modules", JSON.stringify(modules));
files.set("/check.js", readFileSync(new URL("in_browser.js", import.meta.url)));
files.set("/check.html", '<!doctype html><body><script type="module" src="check.js"></script>');

async function askBrowser() {
  const server = createServer(async (request, response) => {
    if (request.url === "/report") server.emit("report", await json(request));
    response.statusCode = files.has(request.url) ? 200 : 404;
    response.setHeader("Content-Type", TYPES[extname(request.url)] ?? "text/plain");
    response.end(files.get(request.url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const profile = mkdtempSync(join(tmpdir(), "sharpen-"));
  const url = `http://127.0.0.1:${server.address().port}/check.html`;
  // Chromium does not start as root with its sandbox.
  const sandbox = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const flags = [...FLAGS, ...sandbox, `--user-data-dir=${profile}`, url];
  const browser = spawn(process.env.CHROMIUM ?? "chromium", flags, { timeout: TIME_LIMIT_MS });
  let log = "";
  browser.stderr.on("data", (text) => (log += text));

  const closed = once(browser, "close");
  const noReport = closed.then(() => [{ error: `Chromium ended with no report:\n${log}` }]);
  const [report] = await Promise.race([once(server, "report"), noReport]);
  browser.kill();
  await closed;
  server.close();
  rmSync(profile, { recursive: true, maxRetries: 5 });
  return report;
}

const { error, results, times } = await askBrowser();
assert.ifError(error);
for (const { name, width, amount, input, output } of results) {
  const native = execFileSync(process.argv[2], [width, amount], { input: Buffer.from(input) });
  assert(native.equals(Buffer.from(output)), `${name} differs at width ${width}, by ${amount}`);
  assert(width === 1 || !native.equals(Buffer.from(input)), "nothing was sharpened");
}
console.log(`${results.length} pictures have the native pixels.`);

const table = {};
for (const name of modules) {
  const bytes = files.get(`/${name}`);
  assert.deepEqual(WebAssembly.Module.imports(new WebAssembly.Module(bytes)), [], name);
  const [size, gzipped] = [bytes, gzipSync(bytes)].map((it) => Math.round(it.length / 1000));
  table[name] = { kB: size, "kB gzipped": gzipped, "ms at 1920x1080": +times[name].toFixed(2) };
}
console.table(table);
