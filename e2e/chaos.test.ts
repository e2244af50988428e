import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "./testing/folders";
import { lacks } from "./testing/optional";
import { Running } from "./testing/running";

test.skipIf(lacks("root", "bwrap", "initdb", "criu", "slirp4netns", "micromamba", "bzip2"))(
  "through every kind of fault, each job has one right result and each failure names its cause (needs root, bwrap, initdb, criu, slirp4netns, micromamba and bzip2)",
  async () => {
    const command = ["unshare", "--mount", process.execPath, "--import", "tsx", "scripts/chaos/main.ts"];
    const chaos = new Running([...command, "--jobs", "450", "--saves", "4"], { cwd: ROOT });
    onTestFinished(() => chaos.kill());

    const { code, stdout, stderr } = await chaos.ended;

    expect(code, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/During the build: \w+ .*pc-/);
    expect(stdout).toMatch(/Failures that were seen:\n +\d+ {2}\w/);
  },
);
