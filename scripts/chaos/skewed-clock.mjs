// Loaded with `node --import`. Shifts this process's wall clock by the milliseconds in a file, and follows changes to it.

import { readFileSync } from "node:fs";

const file = process.env.CHAOS_SKEW_FILE ?? "";
const read = () => Number(readFileSync(file, "utf8"));
let skewMs = read();
setInterval(() => (skewMs = read()), 100).unref();

const trueNow = Date.now;
Date.now = () => trueNow() + skewMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, given, made) => Reflect.construct(target, given.length > 0 ? given : [Date.now()], made),
});
