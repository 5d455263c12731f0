#!/usr/bin/env node
// Starts the `assay` command from its bundle, with the bytecode that scripts/bundle.mjs kept.
// Under another version of Node, V8 sets that bytecode aside and compiles the text.
const { readFileSync }: typeof import("node:fs") = require("node:fs");
const { Script }: typeof import("node:vm") = require("node:vm");

const filename = `${__dirname}/cli/bundle.cjs`;
const script = new Script(`(function (require, __filename) {${readFileSync(filename, "utf8")}\n})`, {
  filename,
  cachedData: readFileSync(`${__dirname}/cli/bundle.bytecode`),
});
script.runInThisContext()(require, filename);
module.exports = script;
