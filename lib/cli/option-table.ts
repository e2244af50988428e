// Options that stand for the fields of a record, by the fields' names.

import type { Command, Option } from "commander";

export function addOptions(command: Command, options: Record<string, Option>): void {
  for (const option of Object.values(options)) {
    command.addOption(option);
    if (option.isBoolean()) command.option(`--no-${option.name()}`, `undo --${option.name()}`);
  }
}

/** The fields that were given, with null for `none`. */
export function valuesOf(options: Record<string, Option>, given: Record<string, unknown>): Record<string, unknown> {
  const values = Object.entries(options).map(([key, option]) => [key, given[option.attributeName()]] as const);
  return Object.fromEntries(
    values.flatMap(([key, value]) => (value === undefined ? [] : [[key, value === "none" ? null : value]])),
  );
}
