import { expect, test } from "vitest";
import { checkResults } from "@/lib/model";
import { callsOf, valueAt } from "./calls";
import { checkRun } from "./check";
import { packFor } from "./jobs";
import { fieldsIn, joinBytes, matValue, scalarIn, startOfStructs } from "./mat-file";
import { valuesInNotation } from "./notation";
import { chooseTarget, offersAmong } from "./runtimes";
import { surveyCode } from "./survey";

const survey = (files, entry) => surveyCode(new Map(Object.entries(files)), entry);

test.each([
  [
    "\ufeff% About\r\n%{\r\nfunction no\r\n%}\r\nfunction [a, ... first\r\n  b] = other(x, ~, y) % note",
    { kind: "function", inputs: ["x", "~", "y"], outputs: ["a", "b"] },
  ],
  ["function out = f\nout = 1;", { kind: "function", inputs: [], outputs: ["out"] }],
  ["function f(x)", { kind: "function", inputs: ["x"], outputs: [] }],
  ["x = 1;\nfunction y = g(z)\nend", { kind: "script" }],
])("the signature of %j", (source, signature) => {
  expect(survey({ "f.m": source }).entry).toMatchObject({ name: "f", ...signature });
});

test("the entry is what nothing else calls, and a name in a comment is no call", () => {
  const files = {
    "a.m": "function a\n% b\nc'; x = 'it''s % d'; feval('e');",
    "b.m": "function b",
    "lib/c.m": "function c\nd",
    "d.m": "function d",
    "e.m": "function e",
  };
  expect(survey(files)).toMatchObject({ entry: { path: "a.m" }, calls: ["lib/c.m", "e.m", "d.m"] });
});

test.each([
  ["n = input('How many? ');", "input waits"],
  ["keyboard", "keyboard waits"],
  ["pause;", "pause without"],
  ["[f, p] = uigetfile;", "uigetfile opens"],
  ["load('C:\\data\\x.mat')", "will not be on the PCs"],
  ['x = readtable("\\\\server\\share\\x.csv");', "will not be on the PCs"],
  ["load /home/me/x.mat", "will not be on the PCs"],
  ["rng(42)", "rng replaces"],
  ["rng default", "rng replaces"],
  ["randn('seed', 1);", "This seeds randn"],
  ["exit;", "ends the job"],
  ["input = load('input.mat'); y = input(2); pause(1); s = rng; t.keyboard = 'uigetfile'; % rng(1)", undefined],
])("the hazards of %j", (line, text) => {
  expect(survey({ "f.m": `function f\n\n${line}` }).hazards).toEqual(
    text ? [{ path: "f.m", line: 3, text: expect.stringContaining(text) }] : [],
  );
});

test.each([
  ["0:0.1:0.3", [0, 0.1, 0.2, 0.3]],
  ["-0.3 : 0.1 : 0", [-0.3, -0.2, -0.1, 0]],
  ["[1, 3:4 -1e3]", [1, 3, 4, -1_000]],
  ["linspace(0, 1, 3)", [0, 0.5, 1]],
  ["logspace(-1,1,3)", [0.1, 1, 10]],
  ["2*pi, 1/4, Inf", [2 * Math.PI, 0.25, Infinity]],
  [`{'a: b', "007", ‘it''s’, true, [1 2]}`, ["a: b", "007", "it's", true, [1, 2]]],
])("the notation %s", (text, values) => {
  expect(valuesInNotation(text, "x")).toEqual(values);
});

test.each([
  ["low", "Put a text in quotes"],
  ["system('ls')", "cannot be read"],
  ["'open", "cannot be read"],
  ["5:1", "has no values"],
  ["1:1e12", "at most 200,000"],
  ["1 - 2", "not a number"],
])("%s is refused", (text, message) => {
  expect(() => valuesInNotation(text, "x")).toThrow(message);
});

test("a table's columns meet the function's inputs by name, and a grid multiplies them", () => {
  const signature = { kind: "function", inputs: ["k", "Dose", "id", "n", "spare"] };
  const calls = callsOf(
    {
      table: "ID;dose\n007;0,5\n12;NA",
      repeats: 2,
      inputs: [
        { name: "n", values: "1:3" },
        { name: "k", values: "index" },
      ],
    },
    signature,
  );
  const inputsAt = (index) => calls.inputs.map((input) => valueAt(calls, input, index));
  expect([calls.count, inputsAt(4), inputsAt(12)]).toEqual([12, [4, 0.5, "007", 2], [12, NaN, "12", 3]]);
  expect(() => callsOf({ table: "", repeats: 1, inputs: [{ name: "n", values: "1" }] }, signature)).toThrow(
    "k: Give it a value",
  );
  expect(() => callsOf({ table: "", repeats: 1, inputs: [{ name: "x=1;y", values: "1" }] })).toThrow("is not a name");
});

