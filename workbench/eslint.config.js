// Run from the top of the repository, since ESLint sees nothing above its working directory.

import js from "@eslint/js";
import compat from "eslint-plugin-compat";
import globals from "globals";

const PARSE_MARKUP = [
  "innerHTML",
  "outerHTML",
  "insertAdjacentHTML",
  "setHTMLUnsafe",
  "createContextualFragment",
  "parseFromString",
  "write",
];

/** Those that the compat plugin misses. */
const LATER_PROPERTIES = ["timeout", "showModal", "inert", "checkVisibility", "ariaLabel"];

/** Of ES2022. The types in tsconfig.json rule out its methods. */
const LATER_SYNTAX = ["StaticBlock", "BinaryExpression > PrivateIdentifier", "AwaitExpression:not(:function *)", "Literal[regex.flags=/d/]"];

export default [
  { ignores: ["workbench/src/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["workbench/src/**/*.js"],
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    plugins: { compat },
    rules: {
      "compat/compat": "error",
      "no-restricted-properties": [
        "error",
        ...PARSE_MARKUP.map((property) => ({ property, message: "Users' questions are text: use el()." })),
        ...LATER_PROPERTIES.map((property) => ({ property, message: "Chromium 86 or Firefox 91 lacks this." })),
      ],
      "no-restricted-syntax": [
        "error",
        { selector: "Identifier[name='dangerouslySetInnerHTML']", message: "Users' questions are text: use el()." },
        ...LATER_SYNTAX.map((selector) => ({ selector, message: "Chromium 86 lacks this." })),
      ],
    },
  },
  {
    files: ["workbench/src/start.js"],
    languageOptions: { ecmaVersion: 5, sourceType: "script" },
    rules: { "no-var": "off" },
  },
  {
    files: ["workbench/*.js", "workbench/tests/*.js", "deploy/editor/*.js"],
    // Some of a test's functions run in the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
