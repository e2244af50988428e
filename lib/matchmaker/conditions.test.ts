import { expect, test } from "vitest";
import { ClassAd, parseExpr } from "@/lib/classad";
import { unknownAttributes } from "./conditions";

test("asking for software is no slip in a pool that lists none", () => {
  const requirements = parseExpr('HasPyton || hasSoftware(Software, "python")');
  expect(unknownAttributes(new ClassAd(), requirements, [{ ad: new ClassAd() }])).toEqual([
    "no machine has the attribute HasPyton; did you mean HasPython?",
  ]);
});
