import { setImmediate as turn } from "node:timers/promises";
import { expect, test } from "vitest";
import { LIMITS } from "@/lib/model";
import { readMessage, toAgent } from "@/lib/protocol";
import { InputsAhead } from "./inputs-ahead";

const file = (digit, sizeBytes = 5) => ({ kind: "file", path: digit, hash: digit.repeat(64), sizeBytes });

/** The first digits of the hashes that are sent for jobs with these inputs, as an agent reads them. */
async function sentFor(...jobs) {
  const sent = [];
  const readWhole = async (hash) => {
    if (hash.startsWith("f")) throw new Error("It has gone");
    return Buffer.alloc(jobs.flat().find((input) => input.hash === hash).sizeBytes);
  };
  const ahead = new InputsAhead({ readWhole }, (message) => sent.push(readMessage(toAgent, JSON.stringify(message))));
  for (const inputs of jobs) ahead.sendFor({ order: { inputs } });
  await turn();
  return sent.map(({ hash }) => hash[0]).join("");
}

test("an input that jobs have in common is sent once", async () => {
  expect(await sentFor([file("a"), file("1")], [file("a"), file("2")])).toBe("a12");
});

test("only small files are sent, and only for a job that has few", async () => {
  const { smallFileBytes } = LIMITS;
  const mixed = [file("0", 0), file("1", smallFileBytes), file("2", smallFileBytes + 1), { kind: "folder", path: "a" }];
  expect(await sentFor(mixed)).toBe("1");
  expect(await sentFor([..."123456789"].map((digit) => file(digit)))).toBe("");
});

test("a file that cannot be read is left for the agent to ask for", async () => {
  expect(await sentFor([file("f"), file("1")])).toBe("1");
});
