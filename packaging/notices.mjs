// Prints the licences of the crates that are built into Tenter for one of Rust's targets.
//
// Usage: node notices.mjs TARGET

import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Crate
 * @property {string} id
 * @property {string} name
 * @property {string} version
 * @property {string[]} authors
 * @property {string | null} license
 * @property {string | null} license_file
 * @property {string} manifest_path
 *
 * @typedef {{id: string, deps: {pkg: string, dep_kinds: {kind: string | null}[]}[]}} Node
 */

const root = fileURLToPath(new URL("..", import.meta.url));
const [target] = process.argv.slice(2);
if (!target) throw new Error("usage: node notices.mjs TARGET");
const args = ["metadata", "--locked", "--format-version", "1", "--filter-platform", target];
/** @type {{packages: Crate[], resolve: {root: string, nodes: Node[]}}} */
const { packages, resolve } = JSON.parse(
  execFileSync("cargo", args, { cwd: root, encoding: "utf8", maxBuffer: 1 << 28 }),
);

const used = new Set([resolve.root]);
for (const id of used) {
  const deps = resolve.nodes.find((node) => node.id === id)?.deps ?? [];
  for (const { pkg, dep_kinds } of deps)
    if (dep_kinds.some(({ kind }) => kind === null)) used.add(pkg);
}
used.delete(resolve.root);

/** @param {string} file */
function read(file) {
  return readFileSync(file, "utf8").replaceAll("\r\n", "\n").trim();
}

/**
 * The files that a crate ships. For one that ships none, the usual text of a licence that it
 * offers.
 * @param {Crate} crate
 */
function textsOf({ name, authors, license, license_file, manifest_path }) {
  const folder = dirname(manifest_path);
  const entries = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) =>
    join(folder, path),
  );
  const isNotice = /^(licen[sc]e|copying|copyright|notice|unlicense)(?!.*\.rs$)/i;
  const paths = entries
    .filter((path) => isNotice.test(basename(path)) && statSync(path).isFile())
    .toSorted();
  if (license_file) paths.push(join(folder, license_file));
  if (paths.length > 0) return paths.map(read);
  const offered = license?.split(/ OR |\//) ?? [];
  if (offered.includes("Apache-2.0")) return [read(join(root, "LICENSE-APACHE"))];
  const holders = authors.join(", ") || `the authors of ${name}`;
  if (offered.includes("MIT"))
    return [read(join(root, "LICENSE-MIT")).replace(/^Copyright.*/m, `Copyright ${holders}`)];
  throw new Error(`the crate ${name} ships no text of its licence (${license})`);
}

/** @type {Map<string, Set<string>>} Each text, with the crates that have it. */
const texts = new Map();
for (const crate of packages.filter(({ id }) => used.has(id))) {
  const label = `${crate.name} ${crate.version} (${crate.license ?? "see below"})`;
  for (const text of textsOf(crate)) texts.set(text, (texts.get(text) ?? new Set()).add(label));
}

const rule = "=".repeat(80);
const sections = [...texts].map(([text, crates]) => [rule, ...crates, rule, "", text].join("\n"));
const lead = `Tenter is built with Rust's standard library (MIT OR Apache-2.0, \
copyright The Rust Project Contributors),
and with the crates below. Each licence follows the names of the crates that it is for.`;
const glibc = `On Linux it also contains parts of the GNU C Library, which is under the GNU Lesser \
General Public
License, version 2.1 or later. Its source and that licence are at https://sourceware.org/glibc/.
To link Tenter with another version of the library, build it from its source.`;
const leads = target.endsWith("-linux-gnu") ? [lead, glibc] : [lead];
process.stdout.write(`${[...leads, ...sections].join("\n\n")}\n`);
