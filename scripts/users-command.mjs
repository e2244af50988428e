// Builds the users' commands into one file. lib/cli/one-file/loader.ts says how that is laid out.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { build } from "esbuild";
import { ROOT } from "./run.mjs";

const CLI = join(ROOT, "lib", "cli");
/** These have bundles of their own, since scripts call them again and again. Each further one slows the start of all. */
const OFTEN_CALLED = /** @type {string[]} */ (
  JSON.parse(readFileSync(join(CLI, "one-file", "often-called.json"), "utf8"))
);
/** Each must be imported by its exports' names alone. */
const LAZY_PACKAGES = ["re2js", "yaml", "croner", "numfmt"];

/** @returns {[name: string, entry: string][]} Each imports its command statically, which leaves out far more. */
function entries() {
  const [shown = "", hidden = ""] = readFileSync(join(CLI, "user-commands.ts"), "utf8").split("HIDDEN_COMMANDS");
  const line = new RegExp(String.raw`^ +(${OFTEN_CALLED.join("|")}): async .*import\((".+")\)\)\.(\w+),$`, "gm");
  return [shown, hidden].flatMap((text) =>
    Array.from(text.matchAll(line), ([, name = "", path, exported]) => {
      const table = `{ ${name}: async () => command }`;
      const program = text === hidden ? `{ groups: {}, hidden: ${table} }` : `{ groups: { "Commands:": ${table} } }`;
      const imports = `import { start } from "./start"; import { ${exported} as command } from ${path};`;
      return /** @type {[string, string]} */ ([`command ${name}`, `${imports} start(${program});`]);
    }),
  );
}

/**
 * @param {Map<string, string>} texts
 * @returns {import("esbuild").Plugin}
 */
const fromTexts = (texts) => ({
  name: "entries",
  setup(bundler) {
    bundler.onResolve({ filter: /^entry:/ }, ({ path }) => ({ path: path.slice("entry:".length), namespace: "entry" }));
    bundler.onLoad({ filter: /./, namespace: "entry" }, ({ path }) => ({ contents: texts.get(path), resolveDir: CLI }));
  },
});

/**
 * @param {string} text
 * @returns {string}
 */
const packed = (text) =>
  brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } }).toString("base64");

/**
 * @param {import("esbuild").BuildOptions} forNode
 * @param {Map<string, string>} texts The source of each bundle's entry, by the bundle's name.
 * @returns {Promise<[name: string, text: string][]>}
 */
async function bundled(forNode, texts) {
  const { outputFiles = [] } = await build({
    ...forNode,
    plugins: [...(forNode.plugins ?? []), fromTexts(texts)],
    entryPoints: Array.from(texts.keys(), (name) => ({ in: `entry:${name}`, out: name })),
    outdir: "unwritten",
    write: false,
    minify: true,
    define: { "import.meta.url": "__filename" },
  });
  return outputFiles.map(({ path, text }) => [basename(path, ".js"), text]);
}

/**
 * @param {import("esbuild").BuildOptions} forNode
 * @returns {Promise<[name: string, text: string][]>}
 */
async function bundlesOf(forNode) {
  const packages = new Map(LAZY_PACKAGES.map((name) => [`package ${name}`, `export * from "${name}";`]));
  const commands = new Map([["all", 'import "./one-file/main";'], ...entries()]);
  const external = [...(forNode.external ?? []), ...LAZY_PACKAGES];
  return [...(await bundled({ ...forNode, external }, commands)), ...(await bundled(forNode, packages))];
}

/**
 * @param {string} file
 * @param {import("esbuild").BuildOptions} forNode
 * @returns {Promise<void>}
 */
export async function buildUsersCommand(file, forNode) {
  let comment = "function packedBundles() {/*";
  /** @type {Record<string, number[]>} */
  const places = {};
  for (const [name, text] of await bundlesOf(forNode))
    places[name] = [comment.length, (comment += packed(text)).length];
  const loader = await build({ ...forNode, entryPoints: ["lib/cli/one-file/loader.ts"], write: false });
  /** @param {Record<string, string>} answers */
  const write = (answers) => {
    const contents = `const CONTENTS = ${JSON.stringify({ places, answers })};`;
    const lines = ["#!/usr/bin/env node", contents, loader.outputFiles?.[0]?.text, `${comment}*/}`];
    writeFileSync(file, `${lines.join("\n")}\n`, { mode: 0o755 });
  };
  write({});
  const [help = "", version = ""] = ["--help", "--version"].map((word) =>
    execFileSync(process.execPath, [file, word], { encoding: "utf8" }),
  );
  write({ "--help": help, "-h": help, help, "--version": version, "-V": version });
}
