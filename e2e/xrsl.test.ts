import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sharedPool } from "./testing/fixtures";
import { ROOT, textIn } from "./testing/folders";

let pool;
sharedPool(async (shared) => {
  pool = shared;
  await pool.agent("pc", { cpus: 3, args: ["--attribute", "Software=APPS/BIO/BLAST-2.10,other"] });
});

test("the xRSL example keeps its two jobs' outputs apart", async () => {
  const cwd = pool.project({});
  cpSync(join(ROOT, "examples", "xrsl"), cwd, { recursive: true });

  await pool.ok(["submit", "words.xrsl", "--wait"], { cwd });

  expect(["job-0/count.txt", "job-1/count.txt", "job-1/log.txt"].map((path) => textIn(cwd, path).trim())).toEqual([
    "6",
    "15",
    "Counted the long text",
  ]);
});

test("an xRSL job starts once on a whole machine that has its software, and waits where none has", async () => {
  const description = (version) => `&(executable = "run.sh")(arguments = "$(not a macro)")(stdin = "in")(stdout = "out")
    (inputFiles = ("bin/tool" "tool.sh"))(executables = "bin/tool")(outputFiles = ("results/" ""))
    (count = 2)(exclusiveExecution = yes)(runTimeEnvironment >= "apps/bio/blast-${version}")`;
  const cwd = pool.project({
    "run.sh": '#!/bin/sh\nmkdir results; bin/tool > results/r; touch scratch; echo "$1 on $GLEANER_CPUS"',
    "tool.sh": "tr a-z A-Z",
    in: "piped",
    "old.xrsl": description("2.9"),
    "new.xrsl": description("3"),
  });

  await pool.ok(["submit", "old.xrsl", "--wait"], { cwd });
  expect([textIn(cwd, "out"), textIn(cwd, "results/r")]).toEqual(["$(not a macro) on 3\n", "PIPED"]);
  expect(existsSync(join(cwd, "scratch"))).toBe(false);

  const { batch } = await pool.json(["submit", "new.xrsl"], { cwd });
  expect(await pool.ok(["why", String(batch)])).toMatch(
    /hasSoftware\(Software, ?">=", ?"apps\/bio\/blast-3"\) rules out/,
  );
});
