import { expect, test } from "vitest";
import { attributeFor } from "./edit";

test.each([
  ["request_walltime", "1:30:00", "AllowedJobDuration", "5400"],
  ["Memory_Per_Rank", "2 GB", "RequestMemory", "2048"],
  ["cores_per_rank", "2", "RequestCpus", "2"],
])("an edit of %s to %s sets %s to %s", (key, value, ...attribute) => {
  expect(attributeFor({ key, value })).toEqual(attribute);
});

test.each(["ranks_per_node", "mpi", "whole_nodes"])("an edit of %s, which would have no effect, is refused", (key) => {
  expect(() => attributeFor({ key, value: "1" })).toThrow(`${key} cannot be changed.`);
});

test("a misspelt key is refused, and an attribute of the user's own is not", () => {
  expect(() => attributeFor({ key: "request_memroy", value: "4096" })).toThrow("Did you mean request_memory?");
  expect(attributeFor({ key: "+request_memroy", value: "1" })).toEqual(["request_memroy", "1"]);
  expect(attributeFor({ key: "Project", value: "1" })).toEqual(["Project", "1"]);
});