test("the best runtime is MATLAB's own that can run most at once", () => {
  const host = (has) => ({ system: "LINUX", hasMatlab: false, hasOctave: true, runtimes: [], ...has });
  const hosts = [
    host({ hasMatlab: true, compiles: "R2022b" }),
    host({ hasMatlab: true }),
    host({ runtimes: ["R2022b"] }),
    host({ runtimes: ["R2018b"] }),
  ];
  const best = (some, licences) => chooseTarget({}, offersAmong(some, licences)).runtime;
  expect([best(hosts, null), best(hosts, 0), best(hosts.slice(2), null)]).toEqual(["matlab", "compile", "octave"]);
});

test("short calls are packed into five minutes, unless that would leave cores without work", () => {
  const pack = (callSeconds, cores, callBytes = 8) =>
    packFor({ callSeconds, callBytes, calls: 20_000, cores, hasFiles: false });
  expect([pack(2, 10), pack(2, 1_000), pack(900, 10), pack(2, 10, 8e6)]).toEqual([150, 10, 1, 4]);
});

test("a column keeps its letter case, is not overridden in silence, and is pointed out if it is only partly numbers", () => {
  const calls = (table, signature, inputs = []) => callsOf({ table, inputs, repeats: 1 }, signature);
  expect(calls("R0,Dose Gy\n1,2").inputs.map(({ name }) => name)).toEqual(["R0", "dose_gy"]);
  expect(calls("N\n100", { kind: "function", inputs: ["N", "n"] }).inputs).toEqual([{ name: "N", values: [100] }]);
  expect(() => calls("a\n1\n2", undefined, [{ name: "a", values: "9" }])).toThrow("a column in the table");
  expect(calls("dose\n5\n6\n7 Gy").notices.join()).toContain('has "7 Gy" in it, so all of it arrives as text');
});

test("a range ends exactly on its last value, and a matrix is not flattened", () => {
  expect(valuesInNotation("0:pi/2:pi", "x").at(-1)).toBe(Math.PI);
  for (const text of ["{[1 2;3 4]}", "{['a' 'b']}"]) expect(() => valuesInNotation(text, "x")).toThrow("one row");
});

test("an entry that another file of its name could hide is refused", () => {
  const sources = new Map(["src/model.m", "old/model.m"].map((path) => [path, "function model\nend"]));
  const settings = { entry: "src/model.m", inputs: [], table: "", repeats: 1, indexedFiles: [] };
  expect(() => checkRun(settings, sources, [...sources.keys()])).toThrow("src/model.m and old/model.m have the same");
});

test.each([
  ["% To do\n", "f.m has no code in it."],
  [String(Buffer.from("\ufefffunction f(x)\nend", "utf16le")), "f.m is not UTF-8 text."],
])("an entry that is empty or in UTF-16 is not taken for a script (%#)", (source, message) => {
  const settings = { entry: "f.m", inputs: [], table: "", repeats: 1, indexedFiles: [] };
  expect(() => checkRun(settings, new Map([["f.m", source]]), ["f.m"])).toThrow(message);
});

test("one call's missing or empty file is a gap in its packed job, and a short last job is not", () => {
  const outputs = Array.from({ length: 19 }, (_, at) => [
    Math.floor(at / 3),
    "file",
    `call-${at + 1}/out.csv`,
    at === 7 ? 0 : 9,
    `${at}`,
  ]);
  expect(checkResults([0, 1, 2, 3, 4, 5, 6], outputs.toSpliced(4, 1)).gaps).toEqual([
    { output: "call-#/out.csv", fault: "missing", indices: [1] },
    { output: "call-#/out.csv", fault: "empty", indices: [2] },
  ]);
});

test("a number or a structure that is cut short in a MAT-file is no value", () => {
  const number = matValue(1.5);
  expect(scalarIn(number)).toBe(1.5);
  number[number.length - 12] = 4;
  expect(scalarIn(number)).toBeUndefined();
  const structure = joinBytes([startOfStructs("", 1, ["y"], number.length), number]);
  expect(fieldsIn(structure)).toHaveLength(1);
  structure[50] = 1;
  expect(fieldsIn(structure)).toEqual([]);
});
