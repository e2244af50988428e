import { expect, test } from "vitest";
import { version } from "@/package.json";
import { VERSION } from "./version";

test("the version is the package's", () => {
  expect(VERSION).toBe(version);
});
