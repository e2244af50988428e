#!/usr/bin/env node
// Usage: score.mjs WEIGHTS SAMPLE

import { readFileSync } from "node:fs";

const [weightsFile, sampleFile] = process.argv.slice(2);
const wordsIn = (file) => readFileSync(file, "utf8").trim().split(/\s+/);

const weights = wordsIn(weightsFile).map(Number);
const score = wordsIn(sampleFile).reduce((sum, count, position) => sum + count * weights[position], 0);
console.log(`${sampleFile} ${score}`);
