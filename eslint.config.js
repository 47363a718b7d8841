import js from "@eslint/js";
import globals from "globals";

export default [
  // Notes has lints of its own, as the app that it stands for would.
  { ignores: ["**/target/", "**/dist/", "**/gen/", ".tmp/", "**/*.min.js", "fixtures/notes/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["*.js", "fixtures/*/*.js", "fixtures/bench/peers/*.js"], languageOptions: { globals: globals.node } },
  {
    // These share one scope, which only tsc sees whole; it reports a name that none of them defines.
    files: ["harness/src/**/*.js"],
    ignores: ["harness/src/terminal/live/page/*"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off" },
  },
];
