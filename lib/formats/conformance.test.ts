import { expect, test } from "vitest";
import { parseExpr } from "@/lib/classad";
import { readCases } from "@/lib/classad/testing/cases";
import { submitFileOf } from "./submit/writer";
import { jobsOf, read } from "./testing/read";

/** Expressions are compared as trees, since spacing may differ. */
function comparable(job) {
  const tree = (text) => (typeof text === "string" ? parseExpr(text, "submit") : text);
  const trees = (entries) => Object.fromEntries(entries.map(([name, text]) => [name, tree(text)]));
  const requests = Object.entries(job).filter(([name]) => name.startsWith("Request"));
  return { ...job, ...trees(requests), custom: trees(Object.entries(job.custom ?? {})) };
}

test.each(readCases(new URL("testing/submit.jsonl", import.meta.url)))("$id", (each) => {
  if (each.expect.error) expect(() => jobsOf(each.files)).toThrow(expect.objectContaining({ name: "Refusal" }));
  else expect(jobsOf(each.files).map(comparable)).toEqual(each.expect.jobs.map(comparable));
});

test("each of them, exported as a submit file, gives the same jobs again", () => {
  for (const { id, files } of readCases(new URL("testing/submit.jsonl", import.meta.url)).filter(
    (each) => !each.expect.error,
  ))
    expect(jobsOf({ ...files, "job.sub": submitFileOf(read(files).template) }), id).toEqual(jobsOf(files));
});
