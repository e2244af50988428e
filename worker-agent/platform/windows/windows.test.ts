import { expect, test } from "vitest";
import { agentTask } from "./install/tasks";
import { batchLine, programLine } from "./jobs/quoting";
import { objectionToNames } from "./names";
import { releaseIn } from "./release";

test("words are quoted as Microsoft's C library splits them", () => {
  expect(programLine(["plain\\", "", "a b", 'a"b', "C:\\my dir\\", 'x\\"y'])).toBe(
    String.raw`plain\ "" "a b" "a\"b" "C:\my dir\\" "x\\\"y"`,
  );
});

test("a batch file's arguments hide cmd.exe's operators, or are refused", () => {
  expect(batchLine("a.bat", ["x=1", 'a" & b'])).toBe('/d /v:off /s /c ""a.bat" "x=1" "a"" & b""');
  for (const word of ["%PATH%", "a\nb"])
    expect(() => batchLine("a.bat", [word])).toThrow("cannot hold % or a line break");
});

test.each([
  [["out/NUL.tar.gz"], "NUL is the name of a device"],
  [["a:b"], "the character :"],
  [["dir./x"], "end in a dot"],
  [["Data/a", "data/b"], "differ only in letter case"],
])("Windows cannot hold %j", (paths, cause) => {
  expect(objectionToNames(paths)).toContain(cause);
});

test("names that only look like faults are allowed", () => {
  expect(objectionToNames(["console.txt", "com10", "stra\u00dfe", "STRASSE", "a/b", "a/c"])).toBeUndefined();
});

test("a task's arguments stay text, and one that Task Scheduler would change is refused", () => {
  expect(agentTask(["node.exe", "a<b&c"], [])).toContain("<Arguments>a&#60;b&#38;c</Arguments>");
  expect(() => agentTask(["node.exe", "%temp%"], ["TEMP"])).toThrow("Task Scheduler would replace");
});

test("Windows 11 is told from 10 by its build", () => {
  expect(["10.0.19045", "10.0.22631"].map((version) => releaseIn(version).OpSysName)).toEqual([
    "Windows10",
    "Windows11",
  ]);
});
