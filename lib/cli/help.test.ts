import { readdirSync } from "node:fs";
import { Command } from "commander";
import { expect, test } from "vitest";

function lackingHelp(command: Command, above = "gleaner"): string[] {
  const name = `${above} ${command.name()}`;
  const options = command.options.filter(({ hidden, description }) => !hidden && !description);
  return [
    ...(command.description() ? [] : [name]),
    ...options.map(({ long }) => `${name} ${long}`),
    ...command.commands.flatMap((each) => lackingHelp(each, name)),
  ];
}

/** Commander takes a second text after the help as the default value. */
const wordyDefaults = (command: Command): unknown[] => [
  ...[...command.options, ...command.registeredArguments]
    .map(({ defaultValue }): unknown => defaultValue)
    .filter((value) => typeof value === "string" && value.split(" ").length > 2),
  ...command.commands.flatMap(wordyDefaults),
];

test("every command and every option has a help text, and none has one as its default", async () => {
  const folder = new URL("commands/", import.meta.url);
  const files = readdirSync(folder).filter((file) => !file.endsWith(".test.ts"));
  const modules = await Promise.all(files.map((file) => import(new URL(file, folder).pathname)));
  const commands = modules.flatMap((exported) => Object.values(exported)).filter((each) => each instanceof Command);
  expect(commands.map((each) => each.name())).toContain("room");
  expect(commands.flatMap((each) => lackingHelp(each))).toEqual([]);
  expect(commands.flatMap(wordyDefaults)).toEqual([]);
}, 180_000);
