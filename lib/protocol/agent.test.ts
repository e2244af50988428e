import { expect, test } from "vitest";
import { NO_RESOURCES } from "@/lib/model";
import { readMessage, toAgent } from "./agent";

const read = (message) => readMessage(toAgent, JSON.stringify(message));

test("an agent takes a job without those attributes that it cannot parse, and with those that are only long", () => {
  const sound = { Owner: '"amara"', TransferInput: `"${"data/sample-0001.txt,".repeat(15_000)}"` };
  const order = {
    ...{ executable: { path: "run", transferred: true }, arguments: [], environment: {}, inherited: {} },
    ...{ mergeStreams: false, inputs: [], uploadAll: false, limits: {} },
    ad: { ...sound, Newer: "1 ** 2" },
  };
  const launch = read({ type: "launch", id: "1.0.1", owner: "amara", resources: NO_RESOURCES, order });
  expect(launch.order.ad).toEqual(sound);
});

test("an agent refuses a room whose policy it cannot parse", () => {
  const room = { name: "lab", policy: { preset: "office", start: "1 +" }, timeZone: "UTC", parallel: {} };
  expect(() => read({ type: "room", room })).toThrow("has a policy that cannot be read");
});
