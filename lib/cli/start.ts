import { Command } from "commander";
import { explainFileError, messageOf } from "@/lib/model";
import { MANUAL_ROOT } from "@/lib/protocol/manual";
import { VERSION } from "@/lib/protocol/version";
import { expectNoticeIn } from "./admins-notice";
import { tell } from "./terminal";

/** Only the command that is asked for is loaded, since scripts call the CLI thousands of times. */
export type Commands = Record<string, () => Promise<Command>>;

/** For programs to call. They read their words themselves. */
export type HiddenCommands = Record<
  string,
  () => Promise<(words: string[], programFor: (command: string | undefined) => Promise<Command>) => Promise<void>>
>;

interface Program {
  /** By their headings in the help. */
  groups: Record<string, Commands>;
  hidden?: HiddenCommands;
  hintOnUnknown?: string;
}

/** Help, and a word that is no command, need them all. */
async function programFor(groups: Record<string, Commands>, word: string | undefined): Promise<Command> {
  const program = new Command("gleaner").description("Runs batches of jobs on a campus's idle PCs.").version(VERSION);
  program.enablePositionalOptions();
  program.addHelpText("after", `\nYour portal has the manual, at its address followed by ${MANUAL_ROOT}.`);
  const all = Object.entries(groups).flatMap(([group, commands]) =>
    Object.entries(commands).map(([name, load]) => ({ group, name, load })),
  );
  const asked = all.find(({ name }) => name === word);
  for (const { group, load } of asked ? [asked] : all) program.addCommand((await load()).helpGroup(group));
  return program;
}

async function dispatch({ groups, hidden = {}, hintOnUnknown }: Program): Promise<void> {
  const [word = "", ...rest] = process.argv.slice(2);
  if (Object.hasOwn(hidden, word)) return (await hidden[word]?.())?.(rest, (name) => programFor(groups, name));
  expectNoticeIn(word);
  const program = await programFor(word === "--version" || word === "-V" ? {} : groups, word);
  await program.showHelpAfterError(hintOnUnknown ?? false).parseAsync();
}

export async function start(program: Program): Promise<void> {
  // A reader such as `head` may have seen enough.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));
  try {
    await dispatch(program);
  } catch (error) {
    // By its code, since loading the client for its class would slow the commands that need no portal.
    const isAway = error instanceof Error && "code" in error && error.code === "unreachable";
    const remedy = isAway ? " Check the address, and that the portal is running." : "";
    tell(explainFileError(messageOf(error)) + remedy);
    if (error instanceof Error && "help" in error && typeof error.help === "string")
      tell(`The manual says more: ${error.help}`);
    process.stderr.write("", () => process.exit(1));
  }
}
