import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// What `harness/src/engine/pristine` keeps from the page. A script that used anything else could be broken by it.
const kept = JSON.parse(readFileSync(new URL("harness/src/engine/pristine/names.json", import.meta.url)));
const keptMethods = Object.values(kept.methods).flat();
const otherMethods = [Array, String].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
  .filter((name) => ![...keptMethods, "toString", "values", "search", "length"].includes(name));

/** @param {string[]} allowed */
function pristineRules(allowed) {
  const message = "The page can replace this. Use `window.`, or add it to harness/src/engine/pristine/names.json.";
  const constants = ["undefined", "NaN", "Infinity"];
  const others = Object.keys({ ...globals.builtin, ...globals.browser }).filter((name) => ![...constants, ...allowed].includes(name));
  const call = `/\\.(${keptMethods.join("|")})\\(/`;
  return {
    "no-restricted-globals": ["error", ...others.map((name) => ({ name, message }))],
    "no-restricted-syntax": [
      "error",
      { selector: `CallExpression[callee.property.name=/^(${otherMethods.join("|")})$/]`, message },
      { selector: `Literal[raw=${call}], TemplateElement[value.raw=${call}]`, message: "This text would be rewritten as a call." },
    ],
  };
}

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
    rules: { "no-undef": "off", ...pristineRules([...kept.language, ...kept.viewed]) },
  },
  {
    files: ["harness/src/app/page/{clock,clock-globals,clock-tasks,monitor,requests*,responses}.js", "harness/src/engine/init.js", "harness/src/engine/{channel,embedded}/*.js", "harness/src/terminal/adapters/*.js"],
    rules: pristineRules([...kept.language, ...kept.direct]),
  },
  { files: ["harness/src/engine/pristine/*.js"], rules: pristineRules([]) },
];
