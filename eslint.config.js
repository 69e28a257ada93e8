import js from "@eslint/js";
import globals from "globals";

export default [
  {
    ignores: [
      "*/**",
      "!helpers/**",
      "helpers/skiplab/course/lab/extensions/skiplab-slides/",
      "helpers/skiplab/course/book/files/saving.js",
      "helpers/skiplab/lessons/l06_convolutional_resnets/drawing_pad.js",
    ],
  },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
];
