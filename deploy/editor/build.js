// Bundles CodeMirror and Preact, each into one file that the workbench serves, and gathers their licences.
// The result is committed, so that building intentgate needs no Node.js. To make it again:
//
//   npm --prefix deploy/editor ci && npm --prefix deploy/editor run build

import { readFile, writeFile } from "node:fs/promises";

import { build } from "esbuild";

const VENDOR = "../../workbench/src/vendor";

const { metafile } = await build({
  entryPoints: ["codemirror.js", "preact.js"],
  outdir: VENDOR,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome86", "firefox91"],
  banner: { js: "// Bundled by deploy/editor/build.js. Don't edit. LICENSE.txt has its licences." },
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap((file) => file.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
const notices = [];
for (const folder of [...new Set(folders)].sort()) {
  const { name, version } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const licence = await readFile(`${folder}/LICENSE`, "utf8");
  notices.push(`== ${name} ${version} ==\n\n${licence.trim()}\n`);
}
await writeFile(`${VENDOR}/LICENSE.txt`, notices.join("\n"));
