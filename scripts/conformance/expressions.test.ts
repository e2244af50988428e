import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/e2e/testing/folders";
import { lacks } from "@/e2e/testing/optional";
import { comparable, evaluated } from "@/lib/classad/testing/cases";
import { askLibrary, compileEvaluator } from "./library";
import { questionsOf } from "./questions";

/** Where Gleaner differs on purpose. docs/reference/htcondor.md lists these for users. */
const DEPARTURES = [
  /\?: *[-+!~]/, // HTCondor takes no sign or `!` after `?:`.
  /^pow\(-/, // It rounds a negative power of a whole number up: pow(-2, 3) is -7.
  /^stringListMax\("-/, // It starts its search for the largest at 0.
  /^evalInEachContext\(relTime/, // It turns a duration in a list into a real.
  /9223372036854775807\d|\d9223372036854775807|-0\d/, // It reads an integer that is too large as 0, and allows -08.
  /\. *\. *\w/, // It reads `MY..a` as `MY.a`.
];

/** Written out, for what the generator leaves to chance. */
const RARE = [
  ...["[a=1;;b=2]", "'si' 'ze'({1})", '.a + size("ab")', "{Loop, 1}", 'regexp("a b # c", "ab", "x")', "-3 >>> 0"],
  ...['real("0x1.8p1")', 'replaceAll("b*", "abc", "-")', 'replaceAll("^", "abc", "-")', "timeZoneOffset()"],
  ...['formatTime(1e9, "%Z|%U|%W|%V|%G|%g|%C|%h|%r|%k|%l|%P|%-d|%Ey|%q|%%")', "formatTime(splitTime(1e9))"],
  ...["unresolved(Open)", "unresolved(MY.Open)", "unresolved(Absent)", "string([bb=1; a=2; C=3])", "unparse(Nested)"],
].map((expr) => ({ expr, my: "[a=1; Loop=Loop; Open=x.b+TARGET.c+other.e+a; Nested={1,{2},[b={4};c=[d=1]]}]" }));

test.skipIf(lacks("condor_submit") || lacks("g++"))(
  "generated expressions give what HTCondor's library gives (needs condor_submit and g++)",
  () => {
    const folder = scratchFolder();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const questions = [...RARE, ...questionsOf(process.env.GLEANER_CONFORMANCE_SEED ?? "usual", 20_000)].filter(
      ({ expr, my = "" }) => !DEPARTURES.some((pattern) => pattern.test(expr) || pattern.test(my)),
    );

    const answers = askLibrary(compileEvaluator(folder), questions);

    // An ad that holds itself has no value to compare, and the library crashes on some that refer to themselves.
    const compared = questions
      .map((question, at) => ({ question, theirs: answers[at] }))
      .filter(({ theirs }) => !/circular|crash/.test(JSON.stringify(theirs)));
    expect(compared.length).toBeGreaterThan(18_000);
    const differing = compared
      .map(({ question, theirs }) => ({ ...question, theirs: comparable(theirs), ours: evaluated(question, "native") }))
      .filter(({ theirs, ours }) => JSON.stringify(theirs) !== JSON.stringify(ours));
    expect(differing.slice(0, 10)).toEqual([]);
  },
);
