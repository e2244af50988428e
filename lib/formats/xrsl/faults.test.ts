import { expect, test } from "vitest";
import { checkRunnable, isRefusal, seededRandom } from "@/lib/model";
import { read } from "../testing/read";

function faultOf(text) {
  try {
    checkRunnable(read({ "job.sub": text, run: "", data: "" }).plan);
  } catch (error) {
    if (isRefusal(error)) return error.message;
    throw error;
  }
}

test.each([
  ["(wallTme=5)", "wallTme is not an attribute of xRSL. Did you mean walltime?"],
  ["(startTime=now)", "startTime is not supported"],
  ["(dryRun=yes)", "dryRun: to see the jobs and queue none"],
  ["(Memory=lots)", 'Memory: expected megabytes such as 2000, or a size such as "2 GB", but found "lots"'],
  ["(memory=2.000)", "memory: expected megabytes"],
  ["(memory<5)", "memory: expected =, but found <"],
  ["(wallTime=1:30)", "wallTime: expected minutes"],
  ["(wallTime=P1M)", "wallTime: expected minutes"],
  ["(count=0)", "count: expected a whole number from 1"],
  ["(countPerNode=2)", "countPerNode: it needs count"],
  ["(count=9000)(countPerNode=1)", "countPerNode: a job may have at most 2,000 nodes"],
  ["(count=4)(cpu_distribution=wide)", "cpu_distribution: expected"],
  ["(executable=data)", "executable: it is already given at job.sub:1"],
  ["(jobName=two words)", "jobName: expected one value"],
  ["(join=yes)", "join: it needs stdout"],
  ["(stdin=gone)", "stdin: gone does not exist"],
  ["(stdout=../x)", 'stdout: "../x" is not inside the job\'s folder'],
  ["(inputFiles=data)", "inputFiles: expected pairs in brackets"],
  ['(inputFiles=("a,b" ""))', 'inputFiles: "a,b" has a comma'],
  ["(inputFiles=(a data)(b data))", "inputFiles: a and b both come from a file called data"],
  ["(inputFiles=(a gsiftp://example.org/a))", 'inputFiles: "gsiftp://example.org/a" cannot be fetched'],
  ["(outputFiles=(a srm://example.org/a))", "outputFiles: outputs cannot be sent to a URL"],
  ['(outputFiles=(@list ""))', "outputFiles: a list that the job writes"],
  ["(executables=data)", 'executables: "data" is not among the inputfiles'],
  ['(environment=("A=b"))', 'environment: "A=b" is not a name'],
  [`(runTimeEnvironment='a"b')`, "runTimeEnvironment: expected a name"],
  ["(|(memory=1)(memory=2))", "memory: it cannot be one of several alternatives"],
  ["(rsl_substitution=(TOP x))(arguments=$(top))", "no rsl_substitution above defines $(top). Did you mean $(TOP)?"],
  ["(arguments=--n=3)", "arguments: a value with = in it needs quotes"],
  ["(arguments=a\n(count=2)", "arguments: a ) is missing"],
  ["(arguments=a\n", "a ( on this line is never closed"],
  ['(arguments="a)\n', 'the quote " is never closed'],
  ["(* note\n", "this comment is never closed"],
  ["# note", 'expected (attribute = value), but found "# note"; a comment is written (* like this *)'],
  ["&(executable=run)", "a second job starts here"],
])("%s is refused at its line", (text, cause) => {
  expect(faultOf(`&(executable=run)\r\n${text}`)).toContain(`job.sub:2: ${cause}`);
});

test("each missing input is named at its own line, and a lost quote is traced to where it opened", () => {
  expect(faultOf('&(executable=run)(inputFiles=\n(a "")\n(data "")\n(b c))')).toBe(
    "job.sub:2: inputFiles: a does not exist\njob.sub:4: inputFiles: c does not exist",
  );
  expect(faultOf('&(executable="run)\n(stdout="o")\n(stderr="e")')).toContain("Is a closing quote missing on line 1?");
  expect(faultOf("&(executable=python3)")).toMatch(/python3 does not exist; .* give its whole path/);
  expect(faultOf("+(&(executable=run))\n(&(count=1))")).toContain("job.sub:2: the job names no program");
});

test.each(
  [
    ["brackets are over 20 deep", "(&".repeat(100_000)],
    ["brackets are over 20 deep", `&(arguments=${"(".repeat(100_000)}`],
    ["a text in quotes runs on", `&(arguments="${"a".repeat(300_000)}")`],
    ["a value grows beyond", `&(rsl_substitution=(A x)${"(A $(A)$(A))".repeat(60)})`],
    [
      "the description grows beyond",
      `&(rsl_substitution=(A ${"x".repeat(200_000)}))(arguments=${"$(A) ".repeat(9_000)})`,
    ],
    ["over 500,000 attributes and values", `&(arguments=${"a ".repeat(500_001)})`],
    ["at most 10,000 jobs", `+${"(&(executable=run))".repeat(10_001)}`],
    ["at most 100 such conditions", `&(executable=run)${"(opsys=linux)".repeat(101)}`],
  ].map(([cause, text]) => ({ cause, text })),
)("a limit refuses: $cause", ({ cause, text }) => {
  expect(faultOf(text)).toContain(cause);
});

test("a damaged description is accepted, or refused at a line in xRSL's own words", () => {
  const sound = `+(&(rsl_substitution=(D "data"))(executable='run')(arguments=^*a* $(D) # x)(inputFiles=(in $(D)))(stdin=in)
    (outputFiles=("r/s" "t"))(stdout=o)(join=yes)(environment=(A b))(count=4)(countpernode=2)(memory=10)(walltime="1 h")
    (* note *)(|(runtimeenvironment>=A-1.2)(opsys=linux)))(&(executable=/bin/true)(stdout=o)(exclusiveexecution=yes))`;
  const pieces = [..."()&|+=<>!\"'^#$*/\\,;.0 \n“”é😀", "(*", "*)", "$(", "$$(", "..", "__proto__", "constructor", ""];
  const random = seededRandom("xrsl");
  const below = (count) => Math.floor(random() * count);
  const damage = (text) => {
    const at = 2 + below(text.length - 2);
    return text.slice(0, at) + pieces[below(pieces.length)] + text.slice(at + below(3));
  };
  const faults = Array.from({ length: 3_000 }, (_, round) => faultOf(damage(round % 2 ? sound : damage(sound))));
  const refused = faults.filter(Boolean);
  expect(
    refused.filter((fault) => !/^job\.sub:\d+: /.test(fault) || /request_|transfer_|requirements/.test(fault)),
  ).toEqual([]);
  expect(Math.min(refused.length, faults.length - refused.length)).toBeGreaterThan(100);
});
