import { expect, test } from "vitest";
import { cellsOf, layoutOf, outlinesOf } from "./map-layout";

test("one failure among a million jobs still has a square, and the map keeps its size", () => {
  const layout = layoutOf(1e6, 1_000);
  const cells = cellsOf(
    [
      ["succeeded", 0, 777_777],
      ["failed", 777_777, 777_778],
      ["queued", 777_778, 1e6],
    ],
    1e6,
    layout,
  );
  expect(layout.rows * layout.side).toBeLessThan(140);
  expect(cells.flatMap((state, cell) => (state === "failed" ? cell : []))).toEqual([
    Math.floor(777_777 / layout.jobsPerCell),
  ]);
});

test("an outline breaks at the end of a row", () => {
  const outlines = outlinesOf(["failed", "queued", "queued", "queued"], { side: 10, columns: 3 });
  expect(Object.fromEntries(outlines)).toEqual({
    failed: "M0 0h10v10h-10z",
    queued: "M10 0h20v10h-20zM0 10h10v10h-10z",
  });
});
