import fc from "fast-check";
import { expect, test } from "vitest";
import { checkRunnable, FileTree, inputsOf, Plan, readArguments } from "@/lib/model";
import { submitFileOf } from "../submit/writer";
import { read } from "../testing/read";
import { BLANK_FORM, recipeOf, variationOf } from "./batch-form";
import { needsIn } from "./needs";
import { prepare, USUAL_NEEDS, withAliases } from "./recipe";
import { valuesIn } from "./values";

function jobsOf(fields, paths = ["p"]) {
  const { template, aliases } = prepare(recipeOf({ ...BLANK_FORM, program: "p", ...fields }, paths), 0);
  const tree = new FileTree(
    withAliases(
      paths.map((path) => ({ kind: "file", path, hash: path, sizeBytes: 1, executable: false })),
      aliases,
    ),
  );
  const plan = new Plan(template, 1);
  checkRunnable(plan);
  const filesOf = (job) =>
    inputsOf(job, tree)
      .inputs.filter(({ kind }) => kind === "file")
      .map(({ path }) => path)
      .sort();
  return Array.from({ length: plan.size }, (_, index) => ({
    words: readArguments(plan.job(index)),
    files: filesOf(plan.job(index)),
  }));
}

test.each([
  ["it's Bob's --x='a b'", ["it's", "Bob's", "--x=a b"]],
  ["--seed {Number} in{index}.csv $(process)", ["--seed", "4", "in3.csv", "3"]],
  [`"two words" “curly ones” 'say "hi"' "it's" ""`, ["two words", "curly ones", 'say "hi"', "it's", ""]],
  [
    "C:\\data\\ $(Cluster) $ENV(HOME) $$(Name) #1 {{x}} {1,2} ${number}",
    ["C:\\data\\", "$(Cluster)", "$ENV(HOME)", "$$(Name)", "#1", "{x}", "{1,2}", "$4"],
  ],
])("the arguments %s", (typed, words) => {
  expect(jobsOf({ arguments: typed, count: "5" })[3].words).toEqual(words);
});

test.each([
  ...["1,000, 10,000", "0,5, 1,5", "1 to 10,000", "10,000"].map((values) => [
    { sweep: "grid", grid: `a=${values}` },
    "could be one number or two",
  ]),
  [{ sweep: "grid", grid: "a=1,000; 10,000" }, "could be read in two ways"],
  [{ sweep: "grid", grid: "a=1-10" }, "as a range with"],
  [{ arguments: "'open" }, "Arguments: A quote is not closed"],
  [{ arguments: "{dose}" }, "There is no {dose}. Choose from {number}, {index}"],
  [{ count: "1.5" }, "Number of jobs: Give a whole number"],
  [{ memory: "2" }, "Memory: Give a size with its unit"],
  [{ time: "2 fortnights" }, "Time limit: Give a time"],
  [{ sweep: "files", pattern: "*.csv" }, "None of the files is like *.csv"],
  [{ sweep: "grid", grid: "a=1 to 1000\nb=1 to 1000" }, "at most 200,000"],
  [{ sweep: "grid", grid: "a=1 to 1e15" }, "at most 200,000"],
  [{ sweep: "grid", grid: "a=5 to 1" }, "never gets to its end"],
  [{ sweep: "grid", grid: "a=1 to" }, "not a whole range"],
  [{ sweep: "grid", grid: "a=1\nA=2" }, "Two parameters are called a"],
])("%j is refused", (fields, message) => {
  expect(() => jobsOf(fields)).toThrow(message);
});

test.each([
  ["0 to 0.3 step 0.1", "0 0.1 0.2 0.3"],
  ["1..3, 10, low", "1 2 3 10 low"],
  ["5:-2:0", "5 3 1"],
  ["1,2,3,100", "1 2 3 100"],
  ["1\t2", "1 2"],
  ["08 to 10", "08 09 10"],
  ["0,5; 1 to 2 by 0,5", "0.5 1 1.5 2"],
  ['007, "12:30", "a,b"', "007 12:30 a,b"],
  ["1e-3 to 3e-3 step 1e-3", "0.001 0.002 0.003"],
])("the values %s", (typed, values) => {
  expect(valuesIn(typed, "x")).toEqual(values.split(" "));
});

test("needs are read as people type them", () => {
  expect(needsIn({ ...BLANK_FORM, memory: "1,5 gb", time: "1 hour 30 mins" })).toMatchObject({
    memoryMiB: 1_536,
    minutes: 90,
  });
  expect(jobsOf({ count: "1,000" })).toHaveLength(1_000);
});

test("each job gets its own file and the common ones, whatever they are called", () => {
  const paths = [
    "p",
    "lib/a",
    "lib/b",
    "notes, old.txt",
    "in/x10.CSV",
    "in/x2.csv",
    "in/a,b; c=$(d).csv",
    "in/keep.txt",
  ];
  const common = ["in/keep.txt", "lib/a", "lib/b", "notes, old.txt", "p"];
  expect(jobsOf({ sweep: "files", pattern: "*.csv", arguments: "{file} {name}" }, paths)).toEqual(
    [
      ["in/a,b; c=$(d).csv", "a,b; c=$(d)"],
      ["in/x2.csv", "x2"],
      ["in/x10.CSV", "x10"],
    ].map((words) => ({ words, files: [words[0], ...common].sort() })),
  );
  const byTable = jobsOf(
    { sweep: "table", table: "input,rank\nin/x2.csv,1\nin/x10.CSV,2", arguments: "{rank}" },
    paths,
  );
  expect(byTable[1]).toEqual({ words: ["2"], files: ["in/a,b; c=$(d).csv", "in/x10.CSV", ...common].sort() });
});

test("any text in a cell arrives as one argument, also by way of an exported submit file", () => {
  const text = fc
    .array(fc.constantFrom(..."ab '\"$()#\\,;{}=@".split(""), "$(Process)", "$$(Name)", " # "), { maxLength: 8 })
    .map((parts) => parts.join("").trim());
  const property = fc.property(fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 3 }), text, (rows, fixed) => {
    const words = [[{ column: 0 }], [fixed, { column: 1 }, fixed], [fixed]];
    const { template } = prepare(
      {
        name: fixed,
        runner: "installed",
        program: "echo",
        words,
        columns: ["a", "é"],
        rows,
        copies: 1,
        paths: [],
        fileColumns: [],
        needs: USUAL_NEEDS,
      },
      0,
    );
    const expected = rows.map(([one, other]) => [one, fixed + other + fixed, fixed]);
    for (const plan of [new Plan(template, 1), read({ "job.sub": submitFileOf(template) }).plan])
      expect(rows.map((_, index) => readArguments(plan.job(index)))).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a column that nearly names files says what was meant, and one called Number leaves the counter alone", () => {
  const { columns, notices } = variationOf({ ...BLANK_FORM, sweep: "table", table: "Number,in\n1,X.CSV" }, [
    "data/x.csv",
  ]);
  expect([columns, notices]).toEqual([["number_value", "in"], [expect.stringContaining("Did you mean data/x.csv?")]]);
});
