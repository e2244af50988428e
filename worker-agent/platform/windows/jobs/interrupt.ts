// Windows has no signals. The nearest are Ctrl+C and Ctrl+Break, which only a process on the same console can send. The agent
// would lose its own console by joining a job's, so it starts a copy of itself for that.

import { spawn } from "node:child_process";
import { messageOf } from "@/lib/model";
import { log } from "../../../log";
import { OWN_FILE } from "../../../update/successor";
import { kernel32 } from "../win32/calls";

const freeConsole = kernel32.plain("int FreeConsole()");
const attachConsole = kernel32.checked("int AttachConsole(uint32)");
const sendEvent = kernel32.checked("int GenerateConsoleCtrlEvent(uint32, uint32)");

const KEYS = { ctrlC: 0, ctrlBreak: 1 };

export function interrupt(pid: number, signal: string): void {
  spawn(process.execPath, [OWN_FILE, "interrupt", String(pid), signal], { stdio: "ignore", windowsHide: true }).on(
    "error",
    (error) => log(`A job could not be asked to stop: ${messageOf(error)}`),
  );
}

/** Reaches every process on that console, this one too. */
export function pressKeyFor(pid: number, signal: string): void {
  freeConsole();
  attachConsole(pid);
  sendEvent(signal === "SIGINT" ? KEYS.ctrlC : KEYS.ctrlBreak, 0);
}
