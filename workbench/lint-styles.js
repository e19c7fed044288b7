// Fails on any CSS that a browser in package.json's `browserslist` lacks.

import { readdirSync, readFileSync } from "node:fs";

import DoIUse from "doiuse";
import postcss from "postcss";

/** Those browsers have the parts of these that the page uses. */
const PARTLY_THERE = ["css-boxdecorationbreak", "css-display-contents", "css-overflow", "css-sticky", "multicolumn", "text-decoration"];

const files = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".css"));
const { browserslist } = JSON.parse(readFileSync("package.json", "utf8"));
for (const file of files) {
  const plugin = new DoIUse({ browsers: browserslist, ignore: PARTLY_THERE });
  const result = await postcss([plugin]).process(readFileSync(`src/${file}`), { from: `src/${file}` });
  for (const warning of result.warnings()) {
    console.error(String(warning));
    process.exitCode = 1;
  }
}
