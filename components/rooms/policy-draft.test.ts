import { expect, test } from "vitest";
import { POLICY_PRESETS } from "@/lib/model";
import { draftOfPolicy, policyOfDraft, withPreset } from "./policy-draft";

const through = (policy, ...presets) => presets.reduce(withPreset, draftOfPolicy(policy, "UTC"));

test.each(POLICY_PRESETS)("a look at %s and back loses nothing that the admin has chosen", (preset) => {
  const options = { idleMinutes: 9, maxCores: 1, interruption: "checkpoint", whileSignedIn: false, onBattery: true };
  expect(policyOfDraft(through({ preset: "office", options }, preset, "office")).options).toEqual(options);
});

test("a preset for PCs that people use never ticks a box that was clear", () => {
  expect(through({ preset: "classroom" }, "night").whileSignedIn).toBe(false);
  expect(through({ preset: "office", options: { whileSignedIn: false } }, "classroom", "night").whileSignedIn).toBe(
    false,
  );
  expect(through({ preset: "dedicated" }, "classroom")).toMatchObject({ whileSignedIn: false, onBattery: false });
  expect(through({ preset: "classroom" }, "dedicated")).toMatchObject({ whileSignedIn: true, onBattery: true });
});
