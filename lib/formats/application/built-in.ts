import type { ApplicationDefinition, ApplicationField, Runner } from "@/lib/model";
import { USUAL_NEEDS } from "../form/recipe";

const script = (language: string, ending: string): ApplicationField => ({
  name: "script",
  label: `${language} script`,
  type: "file",
  required: true,
  hint: `A ${ending} file.`,
});

const OTHER_FILES: ApplicationField = {
  name: "inputs",
  label: "Other files",
  type: "files",
  hint: "Data, and code that the script loads. Every job finds them in its folder.",
};

function scriptIn(language: string, runner: Runner, ending: string, reading: string): ApplicationDefinition {
  return {
    title: `${language} script`,
    summary: `Runs your ${language} script as many times as you like, and brings back all that it prints and writes.`,
    runner,
    program: "{script}",
    arguments: "{arguments}",
    fields: [
      script(language, ending),
      OTHER_FILES,
      { name: "jobs", label: "Number of jobs", type: "count", initial: "1" },
      {
        name: "arguments",
        label: "Arguments",
        type: "words",
        initial: "{number}",
        hint: `{number} is the job's number, from 1. The script reads the first argument as ${reading}.`,
      },
    ],
    needs: USUAL_NEEDS,
  };
}

function splitIn(language: string, runner: Runner, ending: string): ApplicationDefinition {
  return {
    title: `Split a table, analyse in ${language}, merge`,
    summary: `Cuts a big table into parts, runs your ${language} script on each, and joins the results in their order.`,
    runner,
    program: "{script}",
    arguments: "{table} {result} {arguments}",
    fields: [
      { name: "table", label: "Table", type: "parts", hint: "A text file with a row on each line, such as CSV." },
      {
        ...script(language, ending),
        hint: "Its first argument is the part to read, and its second the file to write.",
      },
      OTHER_FILES,
      { name: "arguments", label: "Further arguments", type: "words" },
    ],
    needs: USUAL_NEEDS,
  };
}

/** By id. Programs run them by these ids and by their fields' names, so neither may change. */
export const BUILT_IN_APPLICATIONS: ReadonlyMap<string, ApplicationDefinition> = new Map([
  ["python", scriptIn("Python", "python", ".py", "sys.argv[1]")],
  ["r", scriptIn("R", "r", ".R", "commandArgs(TRUE)[1]")],
  ["split-python", splitIn("Python", "python", ".py")],
  ["split-r", splitIn("R", "r", ".R")],
]);
