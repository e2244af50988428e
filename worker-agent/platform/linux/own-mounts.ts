// An image, or software at its own path, for a job that its user runs on their own computer. This is no sandbox.

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Workspace } from "../../attempt/workspace";
import type { View } from "../own-computer";
import type { Command } from "../platform";
import { variablesFor, wordsOf } from "../posix";
import { programOnPath } from "../programs";
import { KEPT_IN_IMAGE } from "./job-folders";
import { bindMounts, imageView, orderMounts } from "./mounts";
import { TEMP, WORK } from "./places";
import { IMAGE_PATH } from "./sandbox";

export function canUseBubblewrap(): boolean {
  const program = programOnPath("bwrap");
  return program !== undefined && spawnSync(program, ["--bind", "/", "/", "/bin/true"]).status === 0;
}

/** The variables are set by bubblewrap, so that none of them acts on that itself. */
export function withOwnMounts(
  command: Command,
  workspace: Workspace,
  { path, hasNetwork = true, ...view }: View & { path: string[]; hasNetwork?: boolean },
): string[] {
  const { root, jobFolder = WORK } = view;
  const { work, temp } = root === undefined ? workspace : { work: jobFolder, temp: TEMP };
  const variables = variablesFor(command, root === undefined ? path : IMAGE_PATH, work, temp);
  return [
    ...[programOnPath("bwrap") ?? "bwrap", "--die-with-parent", ...(hasNetwork ? [] : ["--unshare-net"])],
    ...(root === undefined ? wholeComputer(view) : inImage(root, workspace, view)),
    ...Object.entries(variables).flatMap(([name, value]) => ["--setenv", name, value]),
    ...["--chdir", work, "--", ...wordsOf(command, work)],
  ];
}

/** A mount at the top needs a root of its own, in which all else is as it was. */
function wholeComputer({ mounts }: View): string[] {
  const tops = readdirSync("/").map((name) => `/${name}`);
  const kept = tops.filter((top) => existsSync(top) && !mounts.some(({ target }) => target === top));
  return [...kept.flatMap((top) => ["--dev-bind", top, top]), ...bindMounts(mounts, "")];
}

function inImage(root: string, { work, temp }: Workspace, { mounts: given, jobFolder = WORK }: View): string[] {
  const kept = KEPT_IN_IMAGE.filter((path) => existsSync(path)).map((path) => ({ source: path, target: path }));
  const mounts = orderMounts([...kept, ...given], jobFolder);
  return [
    ...imageView(root, [{ source: work, target: jobFolder }, ...mounts], "/"),
    ...["--bind", temp, TEMP, "--bind", "/proc", "/proc", "--dev-bind", "/dev", "/dev"],
    ...["--dir", dirname(jobFolder), "--bind", work, jobFolder],
    ...bindMounts(mounts, ""),
  ];
}
