// Run from the top of the repository, since ESLint sees nothing above its working directory.

import js from "@eslint/js";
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

export default [
  { ignores: ["workbench/src/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["workbench/src/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...PARSE_MARKUP.map((property) => ({ property, message: "Users' questions are text: use el()." })),
      ],
      "no-restricted-syntax": [
        "error",
        { selector: "Identifier[name='dangerouslySetInnerHTML']", message: "Users' questions are text: use el()." },
      ],
    },
  },
  {
    files: ["workbench/*.js", "workbench/tests/*.js", "deploy/editor/*.js"],
    // Some of a test's functions run in the page.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
