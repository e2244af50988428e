// The pool sets people's expressions inside its own. What it has accepted must never fail it afterwards.

import { expect, test } from "vitest";
import { ClassAd, CLASSAD_LIMITS } from "@/lib/classad";
import { machineAd, POLICY_EXPRESSIONS } from "@/lib/model";
import { readMessage, toAgent } from "@/lib/protocol";
import { conditionOf } from "./machines";
import { pc, poolOf } from "./testing/story";

const { nesting, height, sourceCharacters } = CLASSAD_LIMITS;
const nested = (levels) => `${"(".repeat(levels - 1)}true${")".repeat(levels - 1)}`;
const chained = (levels) => Array(levels).fill("true").join("&&");
const asAgentReads = (order) => readMessage(toAgent, JSON.stringify(order));

test.each([
  ["nested", nested, nesting],
  ["chained", chained, height],
])("a policy may be %s to the limit, in a room that sets it aside for gangs", (_, write, most) => {
  const pool = poolOf(pc("a")).room({ parallel: { accepts: true, overridesOwner: true } });
  expect(() => pool.room({ start: write(most + 1) })).toThrow(
    /^The START expression cannot be used: an expression may/,
  );
  pool.room(Object.fromEntries(POLICY_EXPRESSIONS.map((name) => [name, write(most)])));
  expect(asAgentReads(pool.ordered("room").at(-1)).room.policy.start).toBe(write(most));
  expect(pool.submit().running).toEqual({ "1.0": "a" });
});

test.each([
  ["nested to the limit", nested(nesting)],
  ["chained to the limit", chained(height)],
  ["as long as they may be", `"${"a".repeat(sourceCharacters - 10)}" != ""`],
  ["ended by a backslash", String.raw`Name != "C:\data\"`],
])("requirements that are %s still get the clause for the system", (_, requirements) => {
  const pool = poolOf(pc("a", { OpSys: "WINDOWS" }), pc("b", { OpSys: "LINUX" }));
  pool.submit(`executable = /bin/true\nrequirements = ${requirements}\nqueue 2`);
  expect(pool.running).toEqual({ "1.0": "b" });
  expect(asAgentReads(pool.ordered("launch")[0]).order.ad.Requirements).toMatch(/\) && OpSys =!= "WINDOWS"$/);
});

test("a machine's attribute may be nested to the limit, and its ad can be read back", () => {
  const pool = poolOf(pc("a"));
  const greet = (levels) => pool.hello("a", [], { attributes: { Deep: nested(levels).replace("true", "1e999") } });
  expect(() => greet(nesting + 1)).toThrow("The machine's ad is faulty");
  const texts = greet(nesting).pool.machines.get("a").offer.ad.toTexts();
  expect(ClassAd.fromTexts(texts).evaluate("Deep", undefined, { nowSeconds: 0 })).toBe(Infinity);
});

test("a room may be kept to a group whose members' names are longer together than any expression", () => {
  const machine = poolOf(pc("a")).pool.machines.get("a");
  const members = Array.from({ length: 5_000 }, (_, number) => `${number}@`.padEnd(60, "a"));
  const policy = { preset: "dedicated", options: { groups: ["students"] } };
  const { room } = asAgentReads({
    type: "room",
    room: { name: "lab", policy, timeZone: "UTC", parallel: {}, members },
  });
  const ad = machineAd(machine.record, room, () => conditionOf(machine));
  const starts = (owner) => ad.evaluate("Start", new ClassAd().setValue("Owner", owner), { nowSeconds: 0 });
  expect([starts(members.at(-1)), starts("bo")]).toEqual([true, false]);
});
