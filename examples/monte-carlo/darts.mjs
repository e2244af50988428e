#!/usr/bin/env node
// Usage: darts.mjs SEED DARTS

import { createCipheriv, createHash } from "node:crypto";

const [seed, darts] = process.argv.slice(2).map(Number);

// Math.random takes no seed. A cipher's stream does, and streams with different keys are independent.
const stream = createCipheriv("aes-256-ctr", createHash("sha256").update(String(seed)).digest(), Buffer.alloc(16));
const DARTS_AT_ONCE = 100_000;
const zeros = Buffer.alloc(8 * DARTS_AT_ONCE);

let hits = 0;
for (let thrown = 0; thrown < darts; thrown += DARTS_AT_ONCE) {
  const bytes = stream.update(zeros);
  for (let dart = 0; dart < Math.min(DARTS_AT_ONCE, darts - thrown); dart++) {
    const x = bytes.readUInt32LE(8 * dart) / 2 ** 32;
    const y = bytes.readUInt32LE(8 * dart + 4) / 2 ** 32;
    if (x * x + y * y < 1) hits++;
  }
}

console.log(JSON.stringify({ seed, darts, hits, pi: (4 * hits) / darts }));
