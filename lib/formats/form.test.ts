import { expect, test } from "vitest";
import { Plan, readArguments } from "@/lib/model";
import { templateOfForm } from "./form";

const argumentsOfJob3 = (typed) =>
  readArguments(
    new Plan(templateOfForm({ name: "", program: "p", arguments: typed, jobs: 5, cpus: 1, memoryMiB: 1 }, 0), 1).job(3),
  );

test.each([
  ["--seed $(process) in$(Process).csv", ["--seed", "3", "in3.csv"]],
  [`"two words" “curly ones” 'say "hi"' "it's" ""`, ["two words", "curly ones", 'say "hi"', "it's", ""]],
  ["C:\\data\\ $(Cluster) $ENV(HOME) $$(Name) #1", ["C:\\data\\", "$(Cluster)", "$ENV(HOME)", "$$(Name)", "#1"]],
])("the arguments %s", (typed, words) => {
  expect(argumentsOfJob3(typed)).toEqual(words);
});

test("an open quote is refused", () => {
  expect(() => argumentsOfJob3("it's")).toThrow("Arguments: A quote is not closed");
});
