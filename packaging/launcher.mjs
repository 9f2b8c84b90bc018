#!/usr/bin/env node
// The `tenter` command of the registry's npm package: it starts this system's binary.
// Agents never come through here, since `tenter connect` writes the binary's own path.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const system = `${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";

/**
 * @param {string} cause
 * @param {string} mend
 * @returns {never}
 */
function fail(cause, mend) {
  console.error(`tenter: ${cause}; ${mend}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  const require = createRequire(import.meta.url);
  const name = `tenter-${system}`;
  if (!(name in require("../package.json").optionalDependencies)) {
    fail(`there is no binary for ${system}`, "build Tenter from its source with cargo");
  }
  try {
    return require.resolve(`${name}/bin/tenter${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(
      `its binary for ${system} is not installed`,
      "install it again, without --omit=optional",
    );
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

/** @type {NodeJS.Signals[]} */
const signals = isWindows ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"];
// On Windows the console tells the child itself, and `kill` would end it on the spot.
for (const signal of signals) process.on(signal, () => isWindows || child.kill(signal));

child.on("error", (error) => fail(`cannot start ${binary} (${error.message})`, "install it again"));
child.on("exit", (code, signal) => {
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
  if (signal && signals.includes(signal))
    process.removeAllListeners(signal).kill(process.pid, signal);
});
