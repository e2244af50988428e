import { createHash } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/e2e/testing/folders";
import { Blobs } from ".";

const HASH = createHash("sha256").update("one two").digest("hex");
const chunks = (...parts) => Readable.from(parts.map((part) => Buffer.from(part)));

async function open() {
  const root = scratchFolder();
  onTestFinished(() => rmSync(root, { recursive: true }));
  const files = () => readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return { root, files, blobs: await Blobs.open(root) };
}

test("the same bytes are kept once, under their hash", async () => {
  const { blobs, files } = await open();
  expect(await Promise.all([blobs.put(chunks("one", " two")), blobs.put(chunks("one two"))])).toEqual(
    Array(2).fill({ hash: HASH, sizeBytes: 7 }),
  );
  expect(await text(blobs.read(HASH))).toBe("one two");
  expect(files()).toHaveLength(1);
});

test("an upload that is wrong, too large or cut short leaves nothing", async () => {
  const { blobs, files } = await open();
  async function* cutShort() {
    yield Buffer.from("one");
    throw new Error("The link broke");
  }
  await expect(blobs.put(chunks("one tw0"), { hash: HASH })).rejects.toThrow("does not match its hash");
  await expect(blobs.put(chunks("one", " two"), { limitBytes: 6 })).rejects.toThrow("at most 6 B");
  // Often, since the link has to break while the draft is still being opened.
  for (let round = 0; round < 500; round++) await expect(blobs.put(cutShort())).rejects.toThrow("The link broke");
  expect(files()).toEqual([]);
});

test("a file that has gone bad on the disk is never read whole", async () => {
  const { blobs, root } = await open();
  await blobs.put(chunks("one two"));
  writeFileSync(join(root, HASH.slice(0, 2), HASH), "one tw0");
  await expect(text(blobs.read(HASH))).rejects.toThrow("is damaged");
});
