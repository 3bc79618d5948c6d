// Trunk's last step: bundles the glue, packs the wasm, and moves the release into a folder named by its hash.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { pack } from "./glue/packing.js";

const site = process.env.TRUNK_STAGING_DIR;
if (!site) throw new Error("Trunk runs this script: use `cargo xtask dist`");

/** @type {import("esbuild").BuildOptions} */
const common = { absWorkingDir: import.meta.dirname, bundle: true, minify: true, target: "es2022", outdir: site };

for (const name of readdirSync(site).filter((name) => name.endsWith(".wasm"))) {
  writeFileSync(join(site, name), pack(readFileSync(join(site, name))));
}

const builds = ["mirscope-worker", "mirscope-selector"];
const sizes = Object.fromEntries(builds.map((name) => [name, statSync(join(site, `${name}_bg.wasm`)).size]));

await build({
  ...common,
  entryPoints: { glue: "glue/index.ts" },
  format: "esm",
  splitting: true,
  define: { WASM_BYTES: JSON.stringify(sizes) },
});
await build({ ...common, entryPoints: ["glue/boot.ts"], format: "esm" });
await build({ ...common, entryPoints: ["glue/worker.ts"] });
// wasm-bindgen's scripts come with their comments and long names, and repeat a key of an object.
await build({
  ...common,
  entryPoints: ["mirscope-page", ...builds].map((name) => join(site, `${name}.js`)),
  bundle: false,
  allowOverwrite: true,
  logOverride: { "duplicate-object-key": "silent" },
});
const styles = { ...common, target: ["chrome123", "firefox120", "safari17.5"] };
await build({ ...styles, entryPoints: ["../public/styles/page.css"] });
const written = await build({ ...styles, entryPoints: ["../public/styles/written.css"], write: false });

const files = readdirSync(site)
  .filter((name) => name !== "index.html" && name !== "NOTICE")
  .sort();
const index = readFileSync(join(site, "index.html"), "utf8");
const hash = createHash("sha256").update(index);
for (const name of files) hash.update(name).update(readFileSync(join(site, name)));
const release = `release-${hash.digest("hex").slice(0, 12)}`;

mkdirSync(join(site, release));
for (const name of files) renameSync(join(site, name), join(site, release, name));
writeFileSync(join(site, "index.html"), index.replaceAll("RELEASE/", `${release}/`));

const shared = files.filter((file) => !builds.some((name) => file === `${name}_bg.wasm`));

// Other sites and the browser know these two by name.
const define = {
  RELEASE: JSON.stringify(release),
  FILES: JSON.stringify(shared.map((name) => `${release}/${name}`)),
  WRITTEN_STYLE: JSON.stringify(written.outputFiles[0]?.text),
};
await build({ ...common, entryPoints: ["glue/embed.ts", "glue/service-worker.ts"], define });
