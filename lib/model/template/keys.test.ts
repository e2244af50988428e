import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { poolOf, pc } from "@/lib/engine/testing/story";
import { submitFileOf } from "@/lib/formats";
import { VERSION } from "@/lib/protocol";
import { checkRunnable, Plan, SUBMIT_KEYS, TEMPLATE_VERSION } from "..";

/** Once a version is released, its keys are what stored batches rely on, and its line here must never change. */
const FINGERPRINTS = { 1: "a563f59f9b997b20", 2: "8d12f76a769895e1" };

test("a released version of templates gets no new key, and none that starts to take effect", () => {
  const fingerprint = (version) => {
    const keys = [...SUBMIT_KEYS].filter(([, { since }]) => since <= version);
    const lines = keys.flatMap(([key, { type, spellings = [] }]) =>
      ["ignored", "unsupported"].includes(type) ? [] : [key, ...spellings].join(" "),
    );
    return createHash("sha256").update(lines.sort().join("\n")).digest("hex").slice(0, 16);
  };
  const isReleased = existsSync(new URL(`../../../e2e/releases/${VERSION}`, import.meta.url));
  const versions = Array.from({ length: TEMPLATE_VERSION }, (_, earlier) => earlier + 1).filter(
    (version) => isReleased || version < TEMPLATE_VERSION || version in FINGERPRINTS,
  );
  expect(Object.fromEntries(versions.map((version) => [version, fingerprint(version)]))).toEqual(FINGERPRINTS);
  expect([...SUBMIT_KEYS].filter(([, { since }]) => since > TEMPLATE_VERSION)).toEqual([]);
});

function asIfNewInVersion2(key, wasUnsupported) {
  const definition = SUBMIT_KEYS.get(key);
  Object.assign(definition, { since: 2, wasUnsupported });
  onTestFinished(() => void Object.assign(definition, { since: 1, wasUnsupported: undefined }));
}

function planOf(version, settings) {
  const all = Object.entries({ executable: "run", ...settings }).map(([key, value]) => ({ key, value }));
  return new Plan({ version, seed: 0, groups: [{ settings: all, copies: 1 }] }, 1);
}

test("in a stored batch, a name that has become a key since is still the user's macro, under each spelling", () => {
  asIfNewInVersion2("priority");
  const settings = { prio: "7", arguments: "--level $(prio)" };
  const old = planOf(1, settings);
  expect([old.job(0).integer("priority"), old.sets("priority")]).toEqual([undefined, false]);
  expect(old.job(0).text("arguments")).toBe("--level 7");
  expect(planOf(2, settings).job(0).integer("priority")).toBe(7);
});

test("a name that is refused today does not stop a stored batch that had it as a macro", () => {
  asIfNewInVersion2("manifest");
  expect(() => checkRunnable(planOf(1, { manifest: "list.txt" }))).not.toThrow();
  expect(() => checkRunnable(planOf(2, { manifest: "list.txt" }))).toThrow("this key is not supported");
});

test("a stored workflow reads its nodes' files with the keys of its own version", () => {
  asIfNewInVersion2("request_cpus");
  const files = {
    "w.dag": "JOB A a.sub",
    "a.sub": "executable = true\ntransfer_executable = false\nrequest_cpus = 4\nqueue",
  };
  const coresGiven = (templateVersion) =>
    poolOf(pc("pc", { cpus: 4 }))
      .workflow(files, { templateVersion })
      .ordered("launch")[0].resources.cpus;
  expect([coresGiven(undefined), coresGiven(2)]).toEqual([1, 4]);
});

test("a key that used to be refused is still refused in a template of that version", () => {
  asIfNewInVersion2("priority", true);
  expect(() => checkRunnable(planOf(1, { priority: "7" }))).toThrow("this key is not supported");
  expect(() => checkRunnable(planOf(2, { priority: "7" }))).not.toThrow();
});

test("the submit file of a stored batch renames a macro whose name has become a key", () => {
  asIfNewInVersion2("priority");
  const settings = {
    Priority: "a",
    arguments: "$(priority) $Fn(PRIORITY) $CHOICE(0, priority) $$(priority) (priority)",
  };
  expect(submitFileOf(planOf(1, settings).template)).toContain(
    "own_priority = a\narguments = $(own_priority) $Fn(own_priority) $CHOICE(0, own_priority) $$(priority) (priority)",
  );
  expect(submitFileOf(planOf(2, settings).template)).toContain("Priority = a\narguments = $(priority)");
});
