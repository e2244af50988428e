import { expect, test } from "vitest";
import { operations } from "./api/operations";
import { describeIssues } from "./issues";

const refusalOf = (schema, given) => describeIssues(schema.safeParse(given).error, given);
const group = (name, weight = 1) => ({ name, weight, maxCores: null });

test.each([
  [
    "setRules",
    { groups: [group("a"), group("my lab")] },
    '"my lab" is not valid as the name of group 2. Use up to 64 letters, digits and . _ -, starting with a letter.',
  ],
  ["setRules", { groups: [group("a", 0)] }, "The weight of group 1 must be at least 0.001."],
  ["setRules", { groups: [group("a"), group("a")] }, "The groups must all have different names."],
  [
    "setRules",
    { wakesPerMinute: 1e9, placement: "wise" },
    "The placement must be aware or blind. The most wake-ups a minute must be at most 100,000.",
  ],
  ["setRoom", { options: { idleMinutes: "5" } }, "The idle minutes must be a number."],
  [
    "setRoom",
    { options: { users: ["bo", "a b"] } },
    '"a b" is not valid as user 2. Use letters, digits and . _ - @, starting with a letter or a digit.',
  ],
  ["setRoom", { parallel: { maxRankMemoryMiB: 1.5 } }, "The most rank memory in MiB must be a whole number."],
  ["setTimetable", { weekly: [{ day: 1, from: 600, to: 540 }] }, "Weekly class 1 must end after it starts."],
  ["setTimetable", { source: { url: "x".repeat(2_001) } }, expect.not.stringContaining("xxx")],
  ["setSite", { attributes: { "my attr": "1" } }, '"my attr" is not a valid name in the attributes.'],
  [
    "setSite",
    { portalUrl: "u:secret@x" },
    "What was given is not valid as the portal's address. Expected an address that starts with https:// or http://.",
  ],
  [
    "createUser",
    { email: "bo" },
    'The request lacks the name. "bo" is not valid as the e-mail address. Expected an e-mail address.',
  ],
  ["createToken", { label: "" }, "The label must not be empty."],
  ["closeRoom", [], "The request must be an object."],
])("%s with %j is refused in plain words", (name, body, message) => {
  expect(refusalOf(operations[name].body, body)).toEqual(message);
});

test("no field of any request is refused with a path, a key in camel case or the words of the library", () => {
  const schemas = Object.values(operations).flatMap(({ params, query, body }) =>
    [params, query, body].filter((each) => each?.shape),
  );
  const messages = schemas.flatMap((schema) =>
    Object.keys(schema.shape).flatMap((key) =>
      [undefined, "?", "", -1, 1e20, true, [{}], ["?"], { a: [] }].flatMap((value) => {
        const { error } = schema.shape[key].safeParse(value);
        const issues = error?.issues.map((issue) => ({ ...issue, path: [key, ...issue.path] }));
        return issues ? describeIssues({ issues }, { [key]: value }) : [];
      }),
    ),
  );
  expect(messages.length).toBeGreaterThan(1_000);
  const isRaw = (message) =>
    /Invalid|Too (big|small)|received|\w: |[a-z]\.\d|\b[a-z]{2,}[A-Z][a-z]|undefined/.test(message);
  expect([...new Set(messages.filter((message) => isRaw(message) || !/^["A-Z].*\.$/.test(message)))]).toEqual([]);
});
