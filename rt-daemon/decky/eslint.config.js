import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ["src/**"] })),
  {
    ...reactHooks.configs["recommended-latest"],
    files: ["src/*.ts", "src/*.tsx"],
    languageOptions: { parserOptions: { projectService: true } },
  },
  { files: ["tests/*.js"], languageOptions: { globals: globals.node } },
];
