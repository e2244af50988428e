import { spawn } from "node:child_process";

export interface Reply {
  code: number;
  stdout: string;
  stderr: string;
}

export const CALL_LIMITS = { seconds: 60, bytes: 16 * 1024 ** 2 };

/** A scheduler hands its caller's environment to the job, and the portal's holds its database's password. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|LANG|LANGUAGE|LC_[A-Z]+|TZ|KRB5CCNAME)$/;

/** Runs a program on this machine, within the limits. */
export function runProgram(program: string, args: string[], input: string, cwd: string): Promise<Reply> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  // In a group of its own, so that a command which hangs cannot go on to submit a job after it was given up.
  const child = spawn(program, args, { cwd, env: env as NodeJS.ProcessEnv, detached: true });
  return new Promise((resolve, reject) => {
    const giveUp = (message: string): void => {
      reject(new Error(message));
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    };
    const { seconds, bytes } = CALL_LIMITS;
    const timer = setTimeout(giveUp, seconds * 1_000, `The site did not answer within ${seconds} seconds.`);
    const said = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const)
      child[name].setEncoding("utf8").on("data", (text: string) => {
        if ((said[name] += text).length > bytes) giveUp("The site's reply is too long.");
      });
    child.on("error", (error) => reject(new Error(`The portal cannot run ${program}: ${error.message}`)));
    child.on("close", (code) => {
      clearTimeout(timer);
      resolve({ code: code ?? 1, ...said });
    });
    child.stdin.on("error", () => undefined).end(input);
  });
}
