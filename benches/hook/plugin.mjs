// Times the plugins' carrier, in turn with a bare start of /bin/true. Arguments: FOLDER AGENT EVENT

import { spawn } from "node:child_process";
import { once } from "node:events";

const [folder, agent, event] = process.argv.slice(2);
const { Carrier } = await import(`${folder}/carrier.mjs`);
const carrier = new Carrier(agent);
const times = { hook: [], bare: [] };

async function time(name, act) {
  const start = performance.now();
  await act();
  times[name].push(performance.now() - start);
}

async function round(number) {
  const tool = { name: "bash", input: { command: `echo ${number}` } };
  await time("hook", () => carrier.ask({ event, session: agent, cwd: process.cwd(), tool }));
  await time("bare", () => once(spawn("/bin/true"), "close"));
  if (number < 200) await round(number + 1);
}

await round(1);
console.log(JSON.stringify(times));
